// What the dashboard calls each option, and the server's messages in those words.

import { sentence } from "../lib/format.js";

export const LABELS = {
  url: "Web address",
  scope: "What to crawl",
  crawlEntireDomain: "The whole site",
  maxPages: "Page limit",
  maxPagesPerDomain: "Page limit for each site",
  includePaths: "Only these sections",
  excludePaths: "Never these sections",
  maxDepth: "Link depth",
  minDelaySeconds: "Seconds between requests",
  formats: "What to keep of each page",
  render: "Use a browser",
  sitemaps: "Also crawl what the site's sitemap lists",
  followBinary: "Also save images and other files",
  ignorePageRobots: "Include pages that ask not to be indexed",
  keepDuplicates: "Keep duplicate pages",
  exhaustive: "Follow links that look endless",
};

// As in crawler/wording.py, URLs and quoted text are never changed.
const URL_QUOTE_OR_OPTION = /:\/\/\S*|(?<![^\s(])(?:'[^'\n]*'|"[^"\n]*"|[a-z]+(?:[A-Z][a-z]+)+(?![^\s:,;)]))/g;

export const spaced = (name) => name.replace(/[A-Z]/g, (capital) => ` ${capital.toLowerCase()}`).replaceAll("_", " ");

export function reword(message) {
  const label = (found) => (/^[a-z]/.test(found) ? `“${LABELS[found] ?? spaced(found)}”` : found);
  return message.replace(URL_QUOTE_OR_OPTION, label);
}

export const inOurWords = (message) => sentence(reword(message));
