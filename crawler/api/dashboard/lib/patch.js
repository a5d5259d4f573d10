// Changes a part of the page into its new form, touching only what differs. So the focus, a selection,
// typed text and a click under way all outlive an update.

import { isShown } from "./dom.js";
import { focusHeading } from "./position.js";

const HANDLERS = ["onclick", "onsubmit", "oninput"];
const USERS_OWN = new Set(["open"]); // attributes that only the user changes

export function patch(parent, ...children) {
  const focused = document.activeElement;
  const nodes = children.flat(Infinity).filter(isShown).map((child) => (child instanceof Node ? child : new Text(child)));
  patchChildren(parent, nodes);
  if (focused && !focused.isConnected) focusHeading();
}

// An element with a `data-key` turns only into one with the same key: Cancel never becomes Remove.
const identity = (node) => `${node.nodeName} ${node.dataset?.key ?? ""}`;

function patchChildren(parent, nodes) {
  const unused = Map.groupBy(parent.childNodes, identity);
  const matches = nodes.map((node) => unused.get(identity(node))?.shift());
  for (const group of unused.values()) group.forEach((old) => old.remove());
  let next = parent.firstChild;
  nodes.forEach((node, place) => {
    const old = matches[place];
    if (old) patchNode(old, node);
    if (old && old === next) next = next.nextSibling;
    else parent.insertBefore(old ?? node, next);
  });
}

function patchNode(old, node) {
  if (old instanceof Text) {
    if (old.data !== node.data) old.data = node.data;
    return;
  }
  for (const name of old.getAttributeNames()) {
    if (!node.hasAttribute(name) && !USERS_OWN.has(name)) old.removeAttribute(name);
  }
  for (const { name, value } of node.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  for (const handler of HANDLERS) old[handler] = node[handler];
  patchChildren(old, [...node.childNodes]);
}
