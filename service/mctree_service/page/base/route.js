// The address: `#/path?query`. The path names a view and the query holds its state.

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

export function currentPath() {
  return location.hash.slice(1).split("?")[0];
}

export function currentQuery() {
  return new URLSearchParams(location.hash.slice(1 + currentPath().length));
}

/** Records a change that the view has shown itself, without loading the view again. */
export function rememberInQuery(changes) {
  const query = currentQuery();
  const kept = Object.fromEntries([...query.keys()].map((name) => [name, query.getAll(name)]));
  history.replaceState(null, "", withQuery(`#${currentPath()}`, { ...kept, ...changes }));
}

export function reloadView() {
  dispatchEvent(new HashChangeEvent("hashchange"));
}

export function go(address) {
  if (address === location.hash) reloadView();
  else location.hash = address;
}
