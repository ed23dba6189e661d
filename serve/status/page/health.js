// Whether anything is wrong, and which models decide.

import { byId, el, fill, table } from "./dom.js";
import { clock, counted, duration } from "./words.js";

const FAILING_STATES = ["blind", "failed"];

function troubleOfCluster({ cluster, stale, over_capacity: overCapacity }) {
  return [
    stale && `The cluster ${cluster.name} is stale: Berth has heard nothing of it for ` +
      `${duration(cluster.age_seconds)}, and gives no advice on it.`,
    overCapacity > 0 && `In ${cluster.name}, tasks request more than there is on ${counted(overCapacity, "host")}.`,
  ];
}

export function showTrouble({ models, overviews, savings, troubled }) {
  const repacking = savings?.repacking;
  const problems = [
    ...models.filter((m) => m.error).map((m) => `The model ${m.name} cannot run, so a heuristic stands in: ${m.error}`),
    ...overviews.flatMap(troubleOfCluster),
    FAILING_STATES.includes(repacking?.state) && `Repacking is ${repacking.state}: ${repacking.reason}`,
    troubled.matching > 0 && `In ${troubled.matching} of the last ${counted(troubled.remembered, "decision")}, ` +
      `a task got no host or a heuristic stood in, most recently at ${clock(troubled.decisions[0].time)}. ` +
      "Tick “Only trouble” below to see them.",
  ].filter(Boolean);
  const items = problems.map((problem) => el("li", "fault", problem));
  fill(byId("trouble"), ...items, items.length === 0 && el("li", "", "Nothing that Berth can see."));
}

function describeVersion(model) {
  if (!model.version) return "none is active";
  const notes = [model.shipped && "shipped", model.shadow && `${model.shadow} in shadow`, model.error && "cannot run"];
  return [model.version, ...notes.filter(Boolean)].join(", ");
}

export function showModels(models) {
  const rows = models.map((model) => [model.name, model.scenario, describeVersion(model)]);
  fill(byId("models"), table(["Model", "Scenario", "Version"], rows));
}
