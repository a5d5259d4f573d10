// The controls that a verdict offers, by the names in its `steps`.

import { numberOf } from "../form/fields.js";
import { toCrawl, toNewCrawl } from "../lib/address.js";
import { waitingCount, wasRefreshed } from "../lib/crawl.js";
import { el } from "../lib/dom.js";
import { LABELS } from "../words/labels.js";
import { button } from "./basics.js";

const link = (label, href) => el("a.button", { href, "data-key": label }, label);

function goOn(crawl, control, changes = {}) {
  if (!wasRefreshed(crawl)) return control("POST", "/resume", changes);
  return control("POST", "/refresh", changes);
}

// A round number with room for all that is known to wait, or for twenty times as much as now if that is less.
function suggestedLimit(crawl, limit) {
  const wanted = Math.max(2 * limit, Math.min(limit + waitingCount(crawl), 20 * limit));
  const unit = 10 ** Math.floor(Math.log10(wanted));
  return unit * [1, 2, 5, 10].find((step) => step * unit >= wanted);
}

function raiseLimit(crawl, control) {
  const option = crawl.stopReason === "max_pages" ? "maxPages" : "maxPagesPerDomain";
  const limit = crawl.options[option];
  function onsubmit(event) {
    event.preventDefault();
    const input = event.target.elements.limit;
    try {
      goOn(crawl, control, { [option]: numberOf(input.value, { least: limit + 1 }) });
    } catch (error) {
      input.setCustomValidity(error.message);
      input.reportValidity();
    }
  }
  const oninput = ({ target }) => target.setCustomValidity("");
  const input = el("input", { name: "limit", value: suggestedLimit(crawl, limit), inputmode: "numeric", autocomplete: "off", oninput });
  return el("form.inline", { onsubmit, "data-key": limit }, el("label", LABELS[option], input), el("button", "Go on"));
}

const STEPS = {
  raiseLimit,
  goOn: (crawl, control) => button("button", "Go on", () => goOn(crawl, control)),
  retry: (crawl, control) => button("button", "Try again", () => goOn(crawl, control, { retryFailed: true })),
  edit: (crawl) => !crawl.batch && link("Change and run again", toNewCrawl({ from: crawl.id })),
  tryHttp: (crawl) => link("Try with http://", toNewCrawl({ from: crawl.id, url: crawl.url.replace(/^https:/, "http:") })),
  seeFailures: (crawl) => link("See what failed", toCrawl(crawl, "pages", { kind: "failed" })),
  search: (crawl) => link("Search it", toCrawl(crawl, "search")),
};

export function nextSteps(names, crawl, control) {
  return names?.length > 0 && el("div.steps", names.map((name) => STEPS[name](crawl, control)));
}
