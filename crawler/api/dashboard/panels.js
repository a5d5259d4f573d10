// The cluster, the list of crawls, and one crawl's status.

import { $, counted, element, muted, notice, number, patch, row, setText, table, words } from "./dom.js";

const STOPS = {
  finished: "Every URL in scope was crawled.",
  max_pages: "It reached its page limit.",
  max_pages_per_domain: "Its domains reached their page limit.",
  max_depth: "It reached its depth limit.",
  cancelled: "It was cancelled. Its pages are kept, and it can be resumed.",
};

export const isLive = (crawl) => ["pending", "running"].includes(crawl.status);
const nameOf = (crawl) => crawl.url?.replace(/^https?:\/\/|\/$/g, "") ?? crawl.id;
function statusOf(crawl) {
  if (crawl.incomplete) return "incomplete";
  return crawl.error && crawl.status === "completed" ? "failed" : crawl.status;
}
const when = (time) => new Date(time).toLocaleString([], { dateStyle: "short", timeStyle: "short" });
const meter = (value, max) => element("meter", { max, value });

export function showCluster({ workers, sinks, key, credits }) {
  const balance = credits === null ? "unlimited key" : `${counted(credits, "credit")} left`;
  const parts = [counted(workers.length, "worker"), sinks ? "sink running" : "no sink is running", key && balance];
  setText("cluster", parts.filter(Boolean).join(" · "));
  const rows = workers.map(({ id, inFlight, concurrency, committed, browser }) =>
    row(null, id, `${inFlight} of ${concurrency} in flight${browser ? " · browser" : ""}`,
      element("small", {}, `${number(committed)} done`)));
  patch($("workers"), rows.length ? rows : [muted("No worker is running.")]);
}

export function showCrawls({ crawls, cursor }, chosen) {
  const rows = crawls.map((crawl) => {
    const badge = element("span", { className: `badge ${statusOf(crawl)}` }, words(statusOf(crawl)));
    const made = row(crawl.id, nameOf(crawl), counted(crawl.counters.pages, "page"), badge);
    return Object.assign(made, { ariaPressed: crawl.id === chosen, title: `Started ${when(crawl.createdAt)}` });
  });
  patch($("crawls"), rows.length ? rows : [muted("None yet.")]);
  $("older").hidden = !cursor;
}

function showCounters({ counters, pagesPerSecond, creditsSpent }) {
  const shown = {
    "Pages": counters.pages,
    "Pages a second": Math.round(pagesPerSecond * 10) / 10,
    "Queued": counters.queued,
    "In flight": counters.inFlight,
    "Discarded": counters.discarded,
    "Discovered": counters.discovered,
    ...(creditsSpent ? { "Credits spent": creditsSpent } : {}),
  };
  patch($("counters"), Object.entries(shown).map(([name, value]) =>
    element("div", {}, element("dt", {}, name), element("dd", {}, number(value)))));
}

function showDomains(crawl) {
  const wait = ({ waitsFor, waitSeconds }) =>
    waitsFor.replace(/ \(\w+\)$/, "") + (waitSeconds >= 1 ? `, ${Math.round(waitSeconds)} s` : "");
  const rows = crawl.domains.map((each) =>
    [each.domain, each.queued, each.inFlight, each.pages, isLive(crawl) ? wait(each) : "the crawl to go on"]);
  const headings = ["Domain", "Queued", "In flight", "Pages", "Waits for"];
  patch($("domains"), [rows.length ? table(headings, rows) : muted("No domain has URLs waiting.")]);
}

function showDiscards({ discards, counters }) {
  const counts = [
    ...Object.entries(discards).map(([outcome, count]) => [words(outcome), count]),
    ...Object.entries(counters.skipped).map(([rule, count]) => [`skipped: ${words(rule)}`, count]),
  ].sort((a, b) => b[1] - a[1]);
  const rows = counts.map(([reason, count]) => [reason, count, meter(count, counts[0][1])]);
  patch($("discards"), [rows.length ? table(["Reason", "URLs", ""], rows) : muted("Nothing was left out.")]);
}

export function showCrawl(crawl) {
  setText("title", nameOf(crawl));
  setText("status", words(statusOf(crawl)));
  $("status").className = `badge ${statusOf(crawl)}`;
  const limit = crawl.limitedBy && `Limited by: ${crawl.limitedBy.replace(/ \(\w+\)$/, "")}.`;
  setText("summary", `Started ${when(crawl.createdAt)}. ${limit ?? (crawl.error ? "" : STOPS[crawl.stopReason] ?? "")}`);
  notice("problem", [crawl.error, crawl.warning].filter(Boolean).join("; "));
  $("pause").hidden = !isLive(crawl);
  $("resume").hidden = !crawl.incomplete && !["paused", "cancelled", "failed"].includes(crawl.status);
  $("cancel").hidden = ["completed", "cancelled", "failed"].includes(crawl.status);
  showCounters(crawl);
  showDomains(crawl);
  showDiscards(crawl);
}
