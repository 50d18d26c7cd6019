// Whom a schedule tells of its runs, and of what.

import { splitList } from "../core/format.js";
import { areaField, checkField, side, textField } from "../parts/fields.js";
import { card } from "../parts/page.js";

export function noticeFields({ email = [], webhook, changes = true, trouble = true, phrases = [] } = {}) {
  return card(
    "Whom to tell (optional)",
    side(
      textField("schedule.notify.email", "Email addresses", {
        value: email.join(", "),
        inputmode: "email",
        hint: "With commas between them.",
      }),
      textField("schedule.notify.webhook", "Webhook", {
        value: webhook,
        inputmode: "url",
        hint: webhook
          ? "The saved address is hidden. Type over it, or clear it."
          : "Each notice is posted to this address.",
      }),
    ),
    checkField("schedule.notify.changes", "When pages are new, gone or changed", { value: changes }),
    checkField("schedule.notify.trouble", "When a run ends badly", { value: trouble }),
    areaField("schedule.notify.phrases", "When one of these phrases comes or goes", {
      value: phrases.join("\n"),
      rows: 2,
      hint: "One on each line.",
    }),
  );
}

/** What the form describes, or nothing if it was left blank. */
export function noticesOf({ phrases, ...others }) {
  if (others.email || others.webhook || phrases) return { ...others, phrases: splitList(phrases, "\n") };
}
