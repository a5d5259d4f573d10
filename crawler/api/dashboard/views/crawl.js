// The screen of one crawl: its name, buttons and tabs, around one of its views.
//
// A view is `{ root, update }` as a screen is. Its `update` gets `{ crawl, params, server, control }`.

import { toCrawl } from "../lib/address.js";
import { asRefusal, get, send } from "../lib/api.js";
import { apiPath, isLive, nameOf } from "../lib/crawl.js";
import { el, heading, setTitle } from "../lib/dom.js";
import { moment } from "../lib/format.js";
import { oneAtATime } from "../lib/once.js";
import { patch } from "../lib/patch.js";
import { redraw } from "../lib/redraw.js";
import { actions } from "../parts/actions.js";
import { badge, choice, refusalNotice } from "../parts/basics.js";
import { verdictOf } from "../words/verdict.js";
import { changesView } from "./changes.js";
import { optionsView } from "./options.js";
import { overviewView } from "./overview.js";
import { pagesView } from "./pages.js";
import { searchView } from "./search.js";
import { urlView } from "./url.js";

const VIEWS = new Map([
  ["overview", { tab: "Overview", make: overviewView }],
  ["pages", { tab: "Pages", make: pagesView }],
  ["search", { tab: "Search", make: searchView }],
  ["changes", { tab: "Changes", make: changesView }],
  ["options", { tab: "Options", make: optionsView }],
  ["url", { make: urlView }],
]);

function header(crawl, viewName, control, problem) {
  const tabs = [...VIEWS].filter(([, { tab }]) => tab);
  const tabLink = ([name, { tab }]) => choice(tab, toCrawl(crawl, name === "overview" ? "" : name), name === viewName);
  const when = `${crawl.changes ? "Refreshed" : "Started"} ${moment(crawl.createdAt)}`;
  const facts = el("p.facts", el("span", { role: "status" }, badge(verdictOf(crawl))), when, crawl.batch && " · a list of addresses");
  return [
    el("div.title", el("div", heading("h1", nameOf(crawl)), facts), el("div.buttons", actions(crawl, control))),
    problem && refusalNotice(problem),
    el("nav.tabs", { "aria-label": "This crawl" }, tabs.map(tabLink)),
  ];
}

function trail(crawl) {
  const link = (label, view) => el("a", { href: toCrawl(crawl, view) }, label);
  return el("nav.trail", { "aria-label": "This crawl" }, link(nameOf(crawl)), link("Pages", "pages"), link("Search", "search"));
}

function missing() {
  return el(
    "div.card.missing",
    heading("h1", "This crawl is not here"),
    el("p.muted", "It was removed, or it belongs to another key, or the link is wrong."),
    el("a.button.primary", { href: "#/" }, "See your crawls"),
  );
}

export function crawlScreen(id) {
  const top = el("div.crawl-top");
  const body = el("div");
  const root = el("div", top, body);
  const once = oneAtATime(root);
  let shown = {}; // what tells the view from others, and the view
  let problem = null; // of the last request that `control` sent

  function control(method, tail, request) {
    return once(async () => {
      problem = await send(method, apiPath({ id }, tail), request).then(() => null, (error) => error);
      await redraw();
    });
  }

  async function update({ route, server }) {
    const crawl = await get(apiPath({ id })).catch(asRefusal);
    if (crawl.refusal) {
      setTitle("No such crawl");
      shown = {};
      body.replaceChildren();
      patch(top, missing());
      return false;
    }
    const name = VIEWS.has(route.view) ? route.view : "overview";
    const { tab, make } = VIEWS.get(name);
    const identity = `${name} ${tab ? "" : route.params.get("url")}`;
    if (shown.identity !== identity) {
      shown = { identity, view: make() };
      body.replaceChildren(shown.view.root);
      problem = null;
    }
    if (problem?.status === 0) problem = null; // the server answers again
    if (tab) setTitle(name !== "overview" && tab, nameOf(crawl));
    patch(top, tab ? header(crawl, name, control, problem) : trail(crawl));
    const isReading = await shown.view.update({ crawl, params: route.params, server, control });
    return isReading || isLive(crawl) || crawl.refreshing || crawl.counters.inFlight + crawl.counters.unwritten > 0;
  }

  return { root, update };
}
