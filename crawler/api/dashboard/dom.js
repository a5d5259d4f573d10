// Crawled text reaches the page only as text nodes. Nothing here parses HTML.

export const $ = (id) => document.getElementById(id);
export const number = (value) => value.toLocaleString("en");
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const words = (name) => name.replaceAll("_", " ");
export const muted = (text) => element("p", { className: "muted" }, text);

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  for (const child of children) made.append(child);
  return made;
}

export function setText(id, text) {
  if ($(id).textContent !== text) $(id).textContent = text;
}

export function notice(id, text) {
  setText(id, text ?? "");
  $(id).hidden = !text;
}

// Changes only what differs, so that a refresh keeps the focus, the selection and a click under way.
export function patch(parent, children) {
  children.forEach((child, place) => {
    const old = parent.childNodes[place];
    if (!old) parent.append(child);
    else if (!old.cloneNode().isEqualNode(child.cloneNode())) old.replaceWith(child);
    else if (!old.isEqualNode(child)) patch(old, [...child.childNodes]);
  });
  while (parent.childNodes.length > children.length) parent.lastChild.remove();
}

export function press(group, value) {
  for (const button of $(group).querySelectorAll("button")) button.ariaPressed = button.value === value;
}

export function onChoice(group, choose) {
  $(group).addEventListener("click", ({ target }) => {
    const button = target.closest("button");
    if (button) choose(button.value);
  });
}

// A line of a list. With a value it can be chosen.
export function row(value, first, second, ...after) {
  const lines = element("span", {}, element("span", {}, first), element("small", {}, second));
  return element(value ? "button" : "div", { className: "row", value }, lines, ...after);
}

export function table(headings, rows) {
  const cell = (tag) => (value, column) => {
    const className = typeof rows[0][column] === "number" ? "number" : "";
    return element(tag, { className }, typeof value === "number" ? number(value) : value);
  };
  const lines = rows.map((values) => element("tr", {}, ...values.map(cell("td"))));
  return element("table", {}, element("tr", {}, ...headings.map(cell("th"))), ...lines);
}
