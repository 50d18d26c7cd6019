// Asks what to block, in one job or in all of them.

import { act } from "../core/api.js";
import { h } from "../core/dom.js";
import { sentence } from "../core/format.js";
import { formDialog } from "./dialog.js";
import { choiceField, controlOf, selectField, showByChoice, textField } from "./fields.js";
import { titled, when } from "./page.js";

const KINDS = [
  ["place", "A site, or addresses that start with"],
  ["substring", "Addresses that contain"],
  ["regex", "Addresses that match a pattern"],
];

/** Given a `url`, it offers that address, its section and its site. */
export function blockDialog(place, { url, needsReason = false, onDone }) {
  const offers = url ? offersFor(url) : [];
  const custom = h(
    "div.stack",
    selectField("kind", "Block", KINDS),
    textField("text", "Site, text or pattern", { required: true, placeholder: "example.org/calendar/" }),
  );
  const options = [
    ...offers.map(({ title, meaning }, index) => [String(index), title, meaning]),
    ["own", "Something else"],
  ];
  const choice = url && choiceField("offer", "What to block", options, { value: "0" });
  if (choice) showByChoice(choice, { own: custom });
  const reason = textField("reason", needsReason ? "Reason" : "Reason (optional)", { required: needsReason });
  controlOf(reason).spellcheck = true;

  formDialog(
    "Block addresses",
    [
      choice,
      custom,
      reason,
      h("p.hint", "Those in the queue are taken out at once. What has been captured is kept."),
    ],
    {
      submit: "Block",
      onSubmit: async ({ offer, kind, text, reason }) => {
        const said = await act("POST", place, { ...(offers[offer]?.rule ?? { [kind]: text }), reason }).catch(
          (error) => {
            for (const problem of error.problems ?? [])
              if (problem.field !== "reason") problem.field = "text";
            throw error;
          },
        );
        onDone();
        return said;
      },
    },
  );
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
    rule: { regex: url.replaceAll(/[.[\]]/g, "\\$&") },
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
  { title: "Blocks", kind: "main", cell: ({ text, reason }) => titled(sentence(text), reason) },
  { title: "Added", kind: "time", cell: ({ added }) => when(added) },
];
