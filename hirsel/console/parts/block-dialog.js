// Asks what to block, in one job or in all of them.

import { act, send } from "../core/api.js";
import { h } from "../core/dom.js";
import { count, number } from "../core/format.js";
import { formDialog } from "./dialog.js";
import { choiceField, controlOf, selectField, showByChoice, textField } from "./fields.js";
import { badge, titled, when } from "./page.js";
import { withPreview } from "./preview.js";
import { notice } from "./states.js";

const KINDS = [
  ["place", "A site, or addresses that start with"],
  ["substring", "Addresses that contain"],
  ["pattern", "Addresses that match a pattern"],
];

/** Given a `url`, it offers that address, its section and its site. */
export function blockDialog(place, { url, job, needsReason = false, onDone }) {
  const offers = url ? offersFor(url) : [];
  const custom = h(
    "div.stack",
    selectField("kind", "Block", KINDS),
    textField("text", "Site, text or pattern", {
      required: true,
      placeholder: "example.org/calendar/",
      hint: "A pattern is found anywhere in the address. Write * for anything, or a regular expression.",
    }),
  );
  const options = [
    ...offers.map(({ title, meaning }, index) => [String(index), title, meaning]),
    ["own", "Something else"],
  ];
  const choice = url && choiceField("offer", "What to block", options, { value: "0" });
  if (choice) showByChoice(choice, { own: custom });
  const reason = textField("reason", needsReason ? "Reason" : "Reason (optional)", { required: needsReason });
  controlOf(reason).spellcheck = true;
  const ruleOf = ({ offer, kind, text }) => offers[offer]?.rule ?? (text && { [kind]: text });
  const describe = async (values, signal, test_url) =>
    ruleOf(values) &&
    previewOf(await send("POST", "check/block", { ...ruleOf(values), job, test_url }, { signal }));

  formDialog(
    "Block addresses",
    [
      withPreview([choice, custom], describe, textField("test", "Test an address", { type: "url" })),
      reason,
      h("p.hint", "Those in the queue are taken out at once. What has been captured is kept."),
    ],
    {
      submit: "Block",
      onSubmit: async (values) => {
        const said = await act("POST", place, { ...ruleOf(values), reason: values.reason }).catch((error) => {
          for (const problem of error.problems ?? []) if (problem.field !== "reason") problem.field = "text";
          throw error;
        });
        onDone();
        return said;
      },
    },
  );
}

function previewOf({ meaning, tried, matched, examples, blocks_test_url }) {
  const sample = `${count(tried, "known URL")} that were tried`;
  return [
    blocks_test_url != null && h("p", blocks_test_url ? badge("bad", "Blocked") : badge("good", "Not blocked")),
    h("p.url", h("strong", "It will block: "), meaning),
    matched > 0 && h("p", `It matches ${number(matched)} of the ${sample}, such as:`),
    examples.map((example) => h("p.hint.url", example)),
    tried > 0 && !matched && notice("warn", `It matches none of the ${sample}.`),
  ];
}

function offersFor(url) {
  const { host, hostname, pathname, search } = new URL(url);
  const folder = pathname.replace(/[^/]*\/?$/, "");
  const starting = (title, start) => ({
    title,
    meaning: `Addresses that start with ${host}${start}`,
    rule: { place: host + start },
  });
  // Patterns match the canonical URL. Only a plain URL is sure to be canonical already.
  const isPlain = /^(\/[\w.~-]+)+\/?$/.test(pathname + search);
  const exactly = {
    title: "Only this address",
    meaning: url,
    rule: { place: host + pathname, regex: `https?://[^/]+${pathname.replaceAll(".", "\\.")}` },
  };
  return [
    isPlain
      ? exactly
      : pathname + search !== "/" && starting("This address and longer ones", pathname + search),
    search && starting("This page with any query", `${pathname}?`),
    folder.length > 1 && starting("Its section", folder),
    { title: "The whole site", meaning: `${hostname} and its subdomains`, rule: { place: hostname } },
  ].filter(Boolean);
}

export const blockColumns = [
  { title: "Blocks", kind: "main", cell: ({ meaning, reason }) => titled(meaning, reason) },
  { title: "Added", kind: "time", cell: ({ added }) => when(added) },
];
