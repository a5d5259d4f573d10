// Lists of URLs, the box that narrows one, and the links that page through it.

import { amend, toHere, toUrl } from "../lib/address.js";
import { el } from "../lib/dom.js";
import { number, shortUrl } from "../lib/format.js";
import { discardCause } from "../words/causes.js";
import { badge } from "./basics.js";

export const PAGE_LENGTH = 50;
const TYPING_MS = 200;

// On the crawl's own site, the path is enough.
function addressIn(crawl, url) {
  const origin = URL.parse(crawl.url)?.origin;
  return shortUrl(url.startsWith(`${origin}/`) && url !== `${origin}/` ? url.slice(origin.length) : url);
}

export function urlRow(crawl, { url, title }, ...after) {
  const address = addressIn(crawl, url);
  const lines = el("span.lines", el("bdi.name", title || address), title && el("span.url", address));
  return el("li", { "data-key": url }, el("a.row", { href: toUrl(crawl, url) }, lines, ...after));
}

export function entryRow(crawl, entry) {
  if (!entry.outcome) return urlRow(crawl, entry, entry.stale && badge({ tone: "warn", label: "Earlier copy" }));
  return urlRow(crawl, entry, badge({ tone: entry.kind === "failed" ? "bad" : "calm", label: discardCause(entry).name }));
}

export const rows = (items) => el("ul.rows", items);
export const pageNumber = (params) => Math.min(Math.max(parseInt(params.get("page")) || 1, 1), 1e9);
export const startOf = (params) => (pageNumber(params) - 1) * PAGE_LENGTH;

export function pager(params, total) {
  const page = pageNumber(params);
  const last = Math.max(Math.ceil(total / PAGE_LENGTH), 1);
  if (last === 1 && page === 1) return null;
  const link = (label, to) => {
    const leadsOn = to !== page && to >= 1 && to <= last;
    const attributes = { "data-key": label, href: leadsOn && toHere({ page: to > 1 && to }) };
    return el("a.button", attributes, label);
  };
  const shown = page <= last ? `${number(startOf(params) + 1)}–${number(Math.min(page * PAGE_LENGTH, total))} of ` : "";
  return el(
    "nav.pager", { "aria-label": "Pages of this list" },
    link("First", 1), link("Previous", Math.min(page - 1, last)), el("span", shown + number(total)), link("Next", page + 1), link("Last", last),
  );
}

// A box whose text is the address's `q`. Typing also makes the changes that `alsoChange()` gives.
// `follow(params)` shows the text of an address that was gone to.
export function findBox(label, alsoChange) {
  let timer;
  const input = el("input", { type: "search", placeholder: label, "aria-label": label, maxlength: 1000, spellcheck: "false" });
  input.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(() => {
      timer = null;
      if (input.isConnected) amend({ q: input.value, page: null, ...alsoChange() });
    }, TYPING_MS);
  });
  function follow(params) {
    const text = params.get("q") ?? "";
    if (!timer && input.value !== text) input.value = text;
  }
  return { input, follow };
}
