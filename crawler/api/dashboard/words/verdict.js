// How a crawl is going or how it went, and what to do next.
//
// A verdict has a `tone`, a `label` for the badge, a `headline`, a `text`, perhaps the server's own words as
// `detail`, and the names of the `steps` to offer (see parts/next-steps.js).

import { failedCount, isLive, waitingCount } from "../lib/crawl.js";
import { counted, number, perSecond } from "../lib/format.js";
import { discardCause, lacksHttps } from "./causes.js";
import { LABELS, reword } from "./labels.js";

const MANY_FAILURES = 0.2; // as a share of the URLs tried
const SLOW_RATE = 0.2; // pages a second

const pagesOf = (crawl) => counted(crawl.counters.pages, "page");
const stillWaiting = (crawl) => `${counted(waitingCount(crawl), "address is", "addresses are")} still waiting.`;

function underWay(crawl) {
  const limit = crawl.limitedBy?.replace(/ \(\w+\)$/, "") ?? "";
  if (/^(no worker|a fault|Redis)/.test(limit)) {
    const text = "It goes on by itself once that passes. If it lasts, tell whoever runs this server.";
    return { tone: "warn", label: "Held up", headline: "Trouble on the server holds the crawl up", text, detail: limit };
  }
  const rate = perSecond(crawl.pagesPerSecond);
  const pace = rate > 0 ? `About ${counted(rate, "page")} a second.` : "";
  const isWaiting = rate < SLOW_RATE && crawl.counters.pages > 0 && limit && !limit.startsWith("the sink");
  const soFar = crawl.counters.pages ? `${pagesOf(crawl)} so far` : "Fetching the first page";
  return {
    tone: "busy",
    label: crawl.refreshing ? "Refreshing" : "Crawling",
    headline: crawl.refreshing ? "Checking the site for changes" : soFar,
    text: `${pace} ${isWaiting ? `It is waiting for ${reword(limit)}.` : "You can close this tab: the crawl goes on."}`,
  };
}

function stopped(crawl) {
  const kept = "What it fetched is kept.";
  switch (crawl.status) {
    case "paused":
      return { tone: "calm", label: "Paused", headline: `Paused after ${pagesOf(crawl)}`, text: stillWaiting(crawl) };
    case "cancelled":
      return { tone: "calm", label: "Cancelled", headline: `Cancelled after ${pagesOf(crawl)}`, text: `${kept} It can go on from where it stopped.`, steps: ["goOn"] };
    case "failed":
      return { tone: "bad", label: "Failed", headline: "A fault on the server stopped the crawl", text: `${kept} Once whoever runs this server has mended the fault, it can go on.`, detail: crawl.error, steps: ["goOn"] };
    case "out_of_credits":
      return { tone: "warn", label: "Out of credits", headline: "Your key has run out of credits", text: `${kept} Ask whoever runs this server for more, and the crawl goes on by itself.` };
  }
}

function withoutPages(crawl, discard) {
  const verdict = { tone: "bad", label: "No pages", headline: "No page could be fetched", steps: ["edit"] };
  if (!discard) return { ...verdict, text: "Check the address, or try again later.", detail: crawl.error, steps: ["edit", "retry"] };
  const { name, explanation } = discardCause(discard);
  if (lacksHttps(discard.reason)) verdict.steps = ["tryHttp", "edit"];
  else if (crawl.retriable) verdict.steps = ["edit", "retry"];
  return { ...verdict, headline: `${name}: no page could be fetched`, text: explanation, detail: discard.reason };
}

function incomplete(crawl) {
  const missed = counted(failedCount(crawl) + waitingCount(crawl), "address", "addresses");
  return {
    tone: "warn",
    label: "Incomplete",
    headline: "Much of the site is missing",
    text: `It got ${pagesOf(crawl)}, and could not get ${missed}. The site may have been down. Trying again fetches only what is missing.`,
    detail: crawl.error?.replace(/^the crawl is incomplete: |; resuming it goes on$/g, ""),
    steps: ["retry", "seeFailures"],
  };
}

function atLimit(crawl) {
  const verdict = { tone: "calm", label: "At its limit" };
  if (crawl.stopReason === "max_depth") {
    return { ...verdict, headline: `Stopped at its link depth, with ${pagesOf(crawl)}`, text: `The site goes deeper. To get the rest, run it again with a higher “${LABELS.maxDepth}”.`, steps: ["edit"] };
  }
  return { ...verdict, headline: `Stopped at its page limit, with ${pagesOf(crawl)}`, text: `${stillWaiting(crawl)} Raise the limit to go on from here.`, steps: ["raiseLimit"] };
}

// Says what kept a crawl on its first page, if one of its options did.
function stayedOnFirstPage({ counters: { discovered, skipped }, options }) {
  if (discovered > 1 || !options) return null;
  const verdict = { tone: "warn", label: "Finished", headline: "Only the first page was fetched", steps: ["edit"] };
  if (skipped.path) return { ...verdict, text: `“${LABELS.includePaths}” or “${LABELS.excludePaths}” left out every link on it. Start from a page that links to the sections you want.` };
  if (skipped.nofollow) return { ...verdict, text: `It asks crawlers not to follow its links. If the site is yours, choose “${LABELS.ignorePageRobots}”.` };
  if (skipped.scope && options.onlyUnderSeed) return { ...verdict, text: `It links to nothing under its own address. Start higher up, or choose “${LABELS.crawlEntireDomain}”.` };
  return null;
}

function finished(crawl) {
  const failed = failedCount(crawl);
  const tried = failed + crawl.counters.pages;
  const steps = [crawl.retriable && "retry", failed && "seeFailures"].filter(Boolean);
  if (failed > 2 && failed >= MANY_FAILURES * tried) {
    return { tone: "warn", label: "Many failed", headline: `Finished, but ${number(failed)} of ${number(tried)} addresses failed`, text: `${pagesOf(crawl)} could be fetched. See what failed before you rely on this crawl.`, steps };
  }
  const text = failed ? `${counted(failed, "address", "addresses")} could not be fetched.` : "Every page that it found was fetched, or left out on purpose.";
  return { tone: "good", label: "Finished", headline: `Finished with ${pagesOf(crawl)}`, text, steps: ["search", ...steps] };
}

// `firstDiscard` explains a crawl that has no pages.
export function verdictOf(crawl, firstDiscard = null) {
  if (isLive(crawl)) return underWay(crawl);
  if (crawl.status !== "completed") return stopped(crawl);
  if (!crawl.counters.pages) return withoutPages(crawl, firstDiscard);
  if (crawl.incomplete) return incomplete(crawl);
  if (crawl.stopReason !== "finished") return atLimit(crawl);
  return stayedOnFirstPage(crawl) ?? finished(crawl);
}
