// The settings of a crawl, for starting one and for scheduling one.

import { h } from "../core/dom.js";
import { splitList } from "../core/format.js";
import { areaField, checkField, choiceField, selectField, showByChoice, side, textField } from "./fields.js";
import { card, folded } from "./page.js";
import { seedsInput, uploadOf } from "./seeds-input.js";

const SCOPES = [
  ["page", "Just this page", "With its pictures, styles and other parts."],
  ["plus1", "This page and those it links to", "One link further, on any site."],
  ["prefix", "This section", "Every address that starts like the seed's."],
  ["host", "The whole site", "With and without www."],
  ["subdomains", "The site and its subdomains", "Such as news.example.org, for example.org."],
];
const RENDERING = [
  ["", "Where a page needs it"],
  ["seeds", "For the seeds only"],
  ["always", "For every page (slow)"],
  ["never", "Never (fastest)"],
];

/**
 * `saved` is a job that is being edited. The result's `read(values)` keeps those of its settings that are not shown.
 * `onlySettings` leaves out what names the job, and uploads.
 */
export function jobFields(policies, saved = {}, { onlySettings = false } = {}) {
  const scope = scopeOf(saved);
  const isNamed = typeof saved.policy === "string";
  const own = (!isNamed && saved.policy) || {};
  const seeds = seedsInput([...listedSeeds(saved).keys()].join("\n"), saved.upload?.name, {
    skipsBad: saved.skip_bad,
    onlyPasted: onlySettings,
  });

  const names = new Set([...policies.map(({ name }) => name), ...(isNamed ? [saved.policy] : [])]);
  const policy = selectField(
    "policy_name",
    "Policy",
    [["", "None"], ...[...names].map((name) => [name, name])],
    {
      value: isNamed ? saved.policy : "",
      hint: "A saved set of limits and rules. If it has rules for links, they decide how far the crawl goes.",
    },
  );
  const seedLimits = h(
    "div.stack",
    limitFields("policy.limits", own.limits),
    checkField("policy.authentication.enabled", "Sign in to sites that have a saved login", {
      value: own.authentication?.enabled,
    }),
  );
  showByChoice(policy, { "": seedLimits });

  const elements = [
    (!onlySettings || saved.seeds) && card("What to capture", seeds, !onlySettings && labelFields(saved)),
    card(
      "How far to go",
      choiceField("scope.covers", "From each seed, capture", SCOPES, { value: scope.covers ?? "prefix" }),
      areaField("scope.blocks", "Leave out addresses that contain", {
        value: blocksOf(scope)
          .filter(isSubstring)
          .map((rule) => rule.substring)
          .join("\n"),
        rows: 2,
        placeholder: "/calendar/",
        hint: "One piece of text a line.",
      }),
    ),
    card("Limits for each seed", seedLimits, policy),
    folded("More settings", moreFields(saved, scope), !saved.id && !onlySettings && idField()),
  ];
  return { elements, read: (values) => read(values, saved) };
}

function labelFields({ name, tags, collection, collections = collection }) {
  return side(
    textField("name", "Name", { value: name, placeholder: "Town council sites" }),
    textField("tags", "Tags", { value: [tags ?? []].flat().join(", "), placeholder: "local, elections" }),
    textField("collections", "Collections", {
      value: [collections ?? []].flat().join("; "),
      hint: "Titles, with semicolons between them. A new title makes a private collection.",
    }),
  );
}

function idField() {
  return textField("id", "Job ID", {
    hint: "For programs and file names. If blank, it is made from the seeds.",
  });
}

export function limitFields(path, limits) {
  const field = (key, label, hint) =>
    textField(`${path}.${key}`, label, { value: limits?.[key], placeholder: "No limit", hint });
  return side(
    field("max_items", "Most URLs", "Such as 5000"),
    field("max_bytes", "Most data", "Such as 2 GB"),
    field("max_duration", "Longest time", "Such as 3 hours"),
  );
}

