// The part of a passage that shows why a search found it, with the query's words marked.

import { el } from "../lib/dom.js";

const LENGTH = 280;
const LEAD = 60;
const TOO_COMMON = new Set("a an and are can do does for how i in is it my of on or the to what when why with".split(" "));

// Markdown less its marks. An excerpt needs no more than this.
function plain(markdown) {
  return markdown
    .replace(/!?\[((?:\\.|[^[\]\\])*)\]\((?:[^()]|\([^()]*\))*\)/g, "$1")
    .replace(/^(?:#+ .*|\s*`{3,}.*|[\s|:-]+$|(?:> ?)+|\s*[-*] )|<br>|\|/gm, " ")
    .replace(/\\([!-/:-@[-`{-~])|`+([^`]*)`+|\*+(?=\S)|(?<=\S)\*+/g, "$1$2")
    .replace(/\s+/g, " ")
    .trim();
}

// Matches the words that begin as one of the query's does, so that "rotating" is marked for "rotate".
function patternOf(query) {
  const words = (query.toLowerCase().match(/[\p{L}\p{N}_]+/gu) ?? []).filter((word) => !TOO_COMMON.has(word));
  const stems = words.map((word) => word.replace(/(?<=.{4})(ing|ed|es|e|s)$/, ""));
  return stems.length ? new RegExp(`(?<![a-z])((?:${stems.join("|")})[a-z]*)`, "giu") : /(?!)/g;
}

export function excerpt(markdown, query) {
  const text = plain(markdown);
  const pattern = patternOf(query);
  const places = [...text.matchAll(pattern)];
  const wordsNear = ({ index }) => {
    const near = places.filter((each) => each.index >= index && each.index < index + LENGTH - LEAD);
    return new Set(near.map((each) => each[0].slice(0, 4).toLowerCase())).size;
  };
  const best = places.reduce((leader, each) => (wordsNear(each) > wordsNear(leader) ? each : leader), places[0]);
  const start = best?.index > LEAD ? text.lastIndexOf(" ", best.index - LEAD) + 1 : 0;
  const from = best && best.index - start > 2 * LEAD ? best.index - LEAD : start; // some scripts have no spaces
  const isCut = from + LENGTH < text.length;
  const part = text.slice(from, from + LENGTH);
  const pieces = (isCut ? part.replace(/ \S{0,20}$/, "") : part).split(pattern);
  return [from > 0 && "… ", pieces.map((piece, place) => (place % 2 ? el("mark", piece) : piece)), isCut && " …"];
}
