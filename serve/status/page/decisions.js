// What Berth has done, and why.

import { button, byId, el, fill, muted, syncList, tag } from "./dom.js";
import { get } from "./server.js";
import { clock, cost, counted, sentence } from "./words.js";

const countsOf = (others) => others.map((other) => `${other.hosts} ${other.reason}`).join("; ");

export function describePlacement({ task, host, reason, explanation }) {
  if (host === null) return el("div", "", el("b", "fault", `${task} got no host`), el("p", "", sentence(reason)));
  const heuristic = explanation?.heuristic;
  return el("div", "",
    el("b", "", `${task} → ${host}`),
    explanation ? el("p", "", explanation.why) : muted("Only the first 1,000 tasks of a request are explained."),
    explanation?.alternatives.length > 1 && muted(`Of the other hosts: ${countsOf(explanation.others)}.`),
    heuristic && heuristic.host !== host &&
      muted(`${heuristic.name} would have chosen ${heuristic.host ?? "no host"}.`));
}

export const describeMove = (move) => el("div", "", el("b", "", move.task), ` from ${move.from} to ${move.to}`);

export const describeFallback = (policy) =>
  policy.fallback && el("p", "fault", `${policy.name} stood in for the model: ${policy.fallback}`);

// describeItems lists a decision's placements or moves. isWhole is true if the server has no more of them.
function describeItems(decision, inside, isWhole) {
  const showAll = async () => {
    try {
      describeItems(await get(`v1/decisions/${decision.id}`), inside, true);
    } catch (error) {
      inside.append(el("p", "fault", error.message));
    }
    inside.focus();
  };
  fill(inside,
    describeFallback(decision.policy),
    ...(decision.placements ?? []).map(describePlacement),
    ...(decision.moves ?? []).map(describeMove),
    decision.omitted > 0 && (isWhole
      ? muted(`${decision.omitted} more were not kept.`)
      : button(`Show the other ${decision.omitted}`, showAll)),
    muted(`Decision ${decision.id}, asked through ${decision.source}, by ${decision.policy.name}.`));
}

// headline names a decision's first task, and then sums up if there are more.
function headline(decision) {
  const [placement] = decision.placements ?? [];
  if (!placement) return `Plan: ${decision.summary}`;
  const first = `${placement.task} → ${placement.host ?? "no host"}`;
  const isOnlyOne = decision.placements.length + (decision.omitted ?? 0) === 1;
  return isOnlyOne ? first : `${first}, in a batch that ${decision.summary}`;
}

function createDecision(decision) {
  const inside = el("div", "inside long");
  inside.tabIndex = -1;
  describeItems(decision, inside, false);
  const summary = el("summary", "",
    el("span", "muted", `${clock(decision.time)} `),
    headline(decision),
    decision.cluster && tag(decision.cluster),
    decision.dry_run && tag("dry run"),
    decision.source.endsWith("(shadow)") && tag("shadow"),
    decision.placements?.some((placement) => placement.host === null) && tag("no host for some", "fault"),
    decision.policy.fallback && tag("fallback", "fault"));
  return el("details", "", summary, inside);
}

export function showDecisions(found) {
  syncList(byId("decisions"), found.decisions, createDecision);
  const forgotten = found.forgotten > 0 ? ` It has forgotten ${counted(found.forgotten, "earlier one")}.` : "";
  const shown = found.matching > 0
    ? `Showing ${found.decisions.length} of the ${found.matching} that match`
    : "None matches";
  const remembered = `the ${counted(found.remembered, "decision")} that this server remembers`;
  const count = `${shown}, among ${remembered}.${forgotten}`;
  fill(byId("decision-count"), found.remembered > 0 ? count : "No decision yet.");
}

function describeCounterfactual(what, result, savings) {
  return result && el("p", "", `With ${what}, the cluster would now use ${counted(result.nodes_in_use, "node")} ` +
    `in place of ${savings.nodes_in_use}, and cost ${cost(result.cost_per_hour, savings.cost_basis)} ` +
    `in place of ${cost(savings.cost_per_hour, savings.cost_basis)}.`);
}

// showDone sums up repacking or shadow mode. savings is null if the server does neither.
export function showDone(savings) {
  const repacking = savings?.repacking;
  fill(byId("done"),
    !savings && muted("This server only gives advice. It moves nothing itself."),
    repacking && el("p", "", `Since ${new Date(savings.since).toLocaleString()}, repacking has moved ` +
      `${counted(repacking.moves, "pod")} and freed ${counted(repacking.freed_nodes, "node")}, worth ` +
      `${cost(repacking.freed_cost_per_hour, savings.cost_basis)}. Its state is “${repacking.state}”.`),
    describeCounterfactual("Berth's advice", savings?.with_advice, savings),
    describeCounterfactual("advice and repacking", savings?.with_repacking, savings));
}
