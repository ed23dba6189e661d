// This asks Berth for what the page shows, again and again, and wires up the controls.

import { showCost, showProspect } from "./costs.js";
import { showDecisions, showDone } from "./decisions.js";
import { byId, fill, fillOptions } from "./dom.js";
import { showModels, showTrouble } from "./health.js";
import { showHosts } from "./hosts.js";
import { clusterPath, get, ifFound, token } from "./server.js";
import { startTrial } from "./trial.js";
import { clock } from "./words.js";

const REFRESH_MS = 3000;
const TYPING_MS = 200;
const FIRST_ROWS = 10;
const MOST_ROWS = 1000;

const main = document.querySelector("main");
const rows = { hosts: FIRST_ROWS, decisions: FIRST_ROWS };

// lastAnswer is when Berth last answered, and planned names the cluster whose prospect is shown.
let lastAnswer = null;
let planned = null;

// latest numbers the refreshes, so that a slow answer cannot replace a later one.
let latest = 0;
let timer;

function hostQuery(name) {
  if (name !== byId("cluster").value) return { limit: 0 };
  return { search: byId("host-search").value.trim(), order: byId("host-order").value, limit: rows.hosts };
}

function decisionQuery() {
  return {
    task: byId("decision-task").value.trim(),
    host: byId("decision-host").value.trim(),
    cluster: byId("decision-cluster").value,
    trouble: byId("decision-trouble").checked,
    limit: rows.decisions,
  };
}

async function ask() {
  const { clusters } = await get("v1/clusters");
  const choices = clusters.map(({ name }) => [name, name]);
  fillOptions(byId("cluster"), choices);
  fillOptions(byId("decision-cluster"), [["", "Any"], ...choices]);
  const [{ models }, savings, decisions, troubled, ...overviews] = await Promise.all([
    get("v1/models"),
    get("v1/savings").catch(ifFound),
    get("v1/decisions", decisionQuery()),
    get("v1/decisions", { trouble: true, limit: 1 }),
    ...clusters.map(({ name }) => get(clusterPath(name, "overview"), hostQuery(name)).catch(ifFound)),
  ]);
  return { models, savings, decisions, troubled, overviews: overviews.filter(Boolean) };
}

function askWhy(task) {
  byId("decision-task").value = task;
  byId("decision-host").value = "";
  byId("decision-trouble").checked = false;
  byId("decision-task").focus();
  startAfresh("decisions");
}

function showCluster(overview) {
  byId("no-cluster").hidden = Boolean(overview);
  byId("of-cluster").hidden = !overview;
  byId("cluster-label").hidden = !overview;
  if (!overview) return;
  if (planned !== overview.cluster.name) {
    planned = overview.cluster.name;
    showProspect(overview);
  }
  showCost(overview);
  showHosts(overview, askWhy);
  byId("more-hosts").hidden = overview.hosts.length >= Math.min(overview.matching, MOST_ROWS);
}

function show(answers) {
  const { decisions } = answers;
  showTrouble(answers);
  showCluster(answers.overviews.find(({ cluster }) => cluster.name === byId("cluster").value));
  showDone(answers.savings);
  showDecisions(decisions);
  byId("more-decisions").hidden = decisions.decisions.length >= Math.min(decisions.matching, MOST_ROWS);
  showModels(answers.models);

  lastAnswer = Date.now();
  fill(byId("updated"), `Updated at ${clock(lastAnswer)}`);
  byId("outage").hidden = true;
  byId("login").hidden = true;
  byId("sign-out").hidden = !token.get();
  main.hidden = false;
  main.classList.remove("outdated");
}

function showLogin() {
  const wasHidden = byId("login").hidden;
  fill(byId("login-reason"), token.get() ? "Berth refused that token." : "Berth needs a token.");
  byId("login-reason").className = token.get() ? "fault" : "";
  main.hidden = true;
  byId("cluster-label").hidden = true;
  byId("sign-out").hidden = true;
  byId("outage").hidden = true;
  byId("login").hidden = false;
  if (wasHidden) byId("token").focus();
}

function showOutage(error) {
  const cause = error.status ? `Berth replies with an error: ${error.message}.` : "Berth is not answering.";
  fill(byId("outage"), cause, lastAnswer && ` What you see is from ${clock(lastAnswer)}.`);
  byId("outage").hidden = false;
  main.classList.add("outdated");
}

async function refresh() {
  const mine = ++latest;
  clearTimeout(timer);
  try {
    const answers = await ask();
    if (mine === latest) show(answers);
  } catch (error) {
    if (mine !== latest) return;
    if (error.status === 401) {
      showLogin();
      return;
    }
    showOutage(error);
  }
  if (mine === latest && !document.hidden) timer = setTimeout(refresh, REFRESH_MS);
}

// startAfresh empties a list whose query has changed, and asks again once the typing pauses.
function startAfresh(list) {
  latest++;
  rows[list] = FIRST_ROWS;
  byId(list).replaceChildren();
  clearTimeout(timer);
  timer = setTimeout(refresh, TYPING_MS);
}

function listen() {
  for (const id of ["cluster", "host-search", "host-order"]) {
    byId(id).addEventListener("input", () => startAfresh("hosts"));
  }
  for (const id of ["decision-task", "decision-host", "decision-cluster", "decision-trouble"]) {
    byId(id).addEventListener("input", () => startAfresh("decisions"));
  }
  for (const list of ["hosts", "decisions"]) {
    byId(`more-${list}`).addEventListener("click", () => {
      rows[list] = Math.min(4 * rows[list], MOST_ROWS);
      refresh();
    });
  }
  byId("plan-again").addEventListener("click", () => {
    planned = null;
    refresh();
  });
  byId("login").addEventListener("submit", (event) => {
    event.preventDefault();
    token.set(byId("token").value.trim());
    byId("token").value = "";
    refresh();
  });
  byId("sign-out").addEventListener("click", () => {
    token.forget();
    location.reload();
  });
  document.addEventListener("visibilitychange", () => document.hidden || refresh());
}

listen();
startTrial(refresh);
refresh();
