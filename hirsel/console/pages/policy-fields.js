// A policy as a form, and back again. In each list of rules the last has no pattern, and so has fields of its own.

import { send } from "../core/api.js";
import { h } from "../core/dom.js";
import { splitList } from "../core/format.js";
import { areaField, checkField, selectField, showByChoice, side, textField } from "../parts/fields.js";
import { limitFields } from "../parts/job-fields.js";
import { card } from "../parts/page.js";
import { withPreview } from "../parts/preview.js";
import { rowsField } from "../parts/rows.js";
import { notice } from "../parts/states.js";

const MATCHES = [
  ["MATCHES", "Matches"],
  ["DOES_NOT_MATCH", "Does not match"],
];
const ACTIONS = [
  ["ADD", "Add"],
  ["MULTIPLY", "Multiply by"],
];
const SAVING = [
  ["true", "Keep"],
  ["false", "Leave out"],
];
const ROBOTS = [
  ["OBEY", "Obey it"],
  ["IGNORE", "Ignore it"],
  ["INVERT", "Fetch only what it forbids"],
];

const RULES = {
  url_rules: {
    title: "Links",
    choices: ["As the job's scope says", "These rules replace the scope"],
    advice:
      "A seed costs 1, and a link costs what its page did, changed by the first rule that applies. At 0, or over the " +
      "highest cost, it is not followed. Patterns are regular expressions; {SEED_DOMAINS} stands for the seed's host.",
    subject: "address",
    effect: (rule, at) => [
      selectField(`${at}action`, "Change the cost", ACTIONS, { value: rule.action?.toUpperCase() }),
      textField(`${at}amount`, "Amount", { value: rule.amount ?? 1, required: true, inputmode: "decimal" }),
    ],
  },
  mime_type_rules: {
    title: "Kinds of file",
    choices: ["Keep every kind", "Choose by these rules"],
    advice: "The first rule that applies decides. Patterns are regular expressions, such as ^video/.",
    subject: "media type",
    effect: (rule, at) => selectField(`${at}save`, "Then", SAVING, { value: String(rule.save ?? true) }),
  },
  proxy_rules: {
    title: "Proxies",
    choices: ["Use no proxy of its own", "Choose by these rules"],
    advice: "The first rule that applies decides. A saved password shows as xxxxx, and is kept if left so.",
    subject: "address",
    effect: (rule, at) =>
      textField(`${at}proxy_url`, "Use the proxy", { value: rule.proxy_url, placeholder: "None" }),
  },
};

export function policyFields(policy, solvers, isOpen) {
  const robots =
    typeof policy.robots_txt === "string" ? { usage: policy.robots_txt } : (policy.robots_txt ?? {});
  const normalization = policy.url_normalization ?? policy.url_normalisation ?? {};
  const solver =
    solvers.find(({ id, name }) => [id, name].includes(policy.captcha_solver_id))?.id ??
    policy.captcha_solver_id;
  const solverNames = new Map([
    ["", "None"],
    [solver ?? "", solver ? "A solver that has been deleted" : "None"],
    ...solvers.map(({ id, name }) => [id, name]),
  ]);
  return [
    card(
      "Limits for each seed",
      limitFields("limits", policy.limits),
      textField("limits.max_cost", "Highest cost of a link", {
        value: policy.limits?.max_cost,
        placeholder: "No limit",
        hint: "With no rules of your own, 3 means two links from the seed.",
      }),
    ),
    Object.entries(RULES).map(([key, kind]) => rulesCard(key, kind, [policy[key] ?? []].flat(), isOpen)),
    card(
      "robots.txt",
      selectField("robots_txt.usage", "When a site has one", ROBOTS, { value: robots.usage?.toUpperCase() }),
      checkField("robots_txt.read_sitemaps", "Read the sitemaps that it names", {
        value: robots.read_sitemaps ?? true,
      }),
      checkField("robots_txt.obey_crawl_delay", "Rest as long as it asks", {
        value: robots.obey_crawl_delay ?? true,
      }),
    ),
    card(
      "Logins",
      checkField("authentication.enabled", "Sign in to sites that have a saved login", {
        value: policy.authentication?.enabled,
      }),
      selectField("captcha_solver_id", "CAPTCHA solver for login forms", [...solverNames], { value: solver }),
    ),
    card(
      "Addresses and names",
      checkField("url_normalization.enabled", "Count different spellings of an address as one", {
        value: normalization.enabled ?? true,
      }),
      textField("url_normalization.strip_parameters", "Parameters that make no difference", {
        value: [normalization.strip_parameters ?? ["JSESSIONID", "PHPSESSID"]].flat().join(", "),
        hint: "Put commas between them.",
      }),
      areaField("user_agents", "User agents", {
        value: [policy.user_agents ?? []]
          .flat()
          .map((agent) => agent.name ?? agent)
          .join("\n"),
        rows: 2,
        hint: "One a line. If blank, Hirsel uses its own name.",
      }),
    ),
  ];
}

