// The buttons at the top of a crawl.

import { toNewCrawl } from "../lib/address.js";
import { saveFile, send } from "../lib/api.js";
import { apiPath, hasEnded, isLive, nameOf } from "../lib/crawl.js";
import { el } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { button } from "./basics.js";
import { openDialog } from "./dialog.js";

const DOWNLOADS = [
  ["markdown", "markdown.zip", "Pages as text files", "A zip with one Markdown file for each page."],
  ["jsonl", "pages.jsonl", "Pages as data", "JSON lines, with all that is known of each page. For programs."],
  ["csv", "not-stored.csv", "What failed or was left out", "A spreadsheet (CSV) of addresses and reasons."],
];

function offerDownloads(crawl) {
  const stem = nameOf(crawl).replace(/[^\p{L}\p{N}.]+/gu, "-").slice(0, 80).replace(/-$/, "");
  openDialog("Download", ({ act, close }) => [
    el("p.muted", hasEnded(crawl) ? nameOf(crawl) : "The crawl has not ended, so this is what it has so far."),
    ...DOWNLOADS.map(([format, ending, label, explanation]) => {
      const save = act(() => saveFile(apiPath(crawl, `/download?format=${format}`), `${stem}-${ending}`));
      return el("button.option", { onclick: save }, el("strong", label), el("span", explanation));
    }),
    el("div.buttons", el("span.while-busy", "Preparing the file…"), button("button", "Close", close)),
  ]);
}

function confirmRemoval(crawl) {
  async function remove() {
    await send("DELETE", apiPath(crawl, "?remove=true"));
    location.replace("#/");
  }
  openDialog("Remove this crawl?", ({ act, close }) => [
    el("p", `The crawl of ${nameOf(crawl)} and its ${counted(crawl.counters.pages, "page")} will be deleted from the server. This cannot be undone.`),
    el("div.buttons", button("button", "Keep it", close), button("button.danger", "Remove for good", act(remove))),
  ]);
}

// `control(method, tail, body)` sends a request about the crawl, and shows its result.
export function actions(crawl, control) {
  const isPaused = crawl.status === "paused";
  const hasPages = crawl.counters.pages > 0 || Boolean(crawl.changes);
  return [
    isLive(crawl) && button("button", "Pause", () => control("POST", "/pause"), "pause"),
    isPaused && button("button.primary", "Resume", () => control("POST", "/resume"), "pause"),
    (isLive(crawl) || isPaused) && button("button", "Cancel", () => control("DELETE", "")),
    hasPages && button("button", "Download", () => offerDownloads(crawl)),
    hasEnded(crawl) && hasPages && button("button", "Refresh", () => control("POST", "/refresh")),
    hasEnded(crawl) && !crawl.batch && el("a.button", { href: toNewCrawl({ from: crawl.id }) }, "Run again"),
    !isLive(crawl) && button("button", "Remove", () => confirmRemoval(crawl)),
  ];
}
