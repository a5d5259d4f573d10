// What is said of the server on every screen: its state in the footer, and trouble at the top.

import { key } from "../lib/api.js";
import { el } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { patch } from "../lib/patch.js";
import { inOurWords } from "../words/labels.js";

function signOut() {
  key.forget();
  location.replace("/");
}

export function showServer(server) {
  const footer = document.getElementById("server");
  if (!server) return patch(footer);
  const credits = server.credits === null ? "Unlimited credits" : `${counted(server.credits, "credit")} left`;
  patch(
    footer,
    el("span", `${counted(server.workers.length, "worker")} running`),
    !server.sinks && el("span.warn", "Nothing is saving results"),
    server.key && [el("span", credits), el("button.plain", { onclick: signOut }, "Forget my key")],
  );
}

export function showTrouble(error) {
  const text = error && `${inOurWords(error.message)} What you see may be out of date. Trying again…`;
  patch(document.getElementById("trouble"), text && el("p", text));
}
