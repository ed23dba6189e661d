// A request that the reader can edit and send.

import { describeFallback, describeMove, describePlacement } from "./decisions.js";
import { byId, el, fill, muted } from "./dom.js";
import { post } from "./server.js";
import { cost, counted, sentence } from "./words.js";

const PLACEMENTS = "v1/placements";

const samples = {
  [PLACEMENTS]: `{"hosts": [
  {"id": "a", "capacity": {"cpu": 32, "memory": "128Gi"},
   "used": {"cpu": 10, "memory": "40Gi"}},
  {"id": "b", "capacity": {"cpu": 16, "memory": "64Gi"},
   "used": {"cpu": 12, "memory": "48Gi"}}],
 "tasks": [
  {"id": "web", "request": {"cpu": 2, "memory": "4Gi"}}]}`,
  "v1/plans": `{"hosts": [
  {"id": "a", "capacity": {"cpu": 8}, "price_per_hour": 0.4,
   "tasks": [{"id": "web", "request": {"cpu": 2}}]},
  {"id": "b", "capacity": {"cpu": 8}, "price_per_hour": 0.4,
   "tasks": [{"id": "db", "request": {"cpu": 5}, "pinned": true}]}]}`,
};

function describePlan(plan) {
  return [
    el("p", "", `${counted(plan.moves.length, "move")} would free ${counted(plan.freed_hosts.length, "host")} ` +
      `and save ${cost(plan.saving_per_hour, plan.cost_basis)}.`),
    ...plan.moves.map(describeMove),
    ...plan.kept_hosts.map((kept) => muted(`${kept.host} stays on: ${kept.reason}.`)),
    ...(plan.warnings ?? []).map((warning) => muted(sentence(warning))),
  ];
}

// bodyFor has a placement explained, and keeps it from holding room. The rest of the text goes as it was typed.
function bodyFor(route, text) {
  const exact = (key, value, { source }) => (typeof value === "number" ? JSON.rawJSON(source) : value);
  if (route !== PLACEMENTS) return text;
  const request = JSON.parse(text, exact);
  return JSON.stringify({ ...request, explain: true, dry_run: request.cluster ? true : undefined });
}

async function send() {
  const route = byId("route").value;
  const shown = byId("reply");
  try {
    const reply = await post(route, bodyFor(route, byId("request").value));
    const items = route === PLACEMENTS ? reply.placements.map(describePlacement) : describePlan(reply);
    const json = el("pre", "long", JSON.stringify(reply, null, 2));
    fill(shown,
      describeFallback(reply.policy),
      el("div", "inside long", ...items),
      el("details", "", el("summary", "", "The reply as JSON"), json));
  } catch (error) {
    fill(shown, el("p", "fault", error.message));
  }
  shown.scrollIntoView({ block: "nearest" });
}

export function startTrial(afterSending) {
  const drafts = { ...samples };
  const route = byId("route");
  const request = byId("request");
  request.value = drafts[route.value];
  request.addEventListener("input", () => { drafts[route.value] = request.value; });
  route.addEventListener("change", () => { request.value = drafts[route.value]; });
  byId("send").addEventListener("click", () => send().then(afterSending));
}
