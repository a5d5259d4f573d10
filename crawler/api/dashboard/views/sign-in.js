// Asks for the key of a server that has keys.

import { key } from "../lib/api.js";
import { el, setTitle } from "../lib/dom.js";
import { redraw } from "../lib/redraw.js";

export function signInScreen(wasRefused) {
  const input = el("input", { id: "key", type: "password", required: true, pattern: "\\s*[!-~]+\\s*", autocomplete: "off" });
  const problem = el("p.problem", { role: "alert" }, "That key is unknown or revoked.");
  function onsubmit(event) {
    event.preventDefault();
    key.set(input.value.trim());
    redraw();
  }
  const root = el(
    "form.card.sign-in", { onsubmit, oninput: () => problem.remove() },
    el("h1", "This server needs a key"),
    el("p.muted", "Ask whoever runs it for one. It is kept until you close this tab."),
    el("div.field", el("label", { for: "key" }, "API key"), input, wasRefused && problem),
    el("button.primary", "Continue"),
  );
  function update() {
    setTitle("Key");
    input.focus();
  }
  return { root, update };
}
