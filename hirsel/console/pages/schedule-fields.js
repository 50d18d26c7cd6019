// When a schedule runs: as a form, in words, and as the server takes it. Days, weeks and months are cron underneath.

import { h, newId } from "../core/dom.js";
import { count, dateOf, words } from "../core/format.js";
import { checkField, selectField, side, textField } from "../parts/fields.js";
import { mistake } from "../parts/form.js";
import { card } from "../parts/page.js";

const DAYS = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];
const UNITS = ["MINUTES", "HOURS", "DAYS", "WEEKS", "MONTHS", "YEARS"];
const KINDS = [
  ["daily", "Every day"],
  ["weekly", "Every week"],
  ["monthly", "Every month"],
  ["interval", "At an interval"],
  ["cron", "By a cron expression"],
];
const FREQUENCIES = {
  DAILY: [1, "DAYS"],
  WEEKLY: [1, "WEEKS"],
  MONTHLY: [1, "MONTHS"],
  QUARTERLY: [3, "MONTHS"],
  SIXMONTHLY: [6, "MONTHS"],
  ANNUAL: [1, "YEARS"],
};
const TIMINGS = [
  ["REGULAR_INTERVAL", "The last start"],
  ["AFTER_PREVIOUS_JOB_FINISHED", "The last run's end"],
];
const OVERLAPS = [
  ["wait", "Let it finish, and then start"],
  ["skip", "Let it finish, and skip this turn"],
  ["replace", "Cancel it and start afresh"],
];

export function inWords(schedule) {
  const { kind, time, weekday, day, amount, unit } = planOf(schedule);
  const at = `at ${time} (${schedule.timezone})`;
  const sentences = {
    daily: `Every day ${at}`,
    weekly: `Every ${DAYS[weekday]} ${at}`,
    monthly: `On day ${day} of every month ${at}`,
    interval: `Every ${count(amount, unit.slice(0, -1).toLowerCase()).replace(/^1 /, "")}`,
    cron: `By the cron expression ${schedule.cron} (${schedule.timezone})`,
  };
  return schedule.timezone && sentences[kind];
}

/** What to say of a schedule that has an `error`. */
export function faultOf({ source }) {
  return source === "folder"
    ? "It does not run, since its file on the server has a mistake. Whoever keeps that file can mend it."
    : "It could not be started as it is saved. Its form says what to correct.";
}

export function scheduleFields(schedule) {
  const plan = planOf(schedule);
  const zones = h(
    "datalist",
    { id: newId() },
    ["UTC", ...Intl.supportedValuesOf("timeZone")].map((value) => h("option", { value })),
  );
  const zone = schedule.timezone ?? Intl.DateTimeFormat().resolvedOptions().timeZone;
  const chooser = selectField("plan.kind", "Repeat", KINDS, { value: plan.kind });
  const forKinds = new Map([
    [
      selectField(
        "plan.weekday",
        "On",
        DAYS.map((day, place) => [String(place), day]),
        { value: plan.weekday },
      ),
      ["weekly"],
    ],
    [
      textField("plan.day", "On day", {
        value: plan.day,
        type: "number",
        min: 1,
        max: 31,
        required: true,
        hint: "Months without it are skipped.",
      }),
      ["monthly"],
    ],
    [
      textField("plan.time", "At", { value: plan.time, type: "time", required: true }),
      ["daily", "weekly", "monthly"],
    ],
    [
      textField("schedule.num_units", "Every", { value: plan.amount, inputmode: "numeric", required: true }),
      ["interval"],
    ],
    [
      selectField(
        "schedule.time_unit",
        "Unit",
        UNITS.map((unit) => [unit, words(unit.toLowerCase())]),
        { value: plan.unit },
      ),
      ["interval"],
    ],
    [selectField("schedule.timing", "Counted from", TIMINGS, { value: schedule.timing }), ["interval"]],
    [
      textField("schedule.cron", "Expression", {
        value: schedule.cron,
        required: true,
        placeholder: "30 2 * * 1-5",
      }),
      ["cron"],
    ],
  ]);
  const show = () =>
    forKinds.forEach(
      (kinds, field) => (field.hidden = !kinds.includes(chooser.querySelector("select").value)),
    );
  chooser.addEventListener("input", show);
  show();
  return card(
    "When to run",
    side(chooser, [...forKinds.keys()]),
    side(
      textField("schedule.timezone", "Time zone", { value: zone, list: zones.id, required: true }),
      textField("schedule.start", "First day (optional)", {
        value: dayOf(schedule.start, zone),
        type: "date",
      }),
      textField("schedule.end", "Last day (optional)", {
        value: dayOf(schedule.end && schedule.end - 1, zone),
        type: "date",
      }),
    ),
    selectField("schedule.overlap", "If the last run is still going", OVERLAPS, { value: schedule.overlap }),
    textField("schedule.job_name", "Name of each run (optional)", {
      value: schedule.job_name,
      hint: "It may hold {DATE}, {TIME} and {COUNT}.",
    }),
    checkField("schedule.enabled", "Turned on", { value: schedule.enabled ?? true }),
    zones,
  );
}

/** The schedule that the form describes. An unchanged start or end keeps its time of day. */
export function scheduleOf({ plan, schedule }, saved = {}) {
  const result = { ...schedule };
  if (saved.start && schedule.start === dayOf(saved.start, saved.timezone))
    result.start = dateOf(saved.start).toISOString();
  if (saved.end && schedule.end === dayOf(saved.end - 1, saved.timezone))
    result.end = dateOf(saved.end).toISOString();
  if (plan.kind === "interval" || plan.kind === "cron") return result;
  if (!plan.time) throw mistake("plan.time", "Give a time of day.");
  if (plan.kind === "monthly" && !(plan.day >= 1 && plan.day <= 31))
    throw mistake("plan.day", "Give a day from 1 to 31.");
  const [hour, minute] = plan.time.split(":").map(Number);
  return { ...result, cron: `${minute} ${hour} ${plan.day ?? "*"} * ${plan.weekday ?? "*"}` };
}

function planOf({ cron, frequency, time_unit, num_units }) {
  const plan = { kind: "weekly", time: "02:00", weekday: "1", day: "1", amount: 6, unit: "HOURS" };
  const [amount, unit] = FREQUENCIES[frequency] ?? [num_units, time_unit];
  if (unit) return { ...plan, kind: "interval", amount, unit };
  if (!cron) return plan;
  const [, minute, hour, day, weekday] = cron.match(/^(\d+) (\d+) (\d+|\*) \* ([0-6]|\*)$/) ?? [];
  if (!minute || (day !== "*" && weekday !== "*")) return { ...plan, kind: "cron" };
  plan.time = `${hour.padStart(2, "0")}:${minute.padStart(2, "0")}`;
  if (day !== "*") return { ...plan, kind: "monthly", day };
  return weekday === "*" ? { ...plan, kind: "daily" } : { ...plan, weekday };
}

function dayOf(time, timeZone) {
  return time && new Intl.DateTimeFormat("sv", { dateStyle: "short", timeZone }).format(dateOf(time)); // Swedish dates are ISO's
}
