// The form's choices, each as [its label, the API's options for it]. The first is the usual one.

import { LABELS } from "../words/labels.js";

export const CHOICES = {
  scope: [
    ["Pages under this address", { scope: "host", onlyUnderSeed: true }],
    [LABELS.crawlEntireDomain, { scope: "host", onlyUnderSeed: false }],
    ["The site and its subdomains", { scope: "domain", onlyUnderSeed: false }],
  ],
  formats: [
    ["Its main text", { formats: ["fitMarkdown"] }],
    ["All its text, with menus and footers", { formats: ["markdown"] }],
    ["Its main text and its HTML", { formats: ["fitMarkdown", "html"] }],
  ],
  render: [
    ["When a page needs one", { render: "auto" }],
    ["Always (slower)", { render: "browser" }],
    ["Never", { render: "http" }],
  ],
};

export const SWITCHES = ["sitemaps", "followBinary", "ignorePageRobots", "keepDuplicates", "exhaustive"];

// The place of the choice that a crawl's options amount to, or -1. An option that is absent suits any.
export function chosen(name, options) {
  const isMet = ([option, value]) => !(option in options) || String(options[option]) === String(value);
  return CHOICES[name].findIndex(([, wanted]) => Object.entries(wanted).every(isMet));
}
