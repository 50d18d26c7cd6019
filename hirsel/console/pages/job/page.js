// A job's page: its heading and figures, which follow the crawl, above one of its tabs.

import { get, pagesOf, path } from "../../core/api.js";
import { fill, h, update } from "../../core/dom.js";
import { subscribe } from "../../core/live.js";
import { hrefOf } from "../../core/router.js";
import { session } from "../../core/session.js";
import { keepFresh, latestOnly } from "../../core/timing.js";
import { empty, loaded } from "../../parts/states.js";
import { capturesTab } from "./captures.js";
import { changesTab } from "./changes.js";
import { historyTab } from "./history.js";
import { hostsTab } from "./hosts.js";
import { overviewTab } from "./overview.js";
import { qualityTab } from "./quality.js";
import { queueTab } from "./queue.js";
import { seedsTab } from "./seeds.js";
import { settingsPage } from "./settings.js";
import { figuresOf, headingOf, noticesOf } from "./summary.js";
import { trapsTab } from "./traps.js";

const TABS = new Map([
  ["overview", ["Overview", overviewTab]],
  ["seeds", ["Seeds", seedsTab]],
  ["captures", ["Captures", capturesTab]],
  ["changes", ["Changes", changesTab]],
  ["queue", ["Queue", queueTab]],
  ["hosts", ["Hosts", hostsTab]],
  ["traps", ["Traps", trapsTab]],
  ["quality", ["Quality", qualityTab]],
  ["history", ["History", historyTab]],
]);
const SETTLING = 6000; // ms to keep refreshing lists after the last event, as their counts lag

function hasNews(before, now) {
  return ["launch", "state", "items", "waiting"].some((key) => before[key] !== now[key]);
}

export default async function jobPage(screen) {
  if (screen.query.has("settings")) return settingsPage(screen);
  const { name: id, signal } = screen;
  const launch = screen.query.get("launch");
  const [top, notices, figures] = [h("div"), h("div.stack.tight"), h("dl.figures")];
  const [tabs, panel] = [h("nav.tabs", { "aria-label": "This job" }), h("div")];
  const element = h("div.stack", top, notices, figures, tabs, panel);
  let lastNews = Date.now();

  // What the tabs and dialogs know of the job. Only the latest launch can be steered.
  const view = {
    job: await get(path`jobs/${id}`, { launch }, signal),
    launch,
    place: (rest) => path`jobs/${id}/` + rest,
    get: (rest, query, until) => get(view.place(rest), { launch, ...query }, until),
    pages: (rest, queryOf) => pagesOf(view.place(rest), () => ({ launch, ...queryOf?.() })),
    href: (tab, query) => hrefOf(["jobs", id], { launch, tab, ...query }),
    isChanging: (since) => ["running", "importing"].includes(view.job.state) || since < lastNews + SETTLING,
    canSteer: () => session.canChange && !launch && !view.job.imported && view.job.state !== "cancelled",
    refresh: async () => show(await get(path`jobs/${id}`, { launch }, signal)),
  };

  function show(news) {
    const before = view.job;
    view.job = { ...before, ...news };
    if (hasNews(before, view.job)) lastNews = Date.now();
    update(top, headingOf(view));
    update(notices, noticesOf(view));
    update(figures, figuresOf(view.job));
    if (
      before.launch !== view.job.launch ||
      (before.state !== view.job.state && view.job.state === "cancelled")
    ) {
      panel.firstChild.reload();
    }
  }

  const nextTabSignal = latestOnly(signal);
  function showTab(query) {
    const name = TABS.has(query.get("tab")) ? query.get("tab") : "overview";
    const link = ([each, [title]]) =>
      h("a", { href: view.href(each), "aria-current": each === name && "page" }, title);
    update(tabs, [...TABS].map(link));
    fill(
      panel,
      loaded(nextTabSignal(), (until) => TABS.get(name)[1](view, { query, signal: until })),
    );
  }

  function hear({ jobs: [status], removed }) {
    if (removed.includes(id)) return gone();
    if (!status) return;
    const hasMoved = status.state !== view.job.state || status.launch !== view.job.launch;
    show(hasMoved ? { ...status, outcomes: null } : status);
    if (hasMoved) view.refresh().catch(() => {}); // adds its verdict, and is repeated below
  }

  function gone() {
    nextTabSignal();
    fill(
      element,
      empty("This job has been deleted", null, h("a.button", { href: "#/jobs" }, "See the other jobs")),
    );
  }

  if (!launch) subscribe({ type: "job_status", job: id }, signal, hear, gone);
  // The subscription lacks the verdict and the time at work. It counts the queue in its own way, so that stays.
  const poll = async () =>
    show({ ...(await get(path`jobs/${id}`, { launch }, signal)), waiting: view.job.waiting });
  keepFresh(signal, poll, { isChanging: view.isChanging });
  screen.onQuery = (query) =>
    !query.has("settings") && query.get("launch") === launch && (showTab(query), true);
  show({});
  showTab(screen.query);
  return element;
}
