// The scroll position and the focus: at the top of a new view, and where they were after Back.

const left = new Map(); // by address
let pending = null; // where to go once the new view is drawn

history.scrollRestoration = "manual";
history.replaceState("visited", "");

export function focusHeading() {
  [...document.querySelectorAll("main [data-heading]")].at(-1)?.focus({ preventScroll: true });
}

export function leave(address) {
  left.set(address, { top: scrollY, href: document.activeElement.getAttribute("href") });
  pending = (history.state === "visited" && left.get(location.href)) || { top: 0 };
  history.replaceState("visited", "");
}

// A view calls this as soon as its main part is drawn. Only the first call does anything, and returns true.
export function arrive() {
  if (!pending) return false;
  const { top, href } = pending;
  pending = null;
  const link = href && document.querySelector(`main a[href="${CSS.escape(href)}"]`);
  if (link) link.focus({ preventScroll: true });
  else if (!document.activeElement.closest("main")) focusHeading();
  scrollTo(0, top);
  return true;
}