export function policyOf({ uses, otherwise, user_agents, url_normalization, ...values }) {
  const policy = {
    ...values,
    url_normalization: {
      ...url_normalization,
      strip_parameters: splitList(url_normalization.strip_parameters),
    },
    ...(user_agents && { user_agents: splitList(user_agents, "\n").map((name) => ({ name })) }),
  };
  for (const key of Object.keys(uses ?? {})) policy[key] = [...(values[key] ?? []), otherwise?.[key] ?? {}];
  for (const rule of policy.mime_type_rules ?? []) rule.save = rule.save === "true";
  return policy;
}

/** For `catch`: moves an error in a list's last, catch-all rule to that rule's own fields. */
export function blameRules(error, policy) {
  for (const problem of error.problems ?? []) {
    const [, key, place, rest] = problem.field?.match(/^(\w+_rules)\[(\d+)\](.*)/) ?? [];
    if (key && Number(place) === policy[key]?.length - 1) problem.field = `otherwise.${key}${rest}`;
  }
  throw error;
}

function rulesCard(key, { title, choices, advice, subject, effect }, rules, isOpen) {
  const fieldsOf = (rule) => [
    selectField("match", `If the ${subject}`, MATCHES, { value: rule.match?.toUpperCase() }),
    textField("pattern", "Pattern", { value: rule.pattern, required: true, class: "pattern" }),
    effect(rule, ""),
  ];
  const chooser = selectField(
    `uses.${key}`,
    `Rules for ${title.toLowerCase()}`,
    [
      ["", choices[0]],
      ["rules", choices[1]],
    ],
    {
      value: rules.length ? "rules" : "",
    },
  );
  const fields = [
    h("p.hint", advice),
    rowsField(
      key,
      rules.filter((rule) => rule.pattern),
      fieldsOf,
      { noun: "Rule", ordered: true, isOpen },
    ),
    h(
      "fieldset.stack.tight",
      h("legend", h("h3", "For everything else")),
      side(effect(rules.find((rule) => !rule.pattern) ?? {}, `otherwise.${key}.`)),
    ),
  ];
  const trial = textField("test", subject === "address" ? "Test an address" : "Test a media type", {
    hint: subject === "address" ? "It is taken to be on the seed's own site." : "Such as video/mp4",
  });
  const describe = (values, signal, example) => previewOf(key, values[key] ?? [], example, signal);
  const editor = withPreview(fields, describe, isOpen ? trial : null);
  showByChoice(chooser, { rules: editor });
  return card(title, chooser, editor);
}

async function previewOf(kind, typed, example, signal) {
  if (typed.some((rule) => !rule.pattern)) return null;
  const rules = [...typed.map(({ pattern, match }) => ({ pattern, match })), {}];
  const { unreachable, deciding } = await send("POST", "check/rules", { kind, rules, example }, { signal });
  const nameOf = (place) => (place === typed.length ? "“For everything else”" : `Rule ${place + 1}`);
  return [
    deciding != null && h("p", `${nameOf(deciding)} decides it.`),
    unreachable.map(({ rule, problem }) => notice("warn", `${nameOf(rule)} ${problem}.`)),
  ];
}
