// Builds a page from the tree that crawler/api/native/preview.py makes of its Markdown.
// Only the tags below are made, and nothing is loaded: an image is shown as its description.

import { el } from "../lib/dom.js";

const BLOCKS = new Set("p h1 h2 h3 h4 h5 h6 ul ol blockquote table".split(" "));
const OTHERS = new Set("li code em strong s var hr br thead tbody tr th".split(" "));
const SHORT_CELL = 20;
const RIGHT_TO_LEFT = /[\p{Script=Hebrew}\p{Script=Arabic}\p{Script=Syriac}\p{Script=Thaana}\p{Script=Nko}]/gu;

// By most of its letters, since a Hebrew sentence may well begin with a Latin name. Null if it has none.
function directionOf(text) {
  const rightToLeft = text.match(RIGHT_TO_LEFT)?.length;
  if (!rightToLeft) return /\p{L}/u.test(text) ? "ltr" : null;
  return 3 * rightToLeft > text.match(/\p{L}/gu)?.length ? "rtl" : "ltr";
}

// What is too wide scrolls sideways, also by keyboard.
const scrolling = (content) => el("div.scrolls", { tabindex: "0", dir: content.dir || "ltr" }, content);

// A short cell stays on one line, so that a number is not parted from its sign. A long one has room to wrap.
function cell(children) {
  const made = el("td", children);
  made.className = made.textContent.length > SHORT_CELL ? "prose" : "short";
  return made;
}

// `link(href, children)` makes one of the page's links.
export function build(node, link) {
  if (typeof node === "string") return node;
  const children = node.children.map((child) => build(child, link));
  if (node.tag === "img") return el("span.image", children[0] ? ["Image: ", children] : "Image");
  if (node.tag === "a") return link(node.href, children);
  if (node.tag === "pre") return scrolling(el("pre", children));
  if (node.tag === "td") return cell(children);
  if (!BLOCKS.has(node.tag)) return el(OTHERS.has(node.tag) ? node.tag : "span", children);
  const block = el(node.tag, { start: node.start }, children);
  const direction = directionOf(block.textContent);
  if (direction) block.dir = direction;
  return node.tag === "table" ? scrolling(block) : block;
}
