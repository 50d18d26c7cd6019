// The settings with which a job will be crawled again.

import { firstOf, path } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { count } from "../../core/format.js";
import { go, hrefOf } from "../../core/router.js";
import { session } from "../../core/session.js";
import { openEditor } from "../../parts/editor.js";
import { form } from "../../parts/form.js";
import { jobFields } from "../../parts/job-fields.js";
import { heading } from "../../parts/page.js";
import { scopeBox } from "../../parts/scope-box.js";
import { blameSeeds } from "../../parts/seeds-input.js";
import { notice } from "../../parts/states.js";
import { toast } from "../../parts/toast.js";

const SIZES = { TB: 1e12, GB: 1e9, MB: 1e6, kB: 1e3 };
const TIMES = { days: 86400, hours: 3600, minutes: 60, seconds: 1 };
const UNITS = { max_bytes: SIZES, max_size: SIZES, max_duration: TIMES, render_timeout: TIMES };

export async function settingsPage({ name: id, signal }) {
  const policies = await firstOf("policies", signal);
  const build = ({ settings }) => {
    const { elements, read } = jobFields(policies, withUnits(settings), { onlySettings: true });
    return { fields: elements, read, stored: settings };
  };
  const editor = await openEditor(path`jobs/${id}/settings`, build, { signal });
  const { name, settings, seeds_total, is_scheduled } = editor.record;
  const box = settings.seeds && session.canChange && scopeBox(editor.read, signal);
  const content = form(h("div.with-aside", editor.element, h("aside", box?.element)), {
    submit: session.canChange && "Save the settings",
    onSubmit: async () => {
      await editor.save().catch(blameSeeds);
      toast("The settings are saved. They apply when you choose “Crawl again”.");
      go(["jobs", id]);
    },
  });
  if (box) box.follow(content);
  return [
    heading(`Settings of ${name}`, {
      back: [name, hrefOf(["jobs", id])],
      lead: "For the next time that you choose “Crawl again”. A run that has begun keeps its own.",
    }),
    is_scheduled &&
      notice(
        "warn",
        "A scheduled run has the schedule's settings, which then replace these. ",
        h("a", { href: hrefOf(["schedules", id]) }, "Change the schedule"),
      ),
    !settings.seeds && notice("quiet", `Its ${count(seeds_total, "seed")} are too many to list, and stay.`),
    content,
  ];
}

/** A run keeps its limits as bytes and seconds. They are shown in the largest unit that holds them exactly. */
function withUnits(settings) {
  return JSON.parse(JSON.stringify(settings), (key, value) => {
    if (typeof value !== "number" || !Object.hasOwn(UNITS, key)) return value;
    const [unit, amount] = Object.entries(UNITS[key]).find(([, each]) => value % each === 0) ?? [];
    return unit ? `${value / amount} ${value === amount ? unit.replace(/s$/, "") : unit}` : value;
  });
}
