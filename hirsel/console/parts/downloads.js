// Downloads. A browser does not tell a page that one has failed, so each begins only once the file is ready.

import { address, get, request } from "../core/api.js";
import { h } from "../core/dom.js";

const KEPT_FOR = 60_000;

/** For a file that fits in memory, such as a report. */
export async function download(place, query) {
  const response = await request("GET", place, { query });
  const [, name] = response.headers.get("Content-Disposition").match(/filename="(.*)"/);
  const href = URL.createObjectURL(await response.blob());
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEPT_FOR);
}

/** The browser streams the file to disk. A link cannot send the token, so it carries a ticket for one use. */
export async function downloadExport(place, query) {
  const { key, size } = await (await request("GET", place, { query })).json();
  const { ticket } = await get("ticket", { path: "/api/prepared-export" });
  h("a", { href: address("prepared-export", { key, ticket }), download: "" }).click();
  return size;
}
