// A crawl's URLs, and the preview of one page.

import { call } from "./api.js";
import { $, element, muted, onChoice, patch, press, row, words } from "./dom.js";

const BATCH = 100;
const TAGS = new Set("p h1 h2 h3 h4 h5 h6 ul ol li blockquote pre code em strong s hr br table thead tbody tr th td".split(" "));
let list, preview, view = "read";

export function open(id, status = "completed") {
  if (id !== list?.id) showPreview(null);
  list = { id, status, rows: [], cursor: "", wanted: BATCH, busy: false };
  press("tabs", status);
  $("pages").replaceChildren();
  $("more").hidden = true;
}

function line(page) {
  if (page.status === "discarded") {
    return row(null, page.url, page.reason, element("span", { className: "badge" }, words(page.outcome)));
  }
  if (page.status !== "completed") return row(null, page.url, "");
  return row(page.contentUrl, page.title || page.url, page.url, element("small", {}, `depth ${page.depth}`));
}

// Pages and discards only grow, so those lists go on from their cursor. The others are read afresh.
export async function refresh(counters) {
  const own = list, total = { completed: counters.pages, discarded: counters.discarded }[own.status];
  if (own.busy) return;
  own.counters = counters;
  const grows = total !== undefined, count = Math.min(own.wanted - (grows ? own.rows.length : 0), 1000);
  if (count > 0 && (!grows || own.rows.length < total)) {
    own.busy = true;
    try {
      const cursor = grows ? own.cursor : "";
      const reply = await call(`/crawl/${own.id}/pages?status=${own.status}&limit=${count}&cursor=${cursor}`);
      own.rows = cursor ? [...own.rows, ...reply.pages] : reply.pages;
      own.cursor = reply.cursor ?? ""; // if an ended crawl is resumed, its list starts over
    } finally {
      own.busy = false;
    }
  }
  if (own !== list) return;
  const lines = own.rows.map(line);
  for (const each of lines) if (each.value) each.ariaPressed = each.value === preview?.url;
  patch($("pages"), lines.length ? lines : [muted("None at the moment.")]);
  $("more").hidden = own.rows.length < own.wanted || !own.cursor;
  const first = own.rows.find((page) => page.contentUrl);
  if (first && !preview) await choose(first.contentUrl);
}

function build(node) {
  if (typeof node === "string") return node;
  const children = node.children.map(build);
  if (node.tag === "img") return element("small", {}, "[image: ", ...children, "]");
  if (node.tag === "a" && /^https?:\/\//.test(node.href)) {
    return element("a", { href: node.href, target: "_blank", rel: "noopener noreferrer" }, ...children);
  }
  return element(TAGS.has(node.tag) ? node.tag : "span", {}, ...children);
}

function showPreview(shown) {
  preview = shown;
  press("views", view);
  press("pages", shown?.url);
  if (!shown?.markdown) return $("preview").replaceChildren(muted(shown?.note ?? "Choose a page."));
  const parts = view === "source" ? [element("pre", {}, shown.markdown)] : shown.nodes.map(build);
  $("preview").replaceChildren(...parts, shown.truncated ? muted("The preview ends here. The page goes on.") : "");
  $("preview").scrollTop = 0;
}

async function choose(url) {
  showPreview({ url, note: "Loading…" });
  const reply = await call(`${url}/preview`).catch((error) => ({ note: error.message }));
  if (preview?.url === url) showPreview({ url, note: "This page has no text.", ...reply });
}

// A failure here is shown by the next poll.
const refreshNow = (counters) => counters && refresh(counters).catch(() => {});

onChoice("pages", choose);
onChoice("views", (chosen) => {
  view = chosen;
  showPreview(preview);
});
onChoice("tabs", (status) => {
  const { id, counters } = list;
  open(id, status);
  refreshNow(counters);
});
$("more").addEventListener("click", () => {
  list.wanted += BATCH;
  refreshNow(list.counters);
});
