// The form for a new crawl. With `from` in the address, it is filled in from that crawl.

import { crawlForm } from "../form/crawl-form.js";
import { asRefusal, get } from "../lib/api.js";
import { apiPath } from "../lib/crawl.js";
import { el, heading, setTitle } from "../lib/dom.js";
import { notice } from "../parts/basics.js";

export const INTRODUCTION = "Tiptoe visits a site's pages, gently, and keeps their text for you to read, search and download.";
const AGAIN = "This starts a new crawl with the same options, which you can change. The earlier one is kept.";

export function newCrawlScreen() {
  const root = el("div.narrow");
  async function update({ route: { params }, server }) {
    if (root.hasChildNodes()) return false;
    const earlier = params.get("from") && (await get(apiPath({ id: params.get("from") })).catch(asRefusal));
    const options = earlier?.options && { ...earlier.options, url: params.get("url") ?? earlier.url };
    const title = options ? "Run a crawl again" : "New crawl";
    setTitle(title);
    root.append(heading("h1", title), el("p.lead", options ? AGAIN : INTRODUCTION));
    if (earlier?.refusal) root.append(notice("warn", "The crawl to run again no longer exists."));
    root.append(crawlForm(server, options));
    root.querySelector("input").focus();
    return false;
  }
  return { root, update };
}