function moreFields(saved, scope) {
  return [
    side(
      textField("delay", "Rest between requests", {
        value: saved.delay,
        placeholder: "0.5 s",
        hint: "To each site.",
      }),
      textField("scope.max_hops", "Most links from a seed", {
        value: scope.max_hops,
        placeholder: "No limit",
      }),
      selectField("render", "Use a browser", RENDERING, { value: saved.render }),
    ),
    side(
      textField("max_size", "Largest file", { value: saved.max_size, placeholder: "4 GiB" }),
      textField("render_timeout", "Browser's time for a page", { value: saved.render_timeout, placeholder: "60 s" }),
    ),
    checkField("explore", "Use each page's tabs, pagers and other controls", {
      value: saved.explore ?? true,
      hint: "To capture what they reveal. Nothing that would change the site is sent.",
    }),
    checkField("ignore_robots", "Ignore robots.txt", {
      value: saved.ignore_robots,
      hint: "Only where you have the right to, or the owner's permission.",
    }),
    h(
      "fieldset.stack.tight",
      h("legend", h("h3", "Limits for the whole crawl")),
      limitFields("job_limits", saved.job_limits),
    ),
    textField("user_agent", "User agent", {
      value: saved.user_agent,
      hint: "How the crawler names itself to sites.",
    }),
  ];
}

/** Reads the form. Defaults are not sent, so that they cannot override an uploaded job file. */
async function read(values, saved) {
  const scope = scopeOf(saved);
  const own = (typeof saved.policy !== "string" && saved.policy) || {};
  const { seeds, upload, overlap, collection, ...kept } = saved;
  const blocks = [
    ...blocksOf(scope).filter((rule) => !isSubstring(rule)),
    ...splitList(values.scope.blocks, "\n").map((substring) => ({ substring })),
  ];
  const covers = values.scope.covers === "prefix" ? null : values.scope.covers;
  const limits = { max_cost: own.limits?.max_cost, ...values.policy?.limits };
  const authentication = values.policy?.authentication.enabled ? { enabled: true } : null;
  const settings = {
    id: saved.id ?? values.id,
    name: values.name,
    tags: splitList(values.tags),
    collections: splitList(values.collections, ";"),
    scope: tidy({ ...scope, covers, blocks, max_hops: values.scope.max_hops }),
    policy: values.policy_name ?? tidy({ ...own, limits: tidy(limits), authentication }),
    job_limits: values.job_limits,
    delay: values.delay,
    render: values.render,
    max_size: values.max_size,
    render_timeout: values.render_timeout,
    explore: values.explore ? null : false,
    ignore_robots: values.ignore_robots || null,
    user_agent: values.user_agent,
  };
  return tidy({ ...kept, ...settings, ...(await seedsOf(values, saved)) });
}

/** A job that is to be saved lists its seeds, since an upload is never shown again. Each keeps its own settings. */
async function seedsOf(values, saved) {
  if (values.source === "kept") return { upload: saved.upload, skip_bad: values.skip_bad };
  if (!values.seeds) return {};
  if (values.source === "file" || !(saved.seeds || saved.upload)) return uploadOf(values);
  const known = listedSeeds(saved);
  const lines = splitList(values.seeds, "\n").filter((line) => !line.startsWith("#"));
  return { seeds: lines.map((url) => known.get(url) ?? url), skip_bad: values.skip_bad };
}

function listedSeeds({ seeds }) {
  return new Map([seeds ?? []].flat().map((seed) => [seed.url ?? seed, seed]));
}

function scopeOf(job) {
  return typeof job.scope === "string" ? { covers: job.scope } : (job.scope ?? {});
}

function blocksOf(scope) {
  return [scope.blocks ?? []].flat();
}

function isSubstring(rule) {
  return Object.keys(rule).join() === "substring";
}

function tidy(map) {
  const given = Object.entries(map).filter(([, value]) => value != null && value.length !== 0);
  return given.length ? Object.fromEntries(given) : null;
}
