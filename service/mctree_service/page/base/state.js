// Where state lives. What a view shows is in the address, `#/path?query`. What the user has typed
// is in the tab's storage. Each change draws the page again from these two.

import { useLayoutEffect, useState } from "./libraries.js";

const changes = new EventTarget();
const kept = new Map();

const announce = () => changes.dispatchEvent(new Event("change"));

addEventListener("hashchange", announce);

/** For the root component. */
export function useRedrawOnChange() {
  const [, setTurn] = useState(0);
  useLayoutEffect(() => changes.addEventListener("change", () => setTurn((turn) => turn + 1)), []);
}

/** A template tag that escapes each value as one segment of a path. */
export function path(parts, ...values) {
  return String.raw({ raw: parts }, ...values.map(encodeURIComponent));
}

/** Lists repeat their key, as in the API. Empty values are left out. */
export function withQuery(base, values) {
  const pairs = Object.entries(values)
    .flatMap(([name, value]) => [value].flat().map((item) => [name, item]))
    .filter(([, value]) => value !== null && value !== undefined && value !== "");
  return pairs.length ? `${base}?${new URLSearchParams(pairs)}` : base;
}

export const currentPath = () => location.hash.slice(1).split("?")[0];

const currentQuery = () => new URLSearchParams(location.hash.slice(1 + currentPath().length));

export const asked = (name) => currentQuery().get(name);

export const askedAll = (name) => currentQuery().getAll(name);

/** The address's value if it is among `choices`, else the first of them. */
export const askedAmong = (name, choices) =>
  choices.includes(asked(name)) ? asked(name) : choices[0];

/** Changes the address's query, without a new step in the browser's history. */
export function remember(values) {
  const others = Object.fromEntries([...currentQuery().keys()].map((n) => [n, askedAll(n)]));
  history.replaceState(null, "", withQuery(`#${currentPath()}`, { ...others, ...values }));
  announce();
}

/** Adds `item` to a list in the address, or takes it out. */
export function rememberAmong(name, item, isAmong) {
  const others = askedAll(name).filter((other) => other !== item);
  remember({ [name]: isAmong ? [...others, item] : others });
}

export function go(address) {
  location.hash = address;
}

/** A value that lasts until the tab closes, and a function that changes some of its fields. */
export function tabState(key, initial = {}) {
  const name = `mctree:${key}`;
  if (!kept.has(name)) kept.set(name, JSON.parse(sessionStorage.getItem(name)));
  const current = () => ({ ...initial, ...kept.get(name) });

  function change(fields) {
    kept.set(name, { ...kept.get(name), ...fields });
    announce();
    try {
      sessionStorage.setItem(name, JSON.stringify(kept.get(name)));
    } catch {
      // The storage is full. The value lasts until a reload, which must not bring an older one.
      sessionStorage.removeItem(name);
    }
  }

  return [current(), change];
}

/** Looks up a user's name, which may be one that every object inherits, such as "constructor". */
export const named = (record, name) => (Object.hasOwn(record, name) ? record[name] : undefined);
