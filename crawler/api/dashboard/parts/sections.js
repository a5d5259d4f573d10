// The site's sections, each with its pages and failures.

import { toCrawl } from "../lib/address.js";
import { el } from "../lib/dom.js";
import { counted, number, shortUrl } from "../lib/format.js";
import { bar } from "./basics.js";

// A section that is not a folder is a start of names, such as sql-.
export function sectionName(section, root = "") {
  const name = section.slice(Math.max(root.lastIndexOf("/"), 0));
  return shortUrl(name) + (name.endsWith("/") ? "" : "*");
}

export function sectionsTable(crawl, { root, sections, others }) {
  const size = ({ pages, failures }) => pages + failures;
  const largest = Math.max(...[...sections, others].map(size));
  function row(counts, name) {
    const { section, pages, failures } = counts;
    const to = (kind) => ({ href: toCrawl(crawl, "pages", { kind, section: name && section }) });
    const label = name ?? (sections.length ? "Other pages" : "All pages");
    return el(
      "li", { "data-key": label },
      name ? el("a.name", { ...to(pages ? "" : "failed"), title: label }, label) : el("span.name.muted", label),
      bar([[name || !sections.length ? "pages" : "others", pages], ["failures", failures]], largest),
      el("span.figure", counted(pages, "page")),
      el("span.figure", failures > 0 && el("a.bad", to("failed"), `${number(failures)} failed`)),
    );
  }
  const named = sections.map((each) => row(each, sectionName(each.section, root)));
  return el("ul.sections", named, size(others) > 0 && row(others));
}
