// One schedule: when it runs, and the crawl that it starts.

import { firstOf, get, path, send } from "../core/api.js";
import { h, update } from "../core/dom.js";
import { dateOf } from "../core/format.js";
import { go } from "../core/router.js";
import { session } from "../core/session.js";
import { afterTyping, keepFresh, latestOnly } from "../core/timing.js";
import { button } from "../parts/buttons.js";
import { deleteDialog } from "../parts/dialog.js";
import { earlierJobs } from "../parts/earlier-jobs.js";
import { newEditor, openEditor } from "../parts/editor.js";
import { form, toldBriefly, valuesOf } from "../parts/form.js";
import { jobFields } from "../parts/job-fields.js";
import { card, heading, subheading } from "../parts/page.js";
import { runsTable, totalsOf } from "../parts/runs.js";
import { scopeBox } from "../parts/scope-box.js";
import { blameSeeds } from "../parts/seeds-input.js";
import { notice, readOnly } from "../parts/states.js";
import { technical } from "../parts/technical.js";
import { toast } from "../parts/toast.js";
import { faultOf, inWords, scheduleFields, scheduleOf } from "./schedule-fields.js";
import { noticeFields, noticesOf } from "./schedule-notices.js";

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
    line?.error && notice("bad", h("p", faultOf(line)), technical(line.error)),
    line?.unsent && notice("warn", `Its latest notice has not been delivered: ${line.unsent}.`),
    !id || line.job
      ? await scheduleForm(line, policies, isOpen, signal)
      : card("Next runs", savedRuns(line, signal)),
    id && [subheading("Runs so far"), runsTable(id, path`schedules/${id}/jobs`, signal)],
  ];
}

async function scheduleForm(line, policies, isOpen, signal) {
  const place = line && path`schedules/${line.id}`;
  const earlier = earlierJobs({ verb: "Add its runs to", suits: (job) => !job.is_scheduled });
  let timing;
  const build = ({ job, schedule }) => {
    const fields = jobFields(policies, job);
    const [seeds, ...others] = fields.elements;
    const element = scheduleFields(schedule);
    timing = () => scheduleOf(valuesOf(element), schedule);
    return {
      fields: [seeds, !line && earlier.element, element, noticeFields(schedule.notify), others],
      read: async (values) => ({
        ...(await fields.read(values)),
        schedule: values.plan && {
          ...scheduleOf(values, schedule),
          notify: noticesOf(values.schedule.notify),
        },
      }),
      stored: job,
    };
  };
  const editor = line
    ? await openEditor(place, build, { query: { unpack: true }, signal })
    : newEditor(build({ job: { seeds: [] }, schedule: {} }), (job, values) =>
        send("POST", "schedules", ...earlier.placed(job, values)),
      );
  const next = isOpen
    ? h("div", { role: "status" }, line && runList(line.next_runs, line.schedule.timezone))
    : savedRuns(line, signal);
  const box = scopeBox((values) => editor.read({ ...values, plan: undefined }), signal, earlier.show);

  const onSubmit = async () => {
    await editor.save().catch(blameSeeds);
    toast("The schedule is saved.");
    go(["schedules"]);
  };
  const remove = async () =>
    deleteDialog(
      `Delete ${line.name}?`,
      `Only the schedule goes. Its job is kept, with ${await totalsOf(line.id)}, and a crawl that is running goes on.`,
      place,
      () => go(["schedules"]),
    );
  const element = form(
    h("div.with-aside", editor.element, h("aside.stack", card("Next runs", next), isOpen && box.element)),
    { submit: isOpen && "Save the schedule", onSubmit, others: isOpen && line && button("Delete…", remove) },
  );
  if (!isOpen) return element;

  const nextSignal = latestOnly(signal);
  const preview = async () => {
    const attempt = nextSignal();
    try {
      const schedule = timing();
      const { next_runs } = await send(
        "POST",
        "check/schedule",
        { schedule, id: line?.id },
        { signal: attempt },
      );
      update(next, runList(next_runs, schedule.timezone));
    } catch (error) {
      if (!attempt.aborted) update(next, notice("bad", toldBriefly(error.problems?.[0] ?? error)));
    }
  };
  const previewSoon = afterTyping(preview);
  const isOfTiming = ({ name }) => !name || /^(plan|schedule)\.(?!notify)/.test(name);
  editor.element.addEventListener("input", ({ target }) => isOfTiming(target) && previewSoon());
  if (!line) preview();
  keepFresh(signal, preview);
  box.follow(element);
  return element;
}

/** The browser's own list of zones will not do: it has Asia/Calcutta, and not Asia/Kolkata. */
function isKnownZone(timeZone) {
  try {
    return Boolean(new Intl.DateTimeFormat("en", { timeZone }));
  } catch {
    return false;
  }
}

function savedRuns(line, signal) {
  const listOf = ({ next_runs, schedule }) => runList(next_runs, schedule.timezone);
  const element = h("div", listOf(line));
  keepFresh(signal, async () => update(element, listOf(await get(path`schedules/${line.id}`, {}, signal))));
  return element;
}

function runList(times, zone = "UTC") {
  if (!times.length)
    return h("p.hint", "None: it is turned off, has ended, or waits for its last run to end.");
  const timeZone = isKnownZone(zone) ? zone : "UTC";
  const format = new Intl.DateTimeFormat("en-GB", { dateStyle: "full", timeStyle: "short", timeZone });
  return [
    h(
      "ol.next-runs",
      times.map((time) => h("li", format.format(dateOf(time)))),
    ),
    h("p.hint", `Times are in ${timeZone}.`),
  ];
}
