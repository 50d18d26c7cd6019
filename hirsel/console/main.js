// Signs in, and then shows the page that the address names.

import { get } from "./core/api.js";
import { fill, h } from "./core/dom.js";
import { watchHealth } from "./core/health.js";
import { connect, connection, disconnect } from "./core/live.js";
import { currentRoute } from "./core/router.js";
import { session } from "./core/session.js";
import { keyInAddress, signInFromAddress } from "./core/ways-in.js";
import { signInPage } from "./pages/sign-in.js";
import { closeDialogs } from "./parts/dialog.js";
import { heading } from "./parts/page.js";
import { empty, failed, loaded, loading, notAllowed } from "./parts/states.js";
import { bringBack, hasUnsaved, isPutAside, mayDiscard, putAside } from "./parts/unsaved.js";
import { pageFor } from "./routes.js";
import { shell } from "./shell.js";

const app = document.getElementById("app");
let [frame, visit, screen] = [null, null, null];
let wasDown = false;

async function start() {
  try {
    if (session.token) session.me = await get("me");
  } catch (error) {
    if (error.status !== 401) return fill(app, h("main", failed(error, start)));
    if (!keyInAddress()) return session.lapse();
  }
  try {
    await signInFromAddress();
  } catch (error) {
    return session.end(error.message);
  }
  if (session.me) enter();
  else askToSignIn();
}

async function askToSignIn(reason) {
  if (reason && frame && hasUnsaved()) putAside(frame.main, frame.holder);
  if (!isPutAside()) leave();
  disconnect();
  frame = null;
  document.title = "Sign in · Hirsel";
  fill(app, h("main", loading()));
  const told = isPutAside()
    ? `${reason ?? ""} What you had entered is kept while this page stays open.`
    : reason;
  try {
    const page = fill(app, signInPage(await get("sign-in"), told, enter));
    page.querySelector("input, button").focus();
  } catch (error) {
    const retry = () => askToSignIn(reason);
    fill(app, h("main", failed(error, retry)));
  }
}

function enter() {
  frame = shell();
  fill(app, frame.element);
  connect();
  if (!isPutAside()) return draw({ takeFocus: false });
  bringBack(frame.main, frame.holder);
  frame.markCurrent(pageFor(currentRoute().parts).section);
}

function follow({ oldURL }) {
  if (keyInAddress()) start();
  else if (mayDiscard()) draw({ mayStay: true });
  else history.pushState(null, "", oldURL);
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
  const { section, load, changesNeed, isOpen } = pageFor(parts);
  session.changesNeed = changesNeed;
  frame.markCurrent(section);
  const page = async () => (isOpen ? (await load()).default(shown) : closedPage());
  fill(frame.main, loaded(visit.signal, load ? page : noSuchPage));
  if (!takeFocus) return;
  frame.main.focus({ preventScroll: true });
  scrollTo(0, 0);
}

function retryFailures() {
  for (const retry of document.querySelectorAll(".state.failed button")) retry.click();
}

function closedPage() {
  return [heading("For operators"), notAllowed("operator")];
}

function noSuchPage() {
  document.title = "Not found · Hirsel";
  return empty("There is no such page", null, h("a.button", { href: "#/jobs" }, "See the jobs"));
}

addEventListener("hashchange", follow);
addEventListener("redraw", () => draw());
addEventListener("signed-out", ({ detail }) => askToSignIn(detail));
connection.addEventListener("lost", () => frame?.showLost(true));
connection.addEventListener("restored", () => {
  frame?.showLost(false);
  retryFailures();
});
watchHealth((outage) => {
  frame?.showOutage(outage);
  if (!outage && wasDown) retryFailures();
  wasDown = Boolean(outage);
});
start();
