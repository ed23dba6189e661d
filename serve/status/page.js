"use strict";
const $ = (id) => document.getElementById(id);

// Text only ever goes in as text nodes and attributes, so names cannot become markup.
function el(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

function call(path, body) {
  const headers = $("token").value ? { Authorization: "Bearer " + $("token").value } : {};
  return fetch(path, { method: body === undefined ? "GET" : "POST", headers, body });
}

async function get(path) {
  const response = await call(path);
  const reply = await response.json();
  if (response.status === 401) $("login").hidden = false;
  if (!response.ok) throw new Error(reply.detail);
  return reply;
}

function showModels({ models }) {
  const row = (tag, cells) => el("tr", "", ...cells.map((cell) => el(tag, "", cell)));
  $("models").replaceChildren(
    row("th", ["Name", "Scenario", "Active", "Shadow", "Stored", "State"]),
    ...models.map((m) => row("td", [m.name, m.scenario, m.version + (m.shipped ? " (shipped)" : ""), m.shadow ?? "", String(m.stored?.length ?? 0),
      m.error ? el("span", "fault", m.error) : m.version ? "ready" : "none active"])));
}

function amount(quantity = "0") {
  return parseFloat(quantity) * 1024 ** ({ Mi: 2, Gi: 3, Ti: 4 }[quantity.slice(-2)] ?? 0);
}

function hostTile(host) {
  const shares = Object.entries(host.capacity).map(([name, capacity]) => [name,
    (amount(host.used?.[name]) + amount(host.held?.[name])) / amount(capacity)]);
  const tile = el("div", host.unschedulable ? "host closed" : "host");
  tile.style.setProperty("--use", Math.min(100, 100 * Math.max(0, ...shares.map(([, share]) => share))) + "%");
  tile.title = [host.id, ...shares.map(([name, share]) => `${name} ${Math.round(100 * share)}%`)].join("\n");
  return tile;
}

async function showClusters({ clusters }) {
  const shown = 5000;
  const sections = await Promise.all(clusters.map(async ({ name }) => {
    const c = await get("v1/clusters/" + encodeURIComponent(name) + "?tasks=false");
    return el("div", "", el("b", "", c.name),
      el("span", "muted", ` ${c.host_count} hosts, ${c.task_count} tasks, ${c.held_count} held; ${Math.round(c.age_seconds)} s old. ` +
        `Each bar is a host's fullest resource${c.host_count > shown ? `, for the first ${shown}` : ""}.`),
      el("div", "map", ...c.hosts.slice(0, shown).map(hostTile)));
  }));
  $("clusters").replaceChildren(...(sections.length ? sections : [el("p", "muted", "None is registered or watched.")]));
}

function placement({ task, host, reason, explanation: e }) {
  const lines = [reason, e?.summary,
    e?.alternatives.length && "Ranking: " + e.alternatives.map((a) => `${a.host} (${a.score.toFixed(3)})`).join(", "),
    e && `${e.heuristic.name} would choose ${e.heuristic.host ?? "no host"}`,
    ...(e?.rejected ?? []).map((r) => `Not ${r.host}: ${r.reason}`)];
  return el("div", "", el("b", "", `${task} → ${host ?? "not placed"}`), ...lines.filter(Boolean).map((line) => el("div", "muted", line)));
}

function showDecisions({ decisions }) {
  if ($("decisions").querySelector("details[open]")) return; // leave what is being read where it is
  const items = decisions.slice(0, 25).map((d) => el("details", "",
    el("summary", "", `${new Date(d.time).toLocaleTimeString()} ${d.source}: ${d.summary}, by ${d.policy.name} `,
      el("span", "muted", d.id), el("span", "fault", d.policy.fallback ? " fallback: " + d.policy.fallback : "")),
    ...(d.placements ?? []).map(placement), ...(d.moves ?? []).map((m) => el("div", "", `${m.task}: ${m.from} → ${m.to}`))));
  $("decisions").replaceChildren(...(items.length ? items : [el("p", "muted", "None yet.")]));
}

async function refresh() {
  try {
    await Promise.all([get("v1/models").then(showModels), get("v1/clusters").then(showClusters), get("v1/decisions").then(showDecisions)]);
    $("problem").textContent = "";
  } catch (error) {
    $("problem").textContent = error.message;
  }
}

$("send").onclick = async () => {
  try {
    let body = $("request").value;
    const request = JSON.parse(body);
    if (request.cluster && $("route").value === "v1/placements") body = JSON.stringify({ ...request, dry_run: true });
    $("reply").textContent = JSON.stringify(await (await call($("route").value, body)).json(), null, 2);
  } catch (error) {
    $("reply").textContent = error.message;
  }
  refresh();
};
$("token").onchange = refresh;
refresh();
setInterval(() => document.hidden || refresh(), 5000);
