// Elements are made only here, and strings become text nodes, so nothing that was crawled is ever read as markup.

const SVG = "http://www.w3.org/2000/svg";
let lastId = 0;

/** `h("a.button", {href, onclick}, "Text")`. The attributes may be left out, and empty children are dropped. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  return furnish(document.createElement(tag), classes, rest);
}

export function svg(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  return furnish(document.createElementNS(SVG, tag), classes, rest);
}

export function fill(element, ...children) {
  element.replaceChildren(...present(children));
  return element;
}

/** Like `fill`, but leaves the element alone if it would look the same, which keeps a selection or the focus. */
export function update(element, ...children) {
  const wanted = fill(element.cloneNode(), children);
  if (!wanted.isEqualNode(element)) keepingFocus(element, () => fill(element, [...wanted.childNodes]));
}

/** If the change removes the focused control, the one that takes its place gets the focus. */
export function keepingFocus(element, change) {
  const controls = () => [...element.querySelectorAll("a[href], button, input, select, summary, textarea")];
  const focused = document.activeElement;
  const place = controls().indexOf(focused);
  change();
  if (place < 0 || element.contains(document.activeElement)) return;
  const now = controls();
  const nearest = now[Math.min(place, now.length - 1)];
  const alike = [nearest, ...now].find((each) => each?.textContent === focused.textContent);
  (alike ?? nearest ?? document.querySelector("main")).focus({ preventScroll: true });
}

export function newId() {
  return `n${++lastId}`;
}

function isWebUrl(url) {
  return /^https?:\/\//i.test(url ?? "");
}

/** A link that leaves the console, or only its text if the address is not http or https. */
export function outsideLink(url, text = url, attributes = {}) {
  if (!isWebUrl(url)) return h("span", text);
  return h("a", { href: url, target: "_blank", rel: "noopener noreferrer", ...attributes }, text);
}

function furnish(element, classes, rest) {
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  if (classes.length) element.classList.add(...classes);
  return fill(element, rest);
}

function present(children) {
  return children.flat(Infinity).filter((child) => child != null && child !== false && child !== "");
}
