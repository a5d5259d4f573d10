// A stored page at full size. A long one comes in parts. Its links lead to the crawl's own copies.

import { toUrl } from "../lib/address.js";
import { get, saveFile } from "../lib/api.js";
import { el } from "../lib/dom.js";
import { letters, shortUrl } from "../lib/format.js";
import { redraw } from "../lib/redraw.js";
import { button, empty, refusalNotice } from "./basics.js";
import { build } from "./markdown.js";

const PARTS_AT_A_TIME = 10;
const ANCHOR = /#(?![/!])(.*)/s; // #/ and #! begin an app's route, which is part of its URL

// `load(onPart)` adds the parts that are missing to `root`, and calls `onPart` after each.
export function reader(crawl, { url, contentUrl }, asMarkdown) {
  const root = el("article.reader");
  const source = el("pre.source");
  const more = button("button", "Show more of this very long page", () => {
    partsLeft = PARTS_AT_A_TIME;
    redraw();
  });
  const headings = new Map(); // by their letters
  const innerLinks = []; // to places on this page
  let next = 0;
  let partsLeft = PARTS_AT_A_TIME;
  if (asMarkdown) root.append(source);

  // Markdown keeps no anchors, but most are named after a heading.
  function link(href, children) {
    const [page, anchor = ""] = href.split(ANCHOR);
    const made = el("a", children);
    const address = toUrl(crawl, page, { heading: shortUrl(anchor) });
    if (page === url) innerLinks.push({ made, address, heading: letters(shortUrl(anchor)) });
    else if (/^https?:\/\//.test(page)) made.href = address;
    return made;
  }

  function add(nodes) {
    for (const node of nodes) root.append(build(node, link));
    for (const each of root.querySelectorAll("h1, h2, h3, h4, h5, h6")) {
      if (!headings.has(letters(each.textContent))) headings.set(letters(each.textContent), each);
    }
    for (const { made, address, heading } of innerLinks) {
      if (heading && headings.has(heading)) made.href = address;
    }
  }

  function showNoText(file) {
    const save = () => saveFile(contentUrl, file.split("/").at(-1)).catch((error) => root.append(refusalNotice(error)));
    root.replaceChildren(file ? empty("This is a file with no text. ", button("button", "Save the file", save)) : empty("This page has no text."));
  }

  async function load(onPart) {
    while (next !== null && partsLeft > 0) {
      const part = await get(`${contentUrl}/preview`, { start: next });
      more.remove();
      if (!part.markdown.trim() && !next) showNoText(part.file);
      else if (asMarkdown) source.append(part.markdown);
      else add(part.nodes);
      next = part.next;
      partsLeft -= 1;
      if (next !== null && !partsLeft) root.append(more);
      onPart();
    }
  }

  // Marks the first heading with this text and scrolls to it. Returns whether there is one.
  function showHeading(text) {
    const found = headings.get(letters(text));
    root.querySelector(".sought")?.classList.remove("sought");
    found?.classList.add("sought");
    found?.scrollIntoView();
    return Boolean(found);
  }

  return { root, load, showHeading };
}
