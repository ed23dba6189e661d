// The hosts of a cluster, and what runs on each.

import { bars } from "./costs.js";
import { button, byId, el, fill, muted, syncList, table, tag } from "./dom.js";
import { clusterPath, get } from "./server.js";
import { amounts, cost, counted, duration } from "./words.js";

function taskRow(task, askWhy) {
  const why = button("Why here?", () => askWhy(task.id));
  why.ariaLabel = `Why is ${task.id} here?`;
  const facts = [
    amounts(task.request),
    task.held ? "advised, and not yet started" : task.age_seconds !== undefined && `for ${duration(task.age_seconds)}`,
    task.pin_reason && `stays, as it ${task.pin_reason}`,
  ];
  return [el("span", "", task.id, el("div", "muted", facts.filter(Boolean).join("; "))), why];
}

async function showTasks(node, clusterName, askWhy) {
  const inside = node.querySelector(".inside");
  try {
    const host = await get(clusterPath(clusterName, "host"), { id: node.dataset.id });
    const labels = Object.entries(host.labels ?? {}).map((label) => label.join("=")).join(", ");
    fill(inside,
      el("p", "", `It has ${amounts(host.capacity)}.`),
      labels && muted(labels),
      host.unlisted && el("p", "", `Load that is not listed takes ${amounts(host.unlisted)}.`),
      host.tasks.length > 0
        ? el("div", "long", table(["Task", ""], host.tasks.map((task) => taskRow(task, askWhy))))
        : muted("No task is listed on it."));
  } catch (error) {
    fill(inside, el("p", "fault", error.message));
  }
}

// showHosts lists an overview's hosts. askWhy is given the ID of a task whose placement is to be explained.
export function showHosts(overview, askWhy) {
  const clusterName = overview.cluster.name;
  const create = () => {
    const node = el("details", "", el("summary"), el("div", "inside"));
    node.addEventListener("toggle", () => node.open && showTasks(node, clusterName, askWhy));
    return node;
  };
  const update = (node, host) => {
    const inUse = host.task_count > 0 || Object.values(host.shares).some((share) => share > 0);
    const price = cost(host.cost_per_hour, overview.cost_basis);
    const facts = inUse ? `${counted(host.task_count, "task")}, ${price}` : "empty";
    fill(node.querySelector("summary"),
      el("b", "", host.id), " ", el("span", "muted", facts),
      host.unschedulable && tag("unschedulable", "fault"),
      host.found && tag(`has ${host.found}`),
      bars(host.shares));
    // An open list of tasks follows the host, unless the keyboard is in it.
    if (node.open && !node.querySelector(".inside:focus-within")) showTasks(node, clusterName, askWhy);
  };
  syncList(byId("hosts"), overview.hosts, create, update);
  fill(byId("host-count"), `Showing ${overview.hosts.length} of ${counted(overview.matching, "host")}.`);
}
