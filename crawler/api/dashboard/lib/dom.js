// Makes elements. Crawled text reaches the page only as text nodes: nothing here parses HTML.

const SVG = "http://www.w3.org/2000/svg";
const SVG_TAGS = new Set(["svg", "g", "rect", "line", "title"]);

export const isShown = (child) => child !== null && child !== undefined && child !== false && child !== "";

// el("a.row", { href }, "text"). The attributes are optional. A function among them is an event handler.
export function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const made = SVG_TAGS.has(tag) ? document.createElementNS(SVG, tag) : document.createElement(tag);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  if (classes.length) made.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") made[name] = value;
    else if (value === true) made.setAttribute(name, "");
    else if (isShown(value)) made.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity).filter(isShown)) made.append(child);
  return made;
}

// A heading that takes the focus when its view opens, or when what had the focus is gone.
export const heading = (tag, ...children) => el(tag, { tabindex: "-1", "data-heading": true }, ...children);

// A link to another site, or plain text if the URL is not one of the web.
export function outsideLink(selector, href, ...children) {
  if (!/^https?:\/\//.test(href)) return el("span", ...children);
  return el(selector, { href, target: "_blank", rel: "noopener noreferrer" }, ...children);
}

export function setTitle(...parts) {
  document.title = [...parts, "Tiptoe"].filter(Boolean).join(" · ");
}
