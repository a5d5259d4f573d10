// Facts that follow from a crawl's status.

import { shortUrl, sum } from "./format.js";

export const apiPath = (crawl, tail = "") => `/crawl/${encodeURIComponent(crawl.id)}${tail}`;
export const nameOf = (crawl) => (crawl.url ? shortUrl(crawl.url) : crawl.id);
export const isLive = (crawl) => ["pending", "running"].includes(crawl.status);
export const hasEnded = (crawl) => !isLive(crawl) && crawl.status !== "paused" && !crawl.refreshing;
export const failedCount = (crawl) => sum(Object.values(crawl.failures));
export const leftOutCount = (crawl) => crawl.counters.discarded - failedCount(crawl);
export const skippedCount = (crawl) => sum(Object.values(crawl.counters.skipped));
export const waitingCount = (crawl) => crawl.counters.queued + crawl.counters.inFlight;

// A refresh that has ended cannot be resumed. Another refresh does what it left undone.
export const wasRefreshed = (crawl) => Boolean(crawl.changes) && hasEnded(crawl);

// Names what a completed crawl has written. It is null while more may be written.
export function versionOf(crawl) {
  if (crawl.status !== "completed") return null;
  return [crawl.createdAt, crawl.endedAt, crawl.counters.pages, crawl.counters.discarded].join();
}
