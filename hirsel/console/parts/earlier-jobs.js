// When a new crawl's addresses were crawled before: the offer to add it to that job.

import { fill, h } from "../core/dom.js";
import { count } from "../core/format.js";
import { choiceField } from "./fields.js";

/** `show(jobs)` takes the `earlier` of a check. `placed(job, values)` gives the request's body and options. */
export function earlierJobs({ verb, suits }) {
  const element = h("section.card", { hidden: true, "data-not-saved": true });
  let offered = [];

  function show(jobs) {
    const found = jobs.filter(suits);
    if (JSON.stringify(found) === JSON.stringify(offered)) return;
    offered = found;
    const chosen = element.querySelector(":checked")?.value;
    const options = [
      ["", "Make a new job", "Earlier jobs stay as they are."],
      ...found.map(({ id, name, launches }) => [
        id,
        `${verb} “${name}”`,
        `It has ${count(launches, "run")}, and keeps its name and tags.`,
      ]),
    ];
    const value = found.some(({ id }) => id === chosen) ? chosen : "";
    element.hidden = !found.length;
    fill(
      element,
      found.length > 0 && choiceField("joins", "This has been crawled before", options, { value }),
    );
  }

  function placed(job, { joins }) {
    const earlier = offered.find(({ id }) => id === joins);
    if (!earlier) return [job, { query: { new: true } }];
    return [{ ...job, id: earlier.id, name: earlier.name, tags: earlier.tags }];
  }
  return { element, show, placed };
}
