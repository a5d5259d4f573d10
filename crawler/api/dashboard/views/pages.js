// Every URL of a crawl, by what became of it.

import { toCrawl, toHere, toUrl } from "../lib/address.js";
import { remembering } from "../lib/api.js";
import { apiPath, failedCount, leftOutCount, skippedCount, versionOf, waitingCount } from "../lib/crawl.js";
import { el } from "../lib/dom.js";
import { counted, number } from "../lib/format.js";
import { patch } from "../lib/patch.js";
import { choice, empty, notice, refusalNotice, stillReading } from "../parts/basics.js";
import { PAGE_LENGTH, entryRow, findBox, pager, rows, startOf, urlRow } from "../parts/lists.js";
import { sectionName } from "../parts/sections.js";
import { outcomeCause, skipCause } from "../words/causes.js";

const KINDS = new Map([
  ["stored", { label: "Stored", count: (crawl) => crawl.counters.pages, none: "No page is stored yet." }],
  ["failed", { label: "Failed", count: failedCount, none: "Nothing failed." }],
  ["left_out", { label: "Left out", count: leftOutCount, none: "Nothing was left out." }],
  ["skipped", { label: "Not followed", count: skippedCount, none: "Every link was followed." }],
  ["waiting", { label: "Waiting", count: waitingCount, none: "Nothing is waiting." }],
]);
const LOOKS_LIKE_URL = /^(https?:\/\/\S+|[\w-]+([.:][\w-]+)+\/\S*|\/\S*)$/;

const listCard = (items, none) => el("section.card.flush", items.length ? rows(items) : empty(none));
const removable = (label, changes) => el("a.filter", { href: toHere({ ...changes, page: null }), title: "Remove this filter" }, label);

// An address that is typed into the box can be looked up, whatever became of it.
function lookUpLink(crawl, text) {
  if (!LOOKS_LIKE_URL.test(text)) return null;
  const url = text.startsWith("/") ? URL.parse(text, crawl.url ?? undefined)?.href : withSchemeOf(crawl, text);
  return url && notice("calm", el("a", { href: toUrl(crawl, url) }, `What became of ${text}?`));
}

const withSchemeOf = (crawl, text) => (text.includes("://") ? text : `${crawl.url?.split(":")[0] ?? "https"}://${text}`);

async function endedUrls(crawl, params, kind, { getList, getSummary }) {
  const [q, section, outcome] = ["q", "section", "outcome"].map((name) => params.get(name)?.trim());
  const values = { kind, q, section, outcome, start: startOf(params), limit: PAGE_LENGTH };
  const [list, summary] = await Promise.all([
    getList(apiPath(crawl, "/entries"), values, versionOf(crawl)),
    section && getSummary(apiPath(crawl, "/summary"), { section }, versionOf(crawl)),
  ]);
  if (list.refusal) return { content: refusalNotice(list.refusal) };
  const countIn = (each) => (kind === "failed" ? each.failures : each.pages);
  const inner = kind === "left_out" ? [] : (summary?.site?.sections ?? []).filter(countIn);
  const innerLink = (each) => choice(sectionName(each.section, summary.site.root), toHere({ section: each.section, page: null }), false, countIn(each));
  const isNarrowed = q || section || outcome;
  const content = [
    isNarrowed && el(
      "div.filters",
      el("span", { role: "status" }, counted(list.total, "match", "matches")),
      section && removable(`In ${sectionName(section)}`, { section: null }),
      outcome && removable(outcomeCause(outcome).name, { outcome: null }),
    ),
    inner.length > 1 && el("nav.chips.small", { "aria-label": "Sections in this one", "data-key": "inner" }, inner.map(innerLink)),
    outcome && el("p.muted", { "data-key": "why" }, outcomeCause(outcome).explanation),
    q && lookUpLink(crawl, q),
    crawl.refreshing && notice("calm", "These are from before the refresh that is under way."),
    stillReading(list),
    listCard(list.entries.map((entry) => entryRow(crawl, entry)), isNarrowed ? "No title or address matches." : KINDS.get(kind).none),
    pager(params, list.total),
  ];
  return { content, partial: list.partial };
}

async function waitingUrls(crawl, params, kind, { getList }) {
  const list = await getList(apiPath(crawl, "/waiting"), { start: startOf(params), limit: PAGE_LENGTH }, versionOf(crawl));
  return { content: [listCard(list.urls.map((url) => urlRow(crawl, { url })), KINDS.get(kind).none), pager(params, list.total)] };
}

async function skippedLinks(crawl, params, kind, { getList }) {
  const counts = Object.entries(crawl.counters.skipped).sort((a, b) => b[1] - a[1]);
  if (!counts.length) return { content: listCard([], KINDS.get(kind).none) };
  const rule = params.get("rule") ?? counts[0][0];
  // Finding them reads the pages' links, so it is not repeated while the crawl runs.
  const list = await getList(apiPath(crawl, "/skipped"), { rule }, versionOf(crawl) ?? crawl.status);
  if (list.refusal) return { content: refusalNotice(list.refusal) };
  const ruleLink = ([name, count]) => choice(skipCause(name).name, toHere({ rule: name, page: null }), name === rule, count);
  const some = list.urls.length < list.total && ` These are ${number(list.urls.length)} of the ${number(list.total)}. To look up any other, paste its address above.`;
  const shown = list.urls.slice(startOf(params), startOf(params) + PAGE_LENGTH);
  const content = [
    el("nav.chips.small", { "aria-label": "Reasons", "data-key": "rules" }, counts.map(ruleLink)),
    el("p.muted", skipCause(rule).explanation, some),
    listCard(shown.map((url) => urlRow(crawl, { url })), "None of them is on a stored page."),
    pager(params, list.urls.length),
  ];
  return { content };
}

const UNFETCHED = { waiting: waitingUrls, skipped: skippedLinks };

export function pagesView() {
  const kinds = el("nav.chips", { "aria-label": "What became of them" });
  let isSearchable = true; // only the URLs that have ended are
  const box = findBox("Find a title, or paste any address", () => (isSearchable ? {} : { kind: null, rule: null }));
  const list = el("div.stack.close");
  const getters = { getList: remembering(), getSummary: remembering() };

  async function update({ crawl, params }) {
    const kind = KINDS.has(params.get("kind")) ? params.get("kind") : "stored";
    const load = UNFETCHED[kind] ?? endedUrls;
    const kept = { q: params.get("q"), section: params.get("section") };
    const kindLink = ([name, { label, count }]) =>
      choice(label, toCrawl(crawl, "pages", { kind: name !== "stored" && name, ...(!UNFETCHED[name] && kept) }), name === kind, count(crawl));
    patch(kinds, [...KINDS].map(kindLink));
    isSearchable = load === endedUrls;
    box.follow(params);
    const { content, partial } = await load(crawl, params, kind, getters);
    patch(list, content);
    return partial;
  }

  return { root: el("div.stack.close", el("div.toolbar", kinds, box.input), list), update };
}
