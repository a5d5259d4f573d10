// The rate chart. The server keeps no history, so it shows what this tab has seen.

import { $, setText } from "./dom.js";

const LONGEST = 120, SHORTEST = 20, SMOOTHING = 3; // seconds, seconds, samples
const histories = new Map();

export function sample(crawl) {
  const history = histories.get(crawl.id) ?? [];
  const at = performance.now() / 1000, pages = crawl.counters.pages;
  if (at - history.at(-1)?.at < 0.5) return;
  const before = history.at(-Math.min(SMOOTHING, history.length));
  history.push({ at, pages, rate: before ? (pages - before.pages) / (at - before.at) : crawl.pagesPerSecond });
  histories.set(crawl.id, history.filter((point) => at - point.at <= LONGEST));
}

function roundUp(value) {
  const unit = 10 ** Math.floor(Math.log10(value));
  return unit * [1, 2, 3, 5, 10].find((step) => step * unit >= value);
}

export function draw(id) {
  const history = histories.get(id) ?? [];
  $("chart").hidden = !history.length;
  if (!history.length) return;
  const now = history.at(-1).at, span = Math.max(now - history[0].at, SHORTEST);
  const top = roundUp(Math.max(1, ...history.map((point) => point.rate * 1.05)));
  const points = history.map(({ at, rate }) => [600 - ((now - at) / span) * 600, 99 - (rate / top) * 98]);
  $("line").setAttribute("d", `M${points.join("L")}`);
  $("area").setAttribute("d", `M${points[0][0]},99L${points.join("L")}V99Z`);
  setText("span", `${Math.round(span)} s ago`);
  setText("scale", `pages a second, from 0 to ${top}`);
}
