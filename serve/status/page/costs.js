// What a cluster costs, and what could be saved.

import { byId, el, fill, muted, table } from "./dom.js";
import { clusterPath, getSlowly } from "./server.js";
import { aboutCost, clock, cost, counted, duration, percent, sentence } from "./words.js";

// bars shows how much of each resource is taken.
export function bars(shares) {
  return el("span", "bars", ...Object.entries(shares).map(([name, share]) => {
    const bar = el("progress");
    bar.value = share;
    bar.ariaHidden = "true";
    return el("span", share > 1 ? "bar fault" : "bar", bar, `${name} ${percent(share)}`);
  }));
}

const warningsOf = (reply) => (reply.warnings ?? []).map((warning) => muted(sentence(warning)));

export function showCost(overview) {
  const { cluster, cost_basis: basis } = overview;
  const idle = cluster.host_count - overview.hosts_in_use;
  const held = cluster.held_count > 0 ? `, and room is held for ${cluster.held_count} more` : "";
  fill(byId("cost"),
    el("p", "figure", cost(overview.cost_per_hour, basis)),
    muted(aboutCost(overview.cost_per_hour, basis)),
    el("p", "", `${overview.hosts_in_use} of ${counted(cluster.host_count, "host")} are in use, `,
      `with ${counted(cluster.task_count, "task")}${held}. They are this full:`),
    bars(overview.shares),
    idle > 0 && el("p", "", "Empty hosts count as off. ",
      `If they are on, they add ${cost(overview.idle_cost_per_hour, basis)}.`),
    ...warningsOf(overview),
    el("p", overview.stale ? "fault" : "muted",
      `${cluster.watched ? "Watched" : "Registered"}; last heard from ${duration(cluster.age_seconds)} ago.`,
      overview.stale && " These figures are stale."));
}

function describeProspect(prospect, costPerHour) {
  const { saving_per_hour: saving, cost_basis: basis } = prospect;
  if (prospect.freed_hosts === 0 && saving <= 0) return [el("p", "figure", "Nothing at present")];
  const share = saving <= costPerHour ? `, or ${percent(saving / costPerHour)}` : "";
  const bound = prospect.saving_bound_per_hour;
  return [
    el("p", "figure", cost(saving, basis) + share),
    muted(aboutCost(saving, basis)),
    el("p", "", `${counted(prospect.moves, "move")} would free ${counted(prospect.freed_hosts, "host")}.`,
      bound > saving && ` No plan could save more than ${cost(bound, basis)}.`),
  ];
}

function describeObstacles(obstacles) {
  if (obstacles.length === 0) return null;
  const rows = obstacles.map(({ hosts, cause, example }) => [
    el("span", "number", hosts),
    el("span", "", cause, el("div", "muted", `such as ${example}`)),
  ]);
  return el("div", "long", table(["Hosts", "stay on because"], rows));
}

// latest numbers the questions, so that a slow answer cannot replace a later one.
let latest = 0;

// showProspect has Berth make a plan. That takes time, so it is not part of each refresh.
export async function showProspect(overview) {
  const mine = ++latest;
  fill(byId("prospect"), muted("Working it out…"));
  let content;
  try {
    const prospect = await getSlowly(clusterPath(overview.cluster.name, "prospect"));
    content = [
      ...describeProspect(prospect, overview.cost_per_hour),
      describeObstacles(prospect.obstacles),
      ...warningsOf(prospect),
      muted(`Worked out at ${clock(Date.now())}. Nothing was moved.`),
    ];
  } catch (error) {
    content = [el("p", "fault", `It could not be worked out: ${error.message}`)];
  }
  if (mine === latest) fill(byId("prospect"), ...content);
}
