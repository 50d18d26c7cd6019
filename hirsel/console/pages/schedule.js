// One schedule: when it runs, and the crawl that it starts.

import { firstOf, get, path, send } from "../core/api.js";
import { h, update } from "../core/dom.js";
import { dateOf } from "../core/format.js";
import { go } from "../core/router.js";
import { session } from "../core/session.js";
import { afterTyping, latestOnly } from "../core/timing.js";
import { button } from "../parts/buttons.js";
import { deleteDialog } from "../parts/dialog.js";
import { form, valuesOf } from "../parts/form.js";
import { jobFields } from "../parts/job-fields.js";
import { card, heading, subheading } from "../parts/page.js";
import { runsTable } from "../parts/runs.js";
import { scopeBox } from "../parts/scope-box.js";
import { blameSeeds } from "../parts/seeds-input.js";
import { notice, readOnly } from "../parts/states.js";
import { toast } from "../parts/toast.js";
import { inWords, scheduleFields, scheduleOf } from "./schedule-fields.js";

const BACK = ["Schedules", "#/schedules"];

export default async function schedulePage({ name: id, signal }) {
  if (!id && !session.canChange) return [heading("New schedule", { back: BACK }), readOnly()];
  const [line, policies] = await Promise.all([
    id && get(path`schedules/${id}`, {}, signal),
    firstOf("policies", signal),
  ]);
  const isOpen = session.canChange && (!id || Boolean(line.job));
  return [
    heading(line?.name ?? "New schedule", { back: BACK, lead: line && inWords(line.schedule) }),
    line?.source === "folder" &&
      notice("quiet", "This schedule is a file on the server, so it cannot be changed here."),
    notice("bad", line?.error),
    !id || line.job
      ? editor(line, policies, isOpen, signal)
      : card("Next runs", runList(line.next_runs, line.schedule.timezone)),
    id && [subheading("Runs so far"), runsTable(id, path`schedules/${id}/jobs`, signal)],
  ];
}

function editor(line, policies, isOpen, signal) {
  const fields = jobFields(policies, line?.job ?? { seeds: [] });
  const timing = scheduleFields(line?.schedule ?? {});
  const next = h("div", { role: "status" }, line && runList(line.next_runs, line.schedule.timezone));
  const box = scopeBox(async (values) => ({ ...(await fields.read(values)), schedule: undefined }), signal);
  const [seeds, ...others] = fields.elements;
  const place = line && path`schedules/${line.id}`;

  const onSubmit = async (values) => {
    const job = { ...(await fields.read(values)), schedule: scheduleOf(values, line?.schedule) };
    await (line ? send("PUT", place, job) : send("POST", "schedules", job)).catch(blameSeeds);
    toast("The schedule is saved.");
    go(["schedules"]);
  };
  const remove = () =>
    deleteDialog(
      `Delete ${line.name}?`,
      "What it has captured is kept, and a crawl that is running goes on.",
      place,
      () => go(["schedules"]),
    );
  const element = form(
    h(
      "div.with-aside",
      h("div.stack", seeds, timing, others),
      h("aside.stack", card("Next runs", next), isOpen && box.element),
    ),
    { submit: isOpen && "Save the schedule", onSubmit, others: isOpen && line && button("Delete…", remove) },
  );
  if (!isOpen) return element;

  const nextSignal = latestOnly(signal);
  const preview = async () => {
    const attempt = nextSignal();
    try {
      const schedule = scheduleOf(valuesOf(timing), line?.schedule);
      const { next_runs } = await send("POST", "check/schedule", { schedule }, { signal: attempt });
      update(next, runList(next_runs, schedule.timezone));
    } catch (error) {
      if (!attempt.aborted) update(next, notice("bad", error.problems?.[0]?.message ?? error.message));
    }
  };
  timing.addEventListener("input", afterTyping(preview));
  if (!line) preview();
  box.follow(element);
  return element;
}

function runList(times, zone = "UTC") {
  if (!times.length) return h("p.hint", "None: it is turned off, or has ended.");
  const timeZone = Intl.supportedValuesOf("timeZone").includes(zone) ? zone : "UTC";
  const format = new Intl.DateTimeFormat("en-GB", { dateStyle: "full", timeStyle: "short", timeZone });
  return [
    h(
      "ol.next-runs",
      times.map((time) => h("li", format.format(dateOf(time)))),
    ),
    h("p.hint", `Times are in ${timeZone}.`),
  ];
}
