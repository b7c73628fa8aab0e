// Builds elements. Children become text nodes, so users' text can never become markup.

const SVG = "http://www.w3.org/2000/svg";

const isShown = (value) => value !== null && value !== undefined && value !== false;

function build(create, selector, attributes, children) {
  const [tag, ...classes] = selector.split(".");
  const element = create(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (!isShown(value)) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    // The content security policy forbids the style attribute, but not the style object.
    else if (name === "style") setStyle(element, value);
    else element.setAttribute(name, value === true ? "" : value);
  }
  if (classes.length) element.classList.add(...classes);
  return fill(element, children);
}

/** `el("p.hint", {title}, "text", child)`. Null and false, as attributes or children, are left out. */
export function el(selector, attributes = {}, ...children) {
  return build((tag) => document.createElement(tag), selector, attributes, children);
}

export function svg(selector, attributes = {}, ...children) {
  return build((tag) => document.createElementNS(SVG, tag), selector, attributes, children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(isShown));
  return element;
}

export function setStyle(element, properties) {
  for (const [name, value] of Object.entries(properties)) element.style.setProperty(name, value);
}

/** Calls `draw(width)` once the element is laid out, and whenever its width changes. */
export function onWidth(element, draw) {
  let drawnAt = 0;
  new ResizeObserver(() => {
    const width = element.clientWidth;
    if (!width || width === drawnAt) return;
    drawnAt = width;
    // Drawing changes the height, which an observer may not do within its own callback.
    requestAnimationFrame(() => draw(width));
  }).observe(element);
}

export function download(blob, name) {
  const href = URL.createObjectURL(blob);
  el("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
