// Every view has an address after the #, such as #/crawl/ID/pages?q=install.

import { redraw } from "./redraw.js";

export function currentRoute() {
  const [path, ...query] = location.hash.slice(1).split("?");
  const params = new URLSearchParams(query.join("?"));
  const [first, second, third, fourth] = path.split("/");
  if (first) return { crawlId: first, view: "overview", params }; // the short form, #ID
  if (second === "crawl" && third) return { crawlId: third, view: fourth || "overview", params };
  return { view: second, params };
}

// Empty values are left out.
export function withQuery(path, values = {}) {
  const query = String(new URLSearchParams(Object.entries(values).filter(([, value]) => value)));
  return query ? `${path}?${query}` : path;
}

export const toCrawl = (crawl, view = "", values = {}) => withQuery(`#/crawl/${crawl.id}${view && `/${view}`}`, values);
export const toUrl = (crawl, url, values = {}) => toCrawl(crawl, "url", { url, ...values });
export const toNewCrawl = (values) => withQuery("#/new", values);

// The present address, with some of its values changed.
export function toHere(changes) {
  return withQuery(location.hash.split("?")[0], { ...Object.fromEntries(currentRoute().params), ...changes });
}

// Changes the address without adding a step for the Back button.
export function amend(changes) {
  history.replaceState(history.state, "", toHere(changes));
  redraw();
}
