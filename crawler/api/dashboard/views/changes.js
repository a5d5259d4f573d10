// What the last refresh added, changed and removed.

import { toHere } from "../lib/address.js";
import { remembering } from "../lib/api.js";
import { apiPath, hasEnded, versionOf } from "../lib/crawl.js";
import { el, heading } from "../lib/dom.js";
import { patch } from "../lib/patch.js";
import { button, choice, empty, notice, stillReading } from "../parts/basics.js";
import { PAGE_LENGTH, entryRow, pager, rows, startOf } from "../parts/lists.js";

const CHANGES = { changed: "Changed", added: "Added", removed: "Removed" };
const WHAT_REFRESH_DOES = "A refresh visits the site again, brings the stored pages up to date, and lists those that were added, changed or removed.";

const message = (title, ...children) => el("section.card.verdict.calm", heading("h2", title), ...children);

function beforeAnyRefresh(crawl, control) {
  const canRefresh = hasEnded(crawl) && crawl.counters.pages > 0;
  return message(
    "See what has changed on the site",
    el("p", WHAT_REFRESH_DOES),
    canRefresh
      ? el("div.steps", button("button", "Refresh now", () => control("POST", "/refresh")))
      : el("p.muted", "You can refresh a crawl once it has ended with some pages."),
  );
}

export function changesView() {
  const root = el("div.stack.close");
  const getList = remembering();

  async function update({ crawl, params, control }) {
    if (!crawl.changes) return patch(root, beforeAnyRefresh(crawl, control));
    if (crawl.refreshing) return patch(root, message("Checking the site for changes", el("p", "They are listed here when the refresh has ended.")));
    const isWhole = crawl.stopReason === "finished" && !crawl.retriable;
    const caveat = !isWhole && notice("warn", "The refresh could not check every page. For those, the earlier copy is kept.");
    const found = Object.keys(CHANGES).filter((name) => crawl.changes[name]);
    if (!found.length) return patch(root, caveat, message("No changes found", el("p", "The pages that were checked are as they were.")));
    const change = Object.hasOwn(CHANGES, params.get("change")) ? params.get("change") : found[0];
    const list = await getList(apiPath(crawl, "/entries"), { change, start: startOf(params), limit: PAGE_LENGTH }, versionOf(crawl));
    const link = ([name, label]) => choice(label, toHere({ change: name, page: null }), name === change, crawl.changes[name]);
    patch(
      root,
      caveat,
      el("nav.chips", { "aria-label": "Kinds of change" }, Object.entries(CHANGES).map(link)),
      stillReading(list),
      el("section.card.flush", list.total ? rows(list.entries.map((entry) => entryRow(crawl, entry))) : empty(`No page was ${change}.`)),
      pager(params, list.total),
    );
    return list.partial;
  }

  return { root, update };
}
