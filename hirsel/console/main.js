// Signs in, and then shows the page that the address names.

import { get } from "./core/api.js";
import { fill, h } from "./core/dom.js";
import { connect, connection, disconnect } from "./core/live.js";
import { currentRoute } from "./core/router.js";
import { session } from "./core/session.js";
import { signInPage } from "./pages/sign-in.js";
import { closeDialogs } from "./parts/dialog.js";
import { empty, failed, loaded } from "./parts/states.js";
import { pageFor } from "./routes.js";
import { shell } from "./shell.js";

const app = document.getElementById("app");
let [frame, visit, screen] = [null, null, null];

async function start() {
  if (!session.token) return askForToken();
  try {
    session.me = await get("me");
  } catch (error) {
    if (error.status === 401) return session.end("Your token is no longer accepted. Sign in with another.");
    return fill(app, h("main", failed(error, start)));
  }
  enter();
}

function askForToken(reason) {
  leave();
  disconnect();
  frame = null;
  document.title = "Sign in · Hirsel";
  fill(app, signInPage(reason, enter)).querySelector("input").focus();
}

function enter() {
  frame = shell();
  fill(app, frame.element);
  connect();
  draw({ takeFocus: false });
}

function leave() {
  visit?.abort();
  closeDialogs();
}

/**
 * A page is a function of `{name, query, signal}` that gives its elements. One that sets `onQuery` is kept
 * when only the query changes, for as long as that returns true.
 */
function draw({ takeFocus = true, mayStay = false } = {}) {
  if (!frame) return;
  const { parts, query } = currentRoute();
  if (mayStay && screen.place === parts.join("/") && screen.onQuery?.(query)) return closeDialogs();
  leave();
  visit = new AbortController();
  const shown = (screen = {
    place: parts.join("/"),
    name: parts[0] === "new" ? null : parts[1],
    query,
    signal: visit.signal,
  });
  const { section, load } = pageFor(parts);
  frame.markCurrent(section);
  fill(
    frame.main,
    loaded(visit.signal, async () => (load ? (await load()).default(shown) : noSuchPage())),
  );
  if (!takeFocus) return;
  frame.main.focus({ preventScroll: true });
  scrollTo(0, 0);
}

function noSuchPage() {
  document.title = "Not found · Hirsel";
  return empty("There is no such page", null, h("a.button", { href: "#/jobs" }, "See the jobs"));
}

addEventListener("hashchange", () => draw({ mayStay: true }));
addEventListener("redraw", () => draw());
addEventListener("signed-out", ({ detail }) => askForToken(detail));
connection.addEventListener("lost", () => frame?.showLost(true));
connection.addEventListener("restored", () => {
  frame?.showLost(false);
  for (const retry of document.querySelectorAll(".state.failed button")) retry.click();
});
start();
