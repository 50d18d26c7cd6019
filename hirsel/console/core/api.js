// Calls to the server. Paths are relative, so that the console also works below a proxy's prefix.

import { session } from "./session.js";

const PAGE_SIZE = 50;
const MOST_SEARCH_STEPS = 20;

/** `status` is 0 if the server was not reached. `problems` are `{field, message, line}`. */
class ApiError extends Error {
  constructor(status, message, problems = [], remedy = null) {
    super(message);
    Object.assign(this, { status, problems, remedy });
  }
}

export function unreachable() {
  return new ApiError(0, "The server cannot be reached. It may have stopped, or the network may be down.");
}

/** A template tag that escapes each value as one segment: path`jobs/${id}/seeds`. */
export function path(texts, ...values) {
  return String.raw(texts, ...values.map(encodeURIComponent));
}

export async function get(place, query, signal) {
  return (await request("GET", place, { query, signal })).json();
}

/** `version` is for the `If-Match` of a save. */
export async function getVersioned(place, query, signal) {
  const response = await request("GET", place, { query, signal });
  return { record: await response.json(), version: response.headers.get("ETag") };
}

export async function send(method, place, body, options) {
  return (await request(method, place, { ...options, body })).json();
}

/** Makes a call, and returns the sentence that the server gives to show. */
export async function act(...call) {
  return (await send(...call)).detail;
}

/** A `load` for tables. A search may answer with an empty page that has a next one, which is then followed. */
export function pagesOf(place, queryOf = () => ({})) {
  return async (after, signal) => {
    const query = { limit: PAGE_SIZE, ...queryOf() };
    let page = await get(place, { ...query, after }, signal);
    for (let step = 0; !page.items.length && page.next && step < MOST_SEARCH_STEPS; step++) {
      page = await get(place, { ...query, after: page.next }, signal);
    }
    return page;
  };
}

/** The first page of a list, for filling a menu. */
export async function firstOf(place, signal) {
  return (await get(place, { limit: 1000 }, signal)).items;
}

export async function blobAt(place, signal) {
  return (await request("GET", place.replace(/^\/api\//, ""), { signal })).blob();
}

export function address(place, query = {}) {
  const url = new URL(`api/${place}`, document.baseURI);
  for (const [name, value] of Object.entries(query)) {
    for (const each of [value].flat()) if (each != null && each !== "") url.searchParams.append(name, each);
  }
  return url;
}

export async function request(method, place, { query, body, signal, headers: own }) {
  const token = session.token;
  const isFile = body instanceof Blob;
  const headers = {
    ...own,
    ...(token && { Authorization: `Bearer ${token}` }),
    ...(body && { "Content-Type": isFile ? "application/octet-stream" : "application/json" }),
  };
  let response;
  try {
    const content = isFile ? body : body && JSON.stringify(body);
    const options = { method, headers, signal, body: content, credentials: "omit" };
    response = await fetch(address(place, query), options);
  } catch (error) {
    if (signal?.aborted) throw error;
    throw unreachable();
  }
  if (response.ok) return response;
  if (response.status === 401 && session.me && session.token === token) session.lapse();
  // The server's own sentence is for programs.
  if (response.headers.has("WWW-Authenticate")) throw new ApiError(401, "You were signed out. Try again.");
  const { detail, errors, remark } = await response.json().catch(() => ({}));
  throw new ApiError(
    response.status,
    remark?.text ?? detail ?? `The server had a fault (status ${response.status}). Its log says more.`,
    errors,
    remark?.remedy,
  );
}
