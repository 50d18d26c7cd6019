// Below the list of jobs: the captures that deleted jobs have left, if there are any.

import { firstOf, path } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { count, size } from "../core/format.js";
import { keepFresh } from "../core/timing.js";
import { rowButton } from "../parts/buttons.js";
import { deleteDialog } from "../parts/dialog.js";
import { folded, titled } from "../parts/page.js";

export function deletedJobs(signal) {
  const element = h("div");
  const line = ({ name, warcs, bytes }) =>
    h(
      "div.toolbar",
      h("div", titled(h("strong", name), `${count(warcs, "WARC file")}, ${size(bytes)}`)),
      rowButton("Delete its captures…", name, () => remove(name), { role: "operator" }),
    );
  const remove = (name) =>
    deleteDialog(
      `Delete the captures of ${name}?`,
      "They leave replay at once. Other jobs' pages still replay. This cannot be undone.",
      path`deleted-jobs/${name}`,
      show,
    );
  let shown;
  const show = async () => {
    const jobs = await firstOf("deleted-jobs", signal).catch(() => []); // the list above tells of a fault
    if (JSON.stringify(jobs) === shown) return; // a redraw would fold it up
    shown = JSON.stringify(jobs);
    fill(element, jobs.length > 0 && folded("Deleted jobs whose pages still replay", jobs.map(line)));
  };
  show();
  keepFresh(signal, show);
  return element;
}
