// One URL: its page at full size if it was stored, or else why not. Under either, the pages that link to it.

import { toHere, toUrl } from "../lib/address.js";
import { asRefusal, remembering } from "../lib/api.js";
import { apiPath, isLive, versionOf } from "../lib/crawl.js";
import { el, heading, outsideLink, setTitle } from "../lib/dom.js";
import { counted, moment, shortUrl } from "../lib/format.js";
import { patch } from "../lib/patch.js";
import { arrive } from "../lib/position.js";
import { card, choice, detailOf, empty, notice, refusalNotice } from "../parts/basics.js";
import { rows, urlRow } from "../parts/lists.js";
import { reader } from "../parts/reader.js";
import { discardCause, outcomeCause, skipCause } from "../words/causes.js";

const FIRST_LINKERS = 8;

const original = (url) => outsideLink("a.button", url, "Open on the site ↗");

function pageHeader(entry, asMarkdown) {
  const form = (label, as) => choice(label, toHere({ as, heading: null, under: null }), asMarkdown === Boolean(as));
  return [
    el(
      "div.title.page-title",
      el("div", heading("h1", el("bdi", entry.title || shortUrl(entry.url))), el("p.url", shortUrl(entry.url)), el("p.hint", `Fetched ${moment(entry.endedAt * 1000)}`)),
      el("div.buttons", entry.contentUrl && el("nav.chips", { "aria-label": "Show as" }, form("Read"), form("Markdown", "markdown")), original(entry.url)),
    ),
    !entry.contentUrl && notice("calm", "This page was fetched, but the crawl keeps no content."),
  ];
}

// { tone, name, explanation, detail } for a URL that has no entry, from the reply of /why.
function absence(crawl, { state, rule, detail }) {
  if (state === "discarded") return { ...outcomeCause(rule), detail };
  if (state === "stored") return { name: "Just fetched", explanation: "Its page is on its way." };
  if (state === "waiting") {
    const explanation = isLive(crawl) ? "The crawl has found it, and will come to it." : "The crawl found it, and stopped before its turn. It is fetched if the crawl goes on.";
    return { name: "Waiting", explanation };
  }
  if (rule) return { ...skipCause(rule), name: `Not followed: ${skipCause(rule).name.toLowerCase()}` };
  return { name: "Never found", explanation: "No page of this crawl links to it. Check the address, or start a crawl from it." };
}

function explanationCard(crawl, url, entry, why) {
  const { name, explanation, detail } = entry ? { ...discardCause(entry), detail: entry.reason } : absence(crawl, why);
  return [
    el("div.title.page-title", heading("h1", shortUrl(url)), el("div.buttons", original(url))),
    el(
      `section.card.verdict.${entry?.kind === "failed" ? "bad" : "calm"}`,
      el("h2", name),
      el("p", explanation),
      detail && detailOf(detail),
      entry?.duplicateOf && el("div.steps", el("a.button", { href: toUrl(crawl, entry.duplicateOf) }, "Read the stored page")),
    ),
  ];
}

function aboutEntry(crawl, entry, params) {
  return [
    entry.kind === "stored" ? pageHeader(entry, params.get("as") === "markdown") : explanationCard(crawl, entry.url, entry),
    entry.stale && notice("warn", "The last refresh could not check this page, so this is the earlier copy."),
  ];
}

function linkersCard(crawl, why) {
  if (!why) return card("Pages that link here", empty("Looking…"));
  if (!why.linkedFromCount) return card("Pages that link here", empty("No stored page links here."));
  const items = why.linkedFrom.map((url) => urlRow(crawl, { url, title: why.titles[url] }));
  const rest = items.slice(FIRST_LINKERS);
  const listed = why.linkedFromCount > items.length ? `, of which these are the first ${items.length}` : "";
  return card(
    "Pages that link here",
    el("p.hint", counted(why.linkedFromCount, "page"), listed),
    rows(items.slice(0, FIRST_LINKERS)),
    rest.length > 0 && el("details", el("summary", `Show ${rest.length} more`), rows(rest)),
  );
}

export function urlView() {
  const [top, middle, bottom] = [el("div.stack"), el("div"), el("div")];
  const [getEntry, getWhy] = [remembering(), remembering()];
  let reading = {}; // the page that is shown, in which form, and its reader
  let why = null;

  async function read(crawl, entry, params) {
    const asMarkdown = params.get("as") === "markdown";
    if (reading.contentUrl !== entry.contentUrl || reading.asMarkdown !== asMarkdown) {
      reading = { contentUrl: entry.contentUrl, asMarkdown, page: reader(crawl, entry, asMarkdown) };
      middle.replaceChildren(reading.page.root);
    }
    function goToPlace() {
      const sought = params.get("heading");
      const isNewVisit = arrive();
      if (!sought || (sought === reading.shownHeading && !isNewVisit)) return;
      if (reading.page.showHeading(sought, params.get("under"))) reading.shownHeading = sought;
    }
    await reading.page.load(goToPlace).catch(asRefusal); // after a refresh, the next look finds the new page
    goToPlace();
  }

  async function update({ crawl, params }) {
    const url = params.get("url") ?? "";
    const found = await getEntry(apiPath(crawl, "/entry"), { url }, versionOf(crawl));
    if (found.refusal) return patch(top, heading("h1", "That is not a web address"), refusalNotice(found.refusal));
    const [entry] = found.entries;
    setTitle(entry?.title || shortUrl(url));
    if (entry) patch(top, aboutEntry(crawl, entry, params));
    else if (!why) patch(top, empty("Looking…"));
    middle.hidden = !entry?.contentUrl;
    if (entry?.contentUrl) await read(crawl, entry, params);
    if (!entry && found.partial) return true;
    if (entry) patch(bottom, linkersCard(crawl, why));
    // This reads every page's links, so it is not repeated while the crawl runs.
    why = await getWhy(apiPath(crawl, "/explanation"), { url }, versionOf(crawl) ?? `${crawl.status} ${Boolean(entry)}`);
    if (why.refusal) return patch(top, heading("h1", shortUrl(url)), empty("The crawl has stored nothing yet."));
    if (!entry) patch(top, explanationCard(crawl, url, null, why));
    patch(bottom, linkersCard(crawl, why));
    return false;
  }

  return { root: el("div.stack", top, middle, bottom), update };
}
