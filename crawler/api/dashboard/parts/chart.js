// The rate over a crawl's life, as the server works it out from the times of the crawl's records.

import { el } from "../lib/dom.js";
import { counted, duration, moment, number, perSecond, sum } from "../lib/format.js";
import { empty } from "./basics.js";

const WIDEST_BAR = 12; // of the chart's 100

function roundUp(value) {
  const unit = 10 ** Math.floor(Math.log10(value));
  return unit * [1, 2, 3, 4, 6, 8, 10].find((step) => step * unit >= value);
}

// One slot for each step of time, and one for each break between two stretches.
function slotsOf({ stepSeconds, stretches }) {
  return stretches.flatMap(({ start, end, pages, failures }, place) => {
    const steps = pages.map((count, step) => {
      const at = start + step * stepSeconds;
      return { at, seconds: Math.min(stepSeconds, end - at), pages: count, failures: failures[step] };
    });
    return place ? [{ breakSeconds: start - stretches[place - 1].end }, ...steps] : steps;
  });
}

function column(slot, place, width, top) {
  const middle = (place + 0.5) * width;
  const barWidth = Math.min(0.8 * width, WIDEST_BAR);
  if (slot.breakSeconds) return el("line.break", { x1: `${middle}%`, x2: `${middle}%`, y1: 0, y2: "100%" });
  const [pages, failures] = [slot.pages, slot.failures].map((count) => (100 * count) / slot.seconds / top);
  const rect = (name, y, height) => el(`rect.${name}`, { x: `${middle - barWidth / 2}%`, width: `${barWidth}%`, y: `${y}%`, height: `${height}%`, rx: 1.5 });
  const told = `${moment(slot.at * 1000, "medium")}: ${counted(slot.pages, "page")} and ${number(slot.failures)} failed in ${duration(slot.seconds)}`;
  return el("g", el("title", told), rect("pages", 100 - pages, pages), rect("failures", 100 - pages - failures, failures));
}

export function chart(rate, isRunning) {
  const slots = slotsOf(rate);
  const steps = slots.filter((slot) => slot.seconds);
  const most = Math.max(...steps.map((slot) => (slot.pages + slot.failures) / slot.seconds));
  if (!most) return empty(isRunning ? "The first page is on its way." : "Nothing was downloaded.");
  const top = roundUp(most);
  const width = 100 / slots.length;
  const [pages, failures, seconds] = ["pages", "failures", "seconds"].map((name) => sum(steps.map((slot) => slot[name])));
  const breaks = slots.filter((slot) => slot.breakSeconds).map((slot) => duration(slot.breakSeconds));
  const told = `${counted(pages, "page")} in ${duration(seconds)}, ${number(perSecond(pages / seconds))} a second on average`;
  const [first, last] = [steps[0].at, rate.stretches.at(-1).end].map((at) => moment(at * 1000, seconds < 600 ? "medium" : "short"));
  return el(
    "figure.chart",
    el("p.scale", el("span", `${counted(perSecond(top), "page")} a second`), failures > 0 && el("span.legend", "failed")),
    el("svg", { role: "img", "aria-label": told }, slots.map((slot, place) => column(slot, place, width, top))),
    el("p.scale", el("span", first), el("span", isRunning ? "now" : last)),
    el("figcaption", `${told}.`, breaks.length > 0 && ` A dotted line is a break (${breaks.join(", ")}).`),
  );
}
