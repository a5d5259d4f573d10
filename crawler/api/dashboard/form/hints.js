// Says under a field what the crawl will do with what is typed.

import { duration, shortUrl } from "../lib/format.js";

export function typedUrl(text) {
  return URL.parse(text.includes("://") ? text.trim() : `https://${text.trim()}`);
}

// As crawler/urls/sections.py: /docs/ for /docs, /docs/ and /docs/a.html.
function sectionOf({ pathname }) {
  const leaf = pathname.split("/").at(-1);
  return leaf && !leaf.includes(".") ? `${pathname}/` : pathname.slice(0, pathname.length - leaf.length);
}

export function scopeHint({ url, scope, onlyUnderSeed }) {
  const address = url && typedUrl(url);
  if (!address || !scope) return "";
  if (scope === "domain") return `Also other parts of the site, such as a blog or help centre with a name of its own.`;
  const section = onlyUnderSeed ? sectionOf(address) : "/";
  return section === "/" ? `Every page of ${address.host}.` : `Only ${shortUrl(address.host + section)}…`;
}

export function limitHint({ maxPages, minDelaySeconds }, server) {
  if (!maxPages) return "No limit. You can pause or cancel at any time.";
  const seconds = maxPages * (minDelaySeconds ?? server.minDelaySeconds);
  const time = seconds >= 10 ? `That many take about ${duration(seconds)}. ` : "";
  return `${time}You can raise it later.`;
}
