// Polls the API once a second, and sends it what the forms and buttons ask for.

import { call, key } from "./api.js";
import * as chart from "./chart.js";
import { $, notice, onChoice } from "./dom.js";
import * as pages from "./pages.js";
import { isLive, showCluster, showCrawl, showCrawls } from "./panels.js";

let listed = 20, opened, timer, turn = 0;

async function look(id) {
  try {
    return id ? await call(`/crawl/${encodeURIComponent(id)}`) : null;
  } catch (error) {
    if (error.status !== 404) throw error;
    history.replaceState(null, "", "/");
    return null;
  }
}

async function update(isCurrent) {
  const [overview, list] = await Promise.all([call("/overview"), call(`/crawls?limit=${listed}`)]);
  const crawl = await look(location.hash.slice(1) || list.crawls[0]?.id);
  if (!isCurrent()) return;
  $("sign-in").hidden = true;
  $("app").hidden = false;
  $("sign-out").hidden = !overview.key;
  $("start").elements.minDelaySeconds.placeholder = overview.minDelaySeconds;
  $("crawl").hidden = !crawl;
  $("nothing").hidden = Boolean(crawl);
  showCluster(overview);
  showCrawls(list, crawl?.id);
  if (!crawl) return;
  history.replaceState(null, "", `#${crawl.id}`);
  if (opened !== crawl.id) pages.open((opened = crawl.id));
  if (isLive(crawl) || crawl.status === "paused") chart.sample(crawl);
  chart.draw(crawl.id);
  showCrawl(crawl);
  await pages.refresh(crawl.counters);
}

function askForKey() {
  $("key-error").hidden = !key.get();
  key.forget();
  $("app").hidden = $("sign-out").hidden = true;
  $("cluster").textContent = "";
  $("sign-in").hidden = false;
  $("sign-in").elements.key.focus();
}

async function poll() {
  clearTimeout(timer);
  const own = ++turn, isCurrent = () => own === turn;
  const error = await update(isCurrent).catch((error) => error);
  if (!isCurrent()) return;
  notice("offline", error?.status === 401 ? "" : error?.message);
  if (error?.status === 401) askForKey();
  else timer = setTimeout(poll, document.hidden ? 5000 : 1000);
}

function crawlRequest(form) {
  const request = { formats: ["markdown"] };
  for (const { name, type, value, checked } of form.elements) {
    if (type === "checkbox") request[name] = checked;
    else if (!name || !value.trim()) continue;
    else if (type === "number") request[name] = Number(value);
    else request[name] = name.endsWith("Paths") ? value.trim().split(/\s+/) : value;
  }
  return request;
}

$("start").addEventListener("submit", async (event) => {
  event.preventDefault();
  const button = $("start").querySelector("button");
  button.disabled = true;
  try {
    location.hash = (await call("/crawl", "POST", crawlRequest($("start")))).id;
    notice("start-error", "");
  } catch (error) {
    notice("start-error", error.message);
  }
  button.disabled = false;
});

for (const [id, path, method] of [["pause", "/pause", "POST"], ["resume", "/resume", "POST"], ["cancel", "", "DELETE"]]) {
  $(id).addEventListener("click", () =>
    call(`/crawl/${opened}${path}`, method).then(poll, (error) => notice("offline", error.message)));
}

$("sign-in").addEventListener("submit", (event) => {
  event.preventDefault();
  key.set($("sign-in").elements.key.value.trim());
  $("sign-in").reset();
  poll();
});
$("sign-out").addEventListener("click", () => {
  key.forget();
  location.replace("/");
});
$("older").addEventListener("click", () => {
  listed = Math.min(listed + 20, 1000);
  poll();
});
onChoice("crawls", (id) => (location.hash = id));
addEventListener("hashchange", poll);
poll();
