// The options that a crawl runs with, in the form's words.

import { CHOICES, SWITCHES, chosen } from "../form/choices.js";
import { meaningOf } from "../form/sections.js";
import { el } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { patch } from "../lib/patch.js";
import { card } from "../parts/basics.js";
import { LABELS } from "../words/labels.js";

function inWords({ url, options }) {
  const choice = (name) => CHOICES[name][chosen(name, options)]?.[0] ?? [options[name]].flat().join(", ");
  return {
    url,
    scope: choice("scope"),
    maxPages: options.maxPages ? number(options.maxPages) : "None",
    maxPagesPerDomain: options.maxPagesPerDomain && number(options.maxPagesPerDomain),
    includePaths: meaningOf(options.includePaths),
    excludePaths: meaningOf(options.excludePaths),
    formats: choice("formats"),
    render: choice("render"),
    maxDepth: String(options.maxDepth ?? "Any"),
    minDelaySeconds: String(options.minDelaySeconds),
    ...Object.fromEntries(SWITCHES.map((name) => [name, options[name] && "Yes"])),
  };
}

export function optionsView() {
  const root = el("div.stack");
  function update({ crawl }) {
    const given = Object.entries(inWords(crawl)).filter(([, value]) => value);
    const request = JSON.stringify({ url: crawl.url, ...crawl.options }, null, 2);
    patch(
      root,
      card("Options", el("dl.pairs", given.map(([name, value]) => [el("dt", LABELS[name]), el("dd", value)]))),
      el(
        "details.card",
        el("summary", "For programmers"),
        el("p.muted", "The crawl's id is ", el("code", crawl.id), ". This body for ", el("code", "POST /crawl"), " starts another like it."),
        el("div.scrolls", { tabindex: "0" }, el("pre", request)),
      ),
    );
  }
  return { root, update };
}
