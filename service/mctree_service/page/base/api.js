// Calls to the public API.

import { askForKey, currentKey } from "./key.js";

class ApiError extends Error {
  /** `status` is 0 when the service did not answer. */
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

export function apiUrl(route) {
  return new URL(`api/v1${route}`, document.baseURI).href;
}

async function send(method, route, { body, accept = "*/*", headers: extra, keepalive }, key) {
  const headers = { Accept: accept, ...extra };
  if (key) headers.Authorization = `Bearer ${key}`;
  const isJson = body !== undefined && !(body instanceof FormData);
  if (isJson) headers["Content-Type"] = "application/json";
  try {
    return await fetch(apiUrl(route), {
      method,
      headers,
      keepalive,
      body: isJson ? JSON.stringify(body) : body,
    });
  } catch {
    const hint = body instanceof FormData ? ", or the file has changed since you chose it" : "";
    throw new ApiError(0, `The service did not answer. It may have stopped${hint}.`);
  }
}

/** Resolves to a successful response, asking for a key on the way if the service wants one. */
export async function request(method, route, content = {}) {
  for (;;) {
    const key = currentKey();
    const response = await send(method, route, content, key);
    if (response.ok) return response;
    const { status } = response;
    const problem = await response.json().catch(() => ({}));
    // A key that may not even read the vocabulary can do nothing here.
    const keyRefused = status === 401 || (status === 403 && key && route === "/vocabulary");
    if (keyRefused && (key !== currentKey() || (await askForKey(status)))) continue;
    if (keyRefused) throw new ApiError(401, "This service needs a key.");
    throw new ApiError(status, problem.detail ?? `The service answered with status ${status}.`);
  }
}

/** A long code would lose its last digits as a number. The API takes it back as text too. */
function keepDigits(_name, value, { source = "" } = {}) {
  return !Number.isSafeInteger(value) && /^-?\d+$/.test(source) ? source : value;
}

export const parseJson = (text) => JSON.parse(text, keepDigits);

const json = (method) => async (route, body, headers) =>
  parseJson(await (await request(method, route, { body, headers })).text());

export const get = json("GET");
export const post = json("POST");
export const put = json("PUT");
export const patch = json("PATCH");

/** It is sent even if the tab closes. */
export const remove = (route) => request("DELETE", route, { keepalive: true });

export function download(blob, name) {
  const href = URL.createObjectURL(blob);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
