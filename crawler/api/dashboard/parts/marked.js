// A text with the words of a query marked.

import { el } from "../lib/dom.js";

const TOO_COMMON = new Set("a an and are can do does for how i in is it my of on or the to what when why with".split(" "));

// Marks the words that begin as one of the query's does, so that "rotating" is marked for "rotate".
export function marked(text, query) {
  const words = (query.toLowerCase().match(/[\p{L}\p{N}_]+/gu) ?? []).filter((word) => !TOO_COMMON.has(word));
  const stems = words.map((word) => word.replace(/(?<=.{4})(ing|ed|es|e|s)$/, ""));
  if (!stems.length) return text;
  const pieces = text.split(new RegExp(`(?<![a-z])((?:${stems.join("|")})[a-z]*)`, "giu"));
  return pieces.map((piece, place) => (place % 2 ? el("mark", piece) : piece));
}
