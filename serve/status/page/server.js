// These call Berth's routes, with the token if there is one.

const TOKEN_KEY = "berth-token";

// A server that takes longer than this over a quick question counts as not answering.
const PATIENCE_MS = 4000;
const PATIENCE_FOR_PLANS_MS = 120_000;

export const token = {
  get: () => sessionStorage.getItem(TOKEN_KEY),
  set: (value) => sessionStorage.setItem(TOKEN_KEY, value),
  forget: () => sessionStorage.removeItem(TOKEN_KEY),
};

// Refusal is an error that Berth has replied with.
export class Refusal extends Error {
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

async function call(path, options, patience) {
  const headers = token.get() ? { Authorization: `Bearer ${token.get()}` } : {};
  const response = await fetch(path, { ...options, headers, signal: AbortSignal.timeout(patience) });
  const reply = await response.json();
  if (!response.ok) throw new Refusal(response.status, reply.detail);
  return reply;
}

export function get(path, query = {}) {
  return call(`${path}?${new URLSearchParams(query)}`, {}, PATIENCE_MS);
}

export const getSlowly = (path) => call(path, {}, PATIENCE_FOR_PLANS_MS);

export const post = (path, body) => call(path, { method: "POST", body }, PATIENCE_FOR_PLANS_MS);

// ifFound turns a 404 into null.
export function ifFound(error) {
  if (error.status === 404) return null;
  throw error;
}

export const clusterPath = (name, part) => `v1/clusters/${encodeURIComponent(name)}/${part}`;
