// Calls to the server. A failure throws an Error with the HTTP `status`, which is 0 if there was no answer.

import { withQuery } from "./address.js";

const PATIENCE_MS = 60_000;
const STATUS_PATIENCE_MS = 10_000;
let reads = new AbortController();

export const key = {
  get: () => sessionStorage.getItem("key"),
  set: (value) => sessionStorage.setItem("key", value),
  forget: () => sessionStorage.removeItem("key"),
};

async function call(path, request, read) {
  const headers = { "Content-Type": "application/json" };
  if (key.get()) headers.Authorization = `Bearer ${key.get()}`;
  let response, reply;
  try {
    response = await fetch(path, { ...request, headers });
    reply = await (response.ok ? read(response) : response.json());
  } catch (error) {
    if (error.name === "AbortError") throw error;
    throw Object.assign(new Error("The server does not answer."), { status: 0 });
  }
  if (!response.ok) throw Object.assign(new Error(reply.error), { status: response.status, code: reply.errorCode });
  return reply;
}

const asJson = (response) => response.json();

export function get(path, values) {
  const patience = AbortSignal.timeout(path === "/overview" ? STATUS_PATIENCE_MS : PATIENCE_MS);
  return call(withQuery(path, values), { signal: AbortSignal.any([reads.signal, patience]) }, asJson);
}

// Makes every `get` that is under way throw an AbortError, so that no late reply is drawn.
export function abandonReads() {
  reads.abort();
  reads = new AbortController();
}

export function send(method, path, body) {
  return call(path, { method, body: JSON.stringify(body), signal: AbortSignal.timeout(PATIENCE_MS) }, asJson);
}

// For a `catch`: a refusal of the request itself becomes `{ refusal }`, and any other failure is thrown on.
export function asRefusal(error) {
  if ([400, 404, 409].includes(error.status)) return { refusal: error };
  throw error;
}

// A `get` that asks again only for another address or `version`, or after a partial reply.
// With no version, it always asks.
export function remembering() {
  let last = {};
  return async (path, values, version) => {
    const name = `${version} ${withQuery(path, values)}`;
    if (!version || name !== last.name || last.reply.partial) {
      last = { name, reply: await get(path, values).catch(asRefusal) };
    }
    return last.reply;
  };
}

// A link cannot carry the key, so the file is fetched and then handed to the browser.
export async function saveFile(path, name) {
  const href = URL.createObjectURL(await call(path, {}, (response) => response.blob()));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), PATIENCE_MS);
}
