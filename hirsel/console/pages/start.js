import { firstOf, send } from "../core/api.js";
import { h } from "../core/dom.js";
import { go } from "../core/router.js";
import { session } from "../core/session.js";
import { earlierJobs } from "../parts/earlier-jobs.js";
import { form } from "../parts/form.js";
import { jobFields } from "../parts/job-fields.js";
import { heading } from "../parts/page.js";
import { scopeBox } from "../parts/scope-box.js";
import { blameSeeds } from "../parts/seeds-input.js";
import { readOnly } from "../parts/states.js";

export default async function startPage({ signal }) {
  const top = heading("Start a crawl", { back: ["Jobs", "#/jobs"] });
  if (!session.canChange) return [top, readOnly()];
  const fields = jobFields(await firstOf("policies", signal));
  const earlier = earlierJobs({ verb: "Add a run to", suits: (job) => !job.is_unfinished });
  const box = scopeBox(fields.read, signal, earlier.show);
  const [seeds, ...others] = fields.elements;
  const content = form(
    h("div.with-aside", h("div.stack", seeds, earlier.element, others), h("aside", box.element)),
    {
      submit: "Start the crawl",
      onSubmit: async (values) => {
        const request = earlier.placed(await fields.read(values), values);
        const job = await send("POST", "jobs", ...request).catch(blameSeeds);
        go(["jobs", job.id]);
      },
    },
  );
  box.follow(content);
  return [top, content];
}
