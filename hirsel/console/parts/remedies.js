// The console's words, links and buttons for the remedies that the server names in `shared/base/remedies.py`.

import { act, path } from "../core/api.js";
import { h } from "../core/dom.js";
import { sentence } from "../core/format.js";
import { hrefOf } from "../core/router.js";
import { session } from "../core/session.js";
import { changeButton } from "./buttons.js";

const page = (text, name) => () => h("a", { href: hrefOf([name]) }, text);
const ofJob = (text, query) => (remedy) =>
  remedy.job && h("a", { href: hrefOf(["jobs", remedy.job], query) }, text);
const forCurators = (offer) => (remedy) => session.has("curator") && offer(remedy);
const tab = (text, name) => ofJob(text, { tab: name });
const settings = (text) => forCurators(ofJob(text, { settings: 1 }));
const post = (text, rest, bodyOf = () => ({})) =>
  forCurators((remedy) =>
    changeButton(text, () => act("POST", path`jobs/${remedy.job}/` + rest, bodyOf(remedy)), {
      style: "small",
    }),
  );
const reopen = (text) => post(text, "traps/reopen", ({ subject }) => ({ family: subject }));
const onServer = (words) => (remedy) =>
  session.has("operator") ? words(remedy) : "Ask an operator, who can put this right on the server.";

/** Null where the button is beside the message already, or the field that it is about. */
export const REMEDIES = {
  retry: forCurators(() => "Retry when the site has them again."),
  retry_with_room: forCurators(() => "Retry once the server's disk has room."),
  check_disk: forCurators(() => "Have the server's disk checked, and then retry."),
  raise_limit: null,
  raise_file_size: settings("Allow larger files"),
  raise_render_time: settings("Give the browser more time"),
  add_seeds: forCurators(() => "Add the rest as seeds, if they have addresses of their own."),
  requeue: page("See the parked messages", "parked"),
  mend_spider: page("See the parked messages", "parked"),
  use_browser: settings("Use a browser"),
  patch: tab("Check replay, and patch the gaps", "quality"),
  use_behaviour: () => "If it only reads, a developer can write a script that presses it.",
  give_login: forCurators(page("Add a login", "logins")),
  pass_wall: forCurators(page("If that page asks for one, add a login", "logins")),
  mend_login: forCurators(page("Check the login", "logins")),
  widen_scope: settings("Capture the whole site"),
  drop_block: tab("See the blocks", "queue"),
  simplify_pattern: settings("Write it more simply"),
  ignore_robots: settings("Ignore robots.txt, if you may"),
  compare_with_live: () => "If the live site shows them, crawl it again.",
  see_views: tab("See which", "traps"),
  see_traps: tab("See the traps", "traps"),
  allow_address: forCurators(
    () => "An operator can allow a private address. A certificate is trusted under Logins.",
  ),

  list_jobs: page("See the jobs", "jobs"),
  list_seeds: tab("See its seeds", "seeds"),
  list_blocks: page("See the blocked sites", "blocks"),
  list_traps: tab("See its traps", "traps"),
  list_limits: page("See the rate limits", "rate-limits"),
  list_packages: page("See the packages", "packages"),
  list_tokens: page("See the tokens", "tokens"),
  ask_why: tab("Look it up among the captures", "captures"),
  cancel_first: post("Cancel the run", "cancel"),
  preserve_first: page("See the packages", "packages"),
  start_preserving: page("See whether it is running", "pipeline"),
  retry_seed: tab("Retry a failed one under Seeds", "seeds"),
  retry_login: post("Try the login again", "retry"),
  reopen_trap: reopen("Reopen the branch"),
  reopen_views: reopen("Capture those too"),
  leave_group: page("Change the group", "rate-limits"),
  give_total: () => "Give the new total.",
  give_reason: null,
  name_block: () => "Give a site, the start of an address, some text or a pattern.",
  withhold: () => "Crawl it again, or have that capture withheld.",
  change_job: settings("See the job's settings"),
  read_log: tab("See the failures", "captures"),

  accept_losses: () => !session.has("operator") && "If it is lost for good, an operator can go on without it.",
  start_store_afresh: onServer(() => "The store is named by the server's setting HIRSEL_STORE."),
  allow_private: onServer(({ subject }) => `The server's setting HIRSEL_API_ALLOW_PRIVATE can allow ${subject}.`),
  install_pywb: onServer(() => "The manual says how to install it."),
  serve_records: page("See the machines", "machines"),
  renew_hdfs_token: onServer(() => "The server needs a new token for HDFS."),
  set_setting: onServer(({ subject }) => `On the server, set ${subject}.`),
  check_setting: onServer(({ subject }) => `On the server, check ${subject}.`),
};

/** A remark's text and its remedy. `job` is used if the remedy names none. */
export function remark({ text, remedy }, job) {
  const offer = remedy && REMEDIES[remedy.action]?.({ ...remedy, job: remedy.job || job });
  if (!offer) return sentence(text);
  return [sentence(text), /[.?]$|^$/.test(text) ? " " : ". ", offer];
}

/** What to show for an error, or for one of its problems. */
export function told({ message, remedy }) {
  return remark({ text: message, remedy });
}
