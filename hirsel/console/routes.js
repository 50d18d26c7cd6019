// The pages, in the menu's order. Each is fetched when it is first shown.

import { unreachable } from "./core/api.js";
import { session } from "./core/session.js";

/**
 * `list` is the module for `#/NAME`, `one` for `#/NAME/ID`, and `create` for `#/new/NAME`.
 * `changes` is the role that a section's changes need, if not a curator's. `sees` says who is shown it, if not everyone.
 */
export const MENU = {
  Collect: {
    jobs: { title: "Jobs", list: "jobs", one: "job/page", create: "start" },
    search: { title: "Search", list: "search" },
    schedules: { title: "Schedules", list: "schedules", one: "schedule", create: "schedule" },
    collections: { title: "Collections", list: "collections", one: "collection" },
    packages: { title: "Packages", list: "packages", one: "package", changes: "operator" },
  },
  Rules: {
    policies: { title: "Policies", list: "policies", one: "policy", create: "policy" },
    "rate-limits": { title: "Rate limits", list: "rate-limits", changes: "operator" },
    blocks: { title: "Blocked sites", list: "blocks", changes: "operator" },
    takedowns: { title: "Takedowns", list: "takedowns", one: "takedown", create: "new-takedown" },
    logins: { title: "Logins", list: "logins" },
    solvers: { title: "CAPTCHA solvers", list: "solvers", changes: "operator" },
  },
  System: {
    pipeline: { title: "Pipeline", list: "pipeline" },
    parked: { title: "Parked messages", list: "parked", changes: "operator" },
    machines: { title: "Machines", list: "machines", changes: "operator", sees: monitors },
    people: { title: "People", list: "people", changes: "operator", sees: () => session.has("operator") },
    tokens: { title: "Tokens", list: "tokens", changes: "operator", sees: monitors },
    changes: { title: "History", list: "changes" },
  },
};

const SECTIONS = new Map(Object.values(MENU).flatMap(Object.entries));

export function pageFor([first = "jobs", second]) {
  const [section, kind] = first === "new" ? [second, "create"] : [first, second ? "one" : "list"];
  const { [kind]: module, changes = "curator", sees } = SECTIONS.get(section) ?? {};
  const load = module && (() => import(`./pages/${module}.js`).catch(notFetched));
  return { section, load, changesNeed: changes, isOpen: sees?.() ?? true };
}

/** Even a read-only token sees these, as the API lets it. */
function monitors() {
  return session.has("operator") || session.me.signed_in_by === "token";
}

function notFetched(error) {
  if (!(error instanceof TypeError)) throw error;
  // A browser caches a failed import until the whole page is reloaded.
  throw Object.assign(unreachable(), { retry: () => location.reload() });
}
