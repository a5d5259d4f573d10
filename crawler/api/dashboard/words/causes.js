// Why a URL gave no page, and what to do about it. Each cause is [its name, the explanation].

import { LABELS, spaced } from "./labels.js";

const again = (option) => `run the crawl again with “${LABELS[option]}”`;
const LATER = "This may pass, so try it again later.";

const OUTCOMES = {
  http_error: ["Broken or refused", "The site answered with an error, such as “not found”."],
  timeout: ["No answer in time", `The site took too long to answer. ${LATER}`],
  connection_error: ["No connection", `The site could not be reached. ${LATER}`],
  discarded_after_retries: ["The site kept failing", `The site answered with an error each time it was asked. ${LATER}`],
  robots_unreachable: ["Site unreachable", `The site's rules for crawlers (robots.txt) could not be read, so nothing was asked of it. ${LATER}`],
  robots_disallowed: ["Forbidden by the site", "The site's rules for crawlers (robots.txt) forbid it, and Tiptoe obeys them. Only the site's owner can change that."],
  private_address: ["Not a public address", "This server crawls only sites on the public internet. Whoever runs it can allow private addresses."],
  blocked: ["Blocked by the site", "The site turns crawlers away. Ask its owner to let Tiptoe in."],
  denied: ["Behind a login", "The site shows it only to people who are logged in."],
  login_required: ["Login needed", "The site asks for a login, which the dashboard cannot give. Whoever runs this server can crawl with one."],
  too_large: ["Too large", "It is larger than this server keeps."],
  too_many_redirects: ["Endless redirects", "It redirects round and round, so the site's owner has to mend it."],
  redirect_out_of_scope: ["Redirects elsewhere", "It leads to an address outside this crawl. Start a crawl of that address if you want it."],
  not_html: ["Not a web page", `It is some other kind of file. To keep such files, ${again("followBinary")}.`],
  unreadable: ["Unreadable document", "It is scanned, locked with a password, or damaged."],
  duplicate: ["Duplicate", `The same page is stored under another address. To store both, ${again("keepDuplicates")}.`],
  noindex: ["Asks not to be indexed", `The page asks crawlers to leave it out. If the site is yours, ${again("ignorePageRobots")}.`],
  trap: ["Looks endless", `Its address looks like one of an endless series. To fetch it anyway, ${again("exhaustive")}.`],
  filtered: ["Off topic", "A filter on the pages' content left it out."],
  listing: ["A sitemap or feed", "It is a list of pages, and those were crawled in its place."],
  moved: ["Moved", "The page has a new address."],
  diverted: ["Redirects for now", "For the moment it leads to another page."],
  extraction_failed: ["No answer from the model", `The model that reads the pages did not answer. ${LATER}`],
  processing_error: ["A fault in Tiptoe", "Tiptoe could not process it. Try it again, and if that fails, tell whoever runs this server."],
};

const SKIP_RULES = {
  scope: ["Outside the crawl", `It is on another site, or in a part of this one that “${LABELS.scope}” does not cover.`],
  depth: ["Too many links deep", `It is further from the first page than “${LABELS.maxDepth}” allows.`],
  path: ["In an unwanted section", `“${LABELS.includePaths}” or “${LABELS.excludePaths}” leaves it out.`],
  binary: ["Images and other files", `It is not a web page. To keep such files, ${again("followBinary")}.`],
  source_copy: ["Copies of pages", "It is the source of a page that the site also shows as a web page."],
  nofollow: ["Links not to be followed", `The pages that link to it ask crawlers not to follow. If the site is yours, ${again("ignorePageRobots")}.`],
  action: ["Links that do something", "Following it would log out, delete, buy or the like."],
  fruitless: ["Nothing new", `Addresses like it gave nothing new. To fetch them all, ${again("exhaustive")}.`],
  domain_limit: ["Over a site's limit", `Its site had reached the “${LABELS.maxPagesPerDomain}”.`],
  link_filter: ["Left out by a plug-in", "A plug-in of this server rejected it."],
  url_length: ["Address too long", "Its address is longer than Tiptoe follows."],
  link_limit: ["Too many links on a page", "Its page has more links than Tiptoe follows."],
};

// What a discard's reason tells beyond its outcome. The first that matches is used.
const REASONS = [
  [/HTTP (404|410)\b/, "Not found", "The site has no page at this address. Check its spelling, or mend the links to it."],
  [/HTTP (401|403)\b/, "Access refused", "The site does not let Tiptoe see it. It may need a login, or turn crawlers away."],
  [/HTTP 429\b/, "Asked too often", `The site wants fewer requests. Try it again later, or raise “${LABELS.minDelaySeconds}”.`],
  [/HTTP 5\d\d\b/, "The site is failing", `The site answered with an error of its own. ${LATER}`],
  [/there is no such name/, "No such site", "No site has this name. Check the spelling of the address."],
  [/Connection refused/, "Nothing answers there", "No site is running at this address. Check the address and its port, or try again when the site is up."],
  [/TLS certificate/, "Certificate not trusted", "The site's security certificate is not valid, so its owner has to renew or mend it."],
  [/TLS handshake/, "No secure connection", "The site does not seem to offer https. Try its address with http:// instead."],
];

const cause = ([name, explanation]) => ({ name, explanation });

export const outcomeCause = (outcome) => cause(OUTCOMES[outcome] ?? [spaced(outcome), ""]);
export const skipCause = (rule) => cause(SKIP_RULES[rule] ?? [spaced(rule), ""]);
export const lacksHttps = (reason) => /TLS handshake/.test(reason);

export function discardCause({ outcome, reason, kind }) {
  const told = kind === "failed" && REASONS.find(([pattern]) => pattern.test(reason));
  return told ? cause(told.slice(1)) : outcomeCause(outcome);
}
