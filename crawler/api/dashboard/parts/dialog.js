// A question in front of the page. When it closes, the browser gives the focus back.

import { el } from "../lib/dom.js";
import { oneAtATime } from "../lib/once.js";
import { patch } from "../lib/patch.js";
import { refusalNotice } from "./basics.js";

// `build({ act, close })` gives its content. `act(task)` makes a click handler that closes it if the task succeeds.
export function openDialog(title, build) {
  const problem = el("div");
  const dialog = el("dialog", { "aria-labelledby": "dialog-title" }, el("h2", { id: "dialog-title" }, title));
  const once = oneAtATime(dialog);
  const close = () => dialog.close();
  const act = (task) => () => once(() => task().then(close, (error) => patch(problem, refusalNotice(error))));
  dialog.append(...build({ act, close }), problem);
  dialog.addEventListener("close", () => dialog.remove());
  addEventListener("hashchange", close, { once: true });
  document.body.append(dialog);
  dialog.showModal();
}
