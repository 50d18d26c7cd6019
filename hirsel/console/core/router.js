// Addresses look like `#/jobs/ID?tab=seeds`, so the server has only one page to serve.

export function currentRoute() {
  const [, place, search = ""] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/s);
  return { parts: place.split("/").filter(Boolean).map(decoded), query: new URLSearchParams(search) };
}

export function hrefOf(parts, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value != null && value !== "");
  const search = String(new URLSearchParams(given));
  return `#/${parts.map(encodeURIComponent).join("/")}${search && `?${search}`}`;
}

/** Shows the page afresh, even if it is the one that is showing. */
export function go(parts, query) {
  const href = hrefOf(parts, query);
  if (href !== location.hash) history.pushState(null, "", href);
  dispatchEvent(new Event("redraw"));
}

/** Keeps filters in the address, for Back and for bookmarks, without leaving the page. */
export function remember(values) {
  const { parts, query } = currentRoute();
  history.replaceState(null, "", hrefOf(parts, { ...Object.fromEntries(query), ...values }));
}

function decoded(part) {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}
