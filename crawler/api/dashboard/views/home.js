// The first screen: the caller's crawls, newest first, or the form if there are none yet.

import { crawlForm } from "../form/crawl-form.js";
import { toCrawl, toHere } from "../lib/address.js";
import { get } from "../lib/api.js";
import { failedCount, isLive, nameOf } from "../lib/crawl.js";
import { el, heading, setTitle } from "../lib/dom.js";
import { counted, moment, number } from "../lib/format.js";
import { patch } from "../lib/patch.js";
import { badge, empty } from "../parts/basics.js";
import { pageNumber, rows } from "../parts/lists.js";
import { verdictOf } from "../words/verdict.js";
import { INTRODUCTION } from "./new-crawl.js";

const LISTED = 20;

function crawlRow(crawl) {
  const failed = failedCount(crawl);
  const facts = [counted(crawl.counters.pages, "page"), failed && `${number(failed)} failed`, moment(crawl.createdAt)];
  const lines = el("span.lines", el("span.name", nameOf(crawl)), el("span.url", facts.filter(Boolean).join(" · ")));
  return el("li", { "data-key": crawl.id }, el("a.row", { href: toCrawl(crawl) }, lines, badge(verdictOf(crawl))));
}

function crawlList({ crawls, cursor }, page) {
  const link = (label, to) => el("a.button", { "data-key": label, href: to && toHere({ page: to }) }, label);
  return [
    el("div.title", heading("h1", "Your crawls"), el("a.button.primary", { href: "#/new" }, "New crawl")),
    el("section.card.flush", crawls.length ? rows(crawls.map(crawlRow)) : empty("There are no older crawls.")),
    (cursor || page > 1) && el("nav.pager", link("Newer", page > 1 && page - 1), link("Older", cursor && page + 1)),
  ];
}

export function homeScreen() {
  const root = el("div.narrow");
  let hasForm = false;
  async function update({ route, server }) {
    const page = pageNumber(route.params);
    const list = await get("/crawls", { limit: LISTED, cursor: (page - 1) * LISTED });
    setTitle();
    if (hasForm) return false; // it may be half filled in
    if (list.crawls.length || page > 1) {
      patch(root, crawlList(list, page));
    } else {
      root.replaceChildren(heading("h1", "Crawl your first site"), el("p.lead", INTRODUCTION), crawlForm(server));
      hasForm = true;
    }
    return list.crawls.some(isLive);
  }
  return { root, update };
}
