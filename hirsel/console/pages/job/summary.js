// The top of a job's page.

import { h } from "../../core/dom.js";
import { count, duration, number, sentence, size } from "../../core/format.js";
import { hrefOf } from "../../core/router.js";
import { figure, heading, runBadge, tagLinks, when } from "../../parts/page.js";
import { notice } from "../../parts/states.js";
import { jobActions } from "./actions.js";
import { importingNotice } from "./imported.js";

const MOST_COUNTED = 20000;

export function headingOf(view) {
  const { id, name, launch, started, tags, imported } = view.job;
  return heading(name || id, {
    back: ["Jobs", "#/jobs"],
    lead: h(
      "span.labelled",
      runBadge(view.job),
      h("span", `Run ${launch}, started `, when(started), imported && [", imported ", when(imported)]),
      tagLinks(tags),
    ),
    actions: jobActions(view),
  });
}

export function noticesOf(view) {
  const { job, launch } = view;
  return [
    job.state === "importing" && importingNotice(view),
    launch &&
      notice(
        "quiet",
        `This is run ${job.launch}, which can be read but not steered. `,
        h("a", { href: hrefOf(["jobs", job.id]) }, "See the latest run"),
      ),
    job.state === "interrupted" &&
      notice("warn", "The program that ran this crawl was stopped. Resume it to carry on."),
    job.state === "running" && job.stalled && notice("bad", `This crawl looks stalled: ${job.stalled}`),
  ];
}

export function figuresOf(job) {
  const isRunning = job.state === "running";
  const now =
    sentence(job.trouble) ||
    (job.items_per_second ? `Fetching ${count(job.items_per_second, "URL")} a second` : "At work");
  return [
    figure("URLs fetched", number(job.items)),
    figure("Size", size(job.bytes)),
    figure("In the queue", number(job.waiting) + (job.waiting >= MOST_COUNTED ? "+" : "")),
    figure(job.ended ? "Took" : "Time at work", duration(Math.round(job.seconds))),
    // Always one line while it runs, so that the page below does not jump as trouble comes and goes.
    isRunning && h("div.trouble", h("dt.unseen", "Now"), h("dd.hint", { title: job.trouble }, now)),
  ];
}
