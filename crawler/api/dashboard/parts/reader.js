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
  let headings = []; // each as its `element` and the letters of its text, its `name`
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
    headings = [...root.querySelectorAll("h1, h2, h3, h4, h5, h6")].map((element) => ({ element, name: letters(element.textContent) }));
    const names = new Set(headings.map(({ name }) => name));
    for (const { made, address, heading } of innerLinks) {
      if (heading && names.has(heading)) made.href = address;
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

  // Marks the first heading with this text after the heading `parent`, and goes to it. Returns whether there is one.
  function showHeading(text, parent) {
    const placeOf = (wanted, from) => headings.findIndex(({ name }, place) => place >= from && name === letters(wanted));
    const found = headings[placeOf(text, parent ? placeOf(parent, 0) + 1 : 0)]?.element;
    root.querySelector(".sought")?.classList.remove("sought");
    if (!found) return false;
    found.classList.add("sought");
    found.tabIndex = -1;
    found.focus({ preventScroll: true }); // so that Tab goes on from there
    if (found !== root.firstElementChild) found.scrollIntoView(); // at the top, the page's title stays in view
    return true;
  }

  return { root, load, showHeading };
}
