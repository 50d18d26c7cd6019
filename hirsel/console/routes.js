// The pages, in the menu's order. Each is fetched when it is first shown.

import { unreachable } from "./core/api.js";

/** `list` is the module for `#/NAME`, `one` for `#/NAME/ID`, and `create` for `#/new/NAME`. */
export const MENU = {
  Collect: {
    jobs: { title: "Jobs", list: "jobs", one: "job/page", create: "start" },
    schedules: { title: "Schedules", list: "schedules", one: "schedule", create: "schedule" },
    packages: { title: "Packages", list: "packages", one: "package" },
  },
  Rules: {
    policies: { title: "Policies", list: "policies", one: "policy", create: "policy" },
    "rate-limits": { title: "Rate limits", list: "rate-limits" },
    blocks: { title: "Blocked sites", list: "blocks" },
    logins: { title: "Logins", list: "logins" },
    solvers: { title: "CAPTCHA solvers", list: "solvers" },
  },
  System: {
    pipeline: { title: "Pipeline", list: "pipeline" },
    parked: { title: "Parked messages", list: "parked" },
    machines: { title: "Machines", list: "machines" },
    tokens: { title: "Tokens", list: "tokens" },
    changes: { title: "History", list: "changes" },
  },
};

const SECTIONS = new Map(Object.values(MENU).flatMap(Object.entries));

export function pageFor([first = "jobs", second]) {
  const [section, kind] = first === "new" ? [second, "create"] : [first, second ? "one" : "list"];
  const module = SECTIONS.get(section)?.[kind];
  return { section, load: module && (() => import(`./pages/${module}.js`).catch(notFetched)) };
}

function notFetched(error) {
  if (!(error instanceof TypeError)) throw error;
  // A browser caches a failed import until the whole page is reloaded.
  throw Object.assign(unreachable(), { retry: () => location.reload() });
}
