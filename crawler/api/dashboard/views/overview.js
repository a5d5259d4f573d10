// How a crawl went and what to do next, its figures, its rate, its sections, and what it did not store.

import { toCrawl } from "../lib/address.js";
import { remembering } from "../lib/api.js";
import { apiPath, failedCount, isLive, leftOutCount, skippedCount, versionOf, waitingCount } from "../lib/crawl.js";
import { el, heading } from "../lib/dom.js";
import { counted, duration, number, shortUrl } from "../lib/format.js";
import { patch } from "../lib/patch.js";
import { bar, card, detailOf, empty, notice, stillReading } from "../parts/basics.js";
import { chart } from "../parts/chart.js";
import { nextSteps } from "../parts/next-steps.js";
import { sectionsTable } from "../parts/sections.js";
import { outcomeCause, skipCause } from "../words/causes.js";
import { inOurWords, reword } from "../words/labels.js";
import { verdictOf } from "../words/verdict.js";

const PAGES_FOR_A_GUESS = 5;

// Out of the pages that are known of so far.
function progress(crawl) {
  const { pages } = crawl.counters;
  const known = Math.min(pages + waitingCount(crawl), crawl.options.maxPages ?? Infinity);
  const secondsLeft = crawl.pagesPerSecond && pages >= PAGES_FOR_A_GUESS && (known - pages) / crawl.pagesPerSecond;
  const told = el("span", `${number(pages)} of ${number(known)}`, secondsLeft > 0 && ` · about ${duration(secondsLeft)} to go`);
  return known > 1 && el("div.progress", bar([["pages", pages]], known), told);
}

function verdictCard(crawl, firstDiscard, control) {
  const { tone, headline, text, detail, steps } = verdictOf(crawl, firstDiscard);
  const { added, changed, removed } = crawl.changes ?? {};
  const found = `${counted(added ?? 0, "page")} added, ${number(changed ?? 0)} changed, ${number(removed ?? 0)} removed`;
  return el(
    `section.card.verdict.${tone}`,
    heading("h2", headline),
    el("p", text),
    crawl.changes && !crawl.refreshing && el("p", "Since the crawl before: ", el("a", { href: toCrawl(crawl, "changes") }, found), "."),
    detail && detailOf(detail),
    (isLive(crawl) || crawl.status === "paused") && progress(crawl),
    nextSteps(steps, crawl, control),
  );
}

function figures(crawl) {
  const tile = (label, count, kind, tone = "") =>
    el(`a.tile${count ? tone : ".none"}`, { href: toCrawl(crawl, "pages", { kind }) }, el("strong", number(count)), " ", el("span", label));
  return el(
    "div.tiles",
    tile("Pages", crawl.counters.pages),
    tile("Failed", failedCount(crawl), "failed", ".bad"),
    tile("Left out", leftOutCount(crawl), "left_out"),
    tile("Waiting", waitingCount(crawl), "waiting"),
  );
}

function reasons(crawl) {
  const row = ({ name }, count, values) =>
    el("li", { "data-key": name }, el("a.row", { href: toCrawl(crawl, "pages", values) }, el("span.lines", name), el("span.figure", number(count))));
  const largestFirst = (counts) => Object.entries(counts).sort((a, b) => b[1] - a[1]);
  const group = (title, items) => items.length > 0 && el("div", { "data-key": title }, el("h3", title), el("ul.rows.tight", items));
  const discards = (kind) =>
    largestFirst(crawl.discards)
      .filter(([outcome]) => outcome in crawl.failures === (kind === "failed"))
      .map(([outcome, count]) => row(outcomeCause(outcome), count, { kind, outcome }));
  const skips = largestFirst(crawl.counters.skipped).map(([rule, count]) => row(skipCause(rule), count, { kind: "skipped", rule }));
  if (!crawl.counters.discarded && !skippedCount(crawl)) return empty("Nothing.");
  return [group("Failed", discards("failed")), group("Left out", discards("left_out")), group("Links not followed", skips)];
}

function sitesAtWork({ domains }) {
  const waits = ({ waitsFor }) => reword(waitsFor.replace(/ \(\w+\)$/, ""));
  const row = (each) => el("tr", el("td", each.domain), el("td", number(each.pages)), el("td", number(each.queued)), el("td", waits(each)));
  const head = el("tr", ["Site", "Pages", "Waiting", "Waits for"].map((name) => el("th", name)));
  return card("Sites being crawled", el("div.scrolls", el("table", head, domains.map(row))));
}

function summaryCards(crawl, summary) {
  const { site, rate } = summary;
  const hasSections = site.sections.length + site.others.pages + site.others.failures > 0;
  const rateNote = crawl.changes && el("p.hint", "A refresh downloads only the pages that may have changed.");
  return [
    stillReading(summary),
    el(
      "div.columns",
      card("Sections", site.root && el("p.hint", `of ${shortUrl(site.root)}`), hasSections ? sectionsTable(crawl, site) : empty("None yet.")),
      el("div.stack", !crawl.refreshing && card("Speed", rateNote, chart(rate, isLive(crawl))), card("Not stored", reasons(crawl))),
    ),
  ];
}

export function overviewView() {
  const root = el("div.stack");
  const [getSummary, getDiscard] = [remembering(), remembering()];

  async function update({ crawl, control }) {
    const version = versionOf(crawl);
    const hasNoPages = version && !crawl.counters.pages;
    const [summary, discards] = await Promise.all([
      getSummary(apiPath(crawl, "/summary"), {}, version),
      hasNoPages && getDiscard(apiPath(crawl, "/entries"), { limit: 1 }, version),
    ]);
    // The verdict says in its own words why a crawl stayed on its first page.
    const warning = crawl.warning?.replace(/nothing under its URL's path was linked[^;]*(; )?/, "");
    patch(
      root,
      verdictCard(crawl, discards?.entries?.[0], control),
      warning && notice("warn", inOurWords(warning)),
      !hasNoPages && [figures(crawl), summaryCards(crawl, summary)],
      isLive(crawl) && crawl.domains.length > 1 && sitesAtWork(crawl),
    );
    return summary.partial;
  }

  return { root, update };
}
