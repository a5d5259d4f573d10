// Shows the screen that the address names, and keeps it up to date.
//
// A screen is `{ root, update }`. `update({ route, server })` reads what it needs from the API, draws into
// `root`, and returns true while what it shows is still changing.

import { currentRoute } from "./lib/address.js";
import { abandonReads, get, key } from "./lib/api.js";
import { ignoreRepeatedPresses } from "./lib/once.js";
import { arrive, leave } from "./lib/position.js";
import { onRedraw } from "./lib/redraw.js";
import { showServer, showTrouble } from "./parts/server.js";
import { crawlScreen } from "./views/crawl.js";
import { homeScreen } from "./views/home.js";
import { newCrawlScreen } from "./views/new-crawl.js";
import { signInScreen } from "./views/sign-in.js";

const BUSY_MS = 1000;
const CALM_MS = 5000;
const main = document.querySelector("main");
let shown = {}; // the name of the screen, and the screen
let timer;

function screenFor(route) {
  if (route.crawlId) return [`crawl ${route.crawlId}`, () => crawlScreen(route.crawlId)];
  if (route.view === "new") return [`new ${route.params}`, newCrawlScreen];
  return ["home", homeScreen];
}

function show(name, make) {
  if (shown.name !== name) {
    shown = { name, screen: make() };
    main.replaceChildren(shown.screen.root);
  }
  return shown.screen;
}

async function draw() {
  const route = currentRoute();
  const server = await get("/overview");
  showServer(server);
  const isChanging = await show(...screenFor(route)).update({ route, server });
  showTrouble(null);
  return isChanging;
}

function askForKey() {
  const wasRefused = Boolean(key.get());
  key.forget();
  showServer(null);
  showTrouble(null);
  shown = {};
  show("sign in", () => signInScreen(wasRefused)).update();
}

async function look() {
  clearTimeout(timer);
  abandonReads();
  const began = performance.now();
  let isChanging = true;
  try {
    isChanging = await draw();
    arrive();
  } catch (error) {
    if (error.name === "AbortError") return; // a later look has begun
    if (error.status === 401) return askForKey();
    if (error.status === undefined) throw error;
    showTrouble(error);
  }
  // A look at a large crawl takes longer, so it is repeated less often.
  const rest = Math.min(3 * (performance.now() - began), CALM_MS);
  if (!document.hidden) timer = setTimeout(look, isChanging ? Math.max(BUSY_MS, rest) : CALM_MS);
}

addEventListener("hashchange", ({ oldURL }) => {
  leave(oldURL);
  look();
});
document.addEventListener("visibilitychange", () => {
  if (!document.hidden && shown.name !== "sign in") look();
});
onRedraw(look);
ignoreRepeatedPresses();
look();
