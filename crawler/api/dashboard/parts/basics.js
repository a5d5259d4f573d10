// Small parts that several views use.

import { el } from "../lib/dom.js";
import { inOurWords, reword } from "../words/labels.js";

export const badge = ({ tone, label }) => el(`span.badge.${tone}`, label);
export const notice = (tone, ...children) => el(`p.notice.${tone}`, ...children);
export const empty = (...children) => el("p.empty", ...children);
export const refusalNotice = (error) => el("p.notice.bad", { role: "alert" }, inOurWords(error.message));
export const card = (title, ...children) => el("section.card", { "data-key": title }, el("h2", title), ...children);
export const button = (selector, label, onclick, key = label) => el(selector, { type: "button", "data-key": key, onclick }, label);
export const stillReading = (reply) => reply.partial && notice("calm", "This is a large crawl, and more of it is still being read.");

// The server's own words, less a library's code such as (WRONG_VERSION_NUMBER).
export const detailOf = (reason) => el("p.detail", "In detail: ", reword(reason).replace(/ \([A-Z0-9]+_[A-Z0-9_]+\)/, ""));

// One of a row of links, of which one is the present choice.
export function choice(label, href, isCurrent, count = null) {
  const attributes = { href, "data-key": label, "aria-current": isCurrent && "page" };
  return el("a", attributes, label, count !== null && [" ", el("span.count", count.toLocaleString("en"))]);
}

// `parts` are [class, length] pairs, drawn end to end. `whole` is the length of the full width.
export function bar(parts, whole) {
  let x = 0;
  const rects = parts.filter(([, length]) => length).map(([name, length]) => {
    const width = Math.max((100 * length) / whole, 1);
    const rect = el(`rect.${name}`, { x: `${Math.min(x, 100 - width)}%`, width: `${width}%`, height: "100%" });
    x += width;
    return rect;
  });
  return el("svg.bar", { "aria-hidden": "true" }, rects);
}
