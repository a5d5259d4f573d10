// Searches the text of a crawl's pages.

import { toCrawl, toUrl } from "../lib/address.js";
import { remembering } from "../lib/api.js";
import { apiPath, versionOf } from "../lib/crawl.js";
import { el } from "../lib/dom.js";
import { counted, letters, shortUrl } from "../lib/format.js";
import { patch } from "../lib/patch.js";
import { redraw } from "../lib/redraw.js";
import { empty, notice, refusalNotice } from "../parts/basics.js";
import { marked } from "../parts/marked.js";
import { inOurWords } from "../words/labels.js";

const MOST_RESULTS = 20;
const STILL_INDEXING = "Some pages are still being read, so better passages may turn up in a moment.";
const NOTHING_ASKED = "Ask a question, or type a few words. You get the passages that answer best.";

function result(crawl, { url, title, headings, text }, query) {
  const under = headings.filter((each) => !letters(title ?? "").includes(letters(each)));
  return el(
    "li",
    el("a", { href: toUrl(crawl, url, { heading: under.at(-1), under: under.at(-2) }) }, el("bdi", title || shortUrl(url))),
    el("p.url", shortUrl(url)),
    under.length > 0 && el("p.under", { dir: "auto" }, under.join(" › ")),
    el("p", { dir: "auto" }, marked(text, query)),
  );
}

function results(crawl, reply, query) {
  if (reply.refusal) return refusalNotice(reply.refusal);
  const byTitle = el("a", { href: toCrawl(crawl, "pages", { q: query }) }, "look in titles and addresses");
  const found = reply.results.length;
  return [
    reply.warning && notice("calm", inOurWords(reply.warning)),
    found > 0 && el("p.muted", { role: "status" }, `The best ${found > 1 ? counted(found, "passage") : "passage"}. You can also `, byTitle, "."),
    found ? el("ol.card.results", reply.results.map((each) => result(crawl, each, query))) : empty("No passage matches. Try other words, or ", byTitle, "."),
  ];
}

export function searchView() {
  const input = el("input", { type: "search", "aria-label": "Search the pages' text", placeholder: "Search the pages' text", maxlength: 1000 });
  const form = el("form.search", { role: "search" }, input, el("button.primary", "Search"));
  const list = el("div.stack.close");
  const search = remembering();
  let shownQuery = null;
  let asked = 0; // the same words may be searched again while the crawl grows

  async function update({ crawl, params }) {
    const query = params.get("q")?.trim() ?? "";
    form.onsubmit = (event) => {
      event.preventDefault();
      asked += 1;
      if (input.value.trim() === query) redraw();
      else location.hash = toCrawl(crawl, "search", { q: input.value.trim() });
    };
    if (query !== shownQuery) {
      if (shownQuery === null && !query) input.focus();
      input.value = shownQuery = query;
      patch(list, empty(query ? "Searching… The first search of a crawl takes longer." : NOTHING_ASKED));
    }
    if (!query) return false;
    const reply = await search(apiPath(crawl, "/excerpts"), { q: query, limit: MOST_RESULTS }, `${versionOf(crawl)} ${asked}`);
    // Of a completed crawl, a warning says that its index is not yet whole. Each search adds to it.
    const isIndexing = Boolean(versionOf(crawl) && reply.warning);
    if (isIndexing) asked += 1;
    patch(list, results(crawl, isIndexing ? { ...reply, warning: STILL_INDEXING } : reply, query));
    return isIndexing;
  }

  return { root: el("div.stack.close.narrow.left", form, list), update };
}
