// The frames that views are made of.

import { html, useLayoutEffect, useRef, useState } from "../base/libraries.js";
import { askedAll, rememberAmong } from "../base/state.js";
import { wrappable } from "./names.js";

export const Facts = ({ facts }) =>
  html`<p class="facts">${facts.filter(Boolean).map((fact) => html`<span>${fact}</span>`)}</p>`;

export function useTitle(title) {
  useLayoutEffect(() => {
    document.title = `${title} · mctree`;
  }, [title]);
}

/** A view's title, which is the tab's too. Its children are actions. */
export function Heading({ title, facts = [], children }) {
  useTitle(title);
  return html`
    <header class="spread">
      <div><h1>${wrappable(title)}</h1><${Facts} facts=${facts} /></div>
      <div class="row">${children}</div>
    </header>`;
}

export const Card = ({ title, children }) =>
  html`<section class="card stack">${title && html`<h2>${title}</h2>`}${children}</section>`;

export const Hint = ({ children }) => html`<p class="hint">${children}</p>`;

export const Badge = ({ tone = "", children }) =>
  html`<span class="badge ${tone}">${children}</span>`;

export const isUnfolded = (name) => askedAll("open").includes(name);

/** Whether it is open is in the address, under `name`. Its children exist only while it is. */
export function Folded({ name, title, children }) {
  const open = isUnfolded(name);
  const toggle = (event) => {
    event.preventDefault();
    rememberAmong("open", name, !open);
  };
  return html`
    <details open=${open}>
      <summary onClick=${toggle}>${title}</summary>
      ${open && html`<div class="stack">${children}</div>`}
    </details>`;
}

export const Scrollable = ({ label, tall, children }) => html`
  <div class="scrollable ${tall ? "tall" : ""}" role="region" aria-label=${label} tabindex="0">
    ${children}
  </div>`;

const LEAST_IN_SIGHT = 160;

/** For what a user's action shows further down, which on a phone is beyond the screen. */
export function bringIntoSight(element) {
  if (element.getBoundingClientRect().top > innerHeight - LEAST_IN_SIGHT) element.scrollIntoView();
}

/** Gives a ref to put on an element, and that element's width: 0 until it is laid out. */
export function useWidth() {
  const ref = useRef();
  const [width, setWidth] = useState(0);
  useLayoutEffect(() => {
    const element = ref.current;
    const measure = () => setWidth(element.clientWidth);
    // Drawing changes the height, which an observer may not do within its own callback.
    const observer = new ResizeObserver(() => requestAnimationFrame(measure));
    observer.observe(element);
    measure();
    return () => observer.disconnect();
  }, []);
  return [ref, width];
}
