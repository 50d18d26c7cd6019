// What can be done to a whole job.

import { act, path, send } from "../../core/api.js";
import { fill, h } from "../../core/dom.js";
import { size, splitList } from "../../core/format.js";
import { go, hrefOf } from "../../core/router.js";
import { session } from "../../core/session.js";
import { button, changeButton, changeLink } from "../../parts/buttons.js";
import { confirmDialog, formDialog } from "../../parts/dialog.js";
import { downloadExport } from "../../parts/downloads.js";
import { editorDialog, openEditor } from "../../parts/editor.js";
import { checkField, choiceField, textField } from "../../parts/fields.js";
import { importDialog } from "../../parts/import-dialog.js";
import { totalsOf } from "../../parts/runs.js";
import { collectionsDialog } from "./collections.js";

const FORMATS = [
  ["wacz", "Web archive (WACZ)", "One file with everything, which opens in ReplayWeb.page."],
  ["cdxj", "Index (CDXJ)", "A line for each capture, for other replay tools."],
  ["jsonl", "Data (JSON Lines)", "Each capture with its headers and content, for programs."],
];

export function jobActions(view) {
  const { state, ended } = view.job;
  const order = (word) => async () => {
    await send("POST", view.place(word));
    await view.refresh();
  };
  const steering = session.canChange && !view.launch && state !== "importing";
  const isOpen = !ended && state !== "cancelled"; // a large run ends some time after it is cancelled
  return [
    steering && state === "running" && button("Pause", order("pause")),
    steering && isOpen && state !== "running" && button("Resume", order("resume"), { style: "primary" }),
    steering && isOpen && button("Cancel…", () => cancel(order("cancel"))),
    steering && ended && button("Crawl again", order("launches")),
    steering && button("Import files…", () => importDialog(view.job.id)),
    button("Download…", () => chooseDownload(view)),
    changeButton("Name and tags…", () => edit(view), { label: "Edit name and tags" }),
    changeButton("Collections…", () => collectionsDialog(view.job)),
    steering && changeLink("Settings", hrefOf(["jobs", view.job.id], { settings: "next" }), null),
    steering && ended && changeButton("Delete…", () => remove(view.job), { role: "operator" }),
  ];
}

function cancel(onSubmit) {
  const consequence =
    "What has been captured is kept, but the crawl cannot be resumed. To stop for a while, pause it.";
  confirmDialog("Cancel this crawl?", consequence, "Cancel the crawl", onSubmit);
}

async function edit(view) {
  const build = ({ id, name, tags }) => ({
    fields: [
      textField("name", "Name", { value: name || id, required: true }),
      textField("tags", "Tags", { value: tags.join(", "), hint: "Put commas between them." }),
    ],
    read: (values) => ({ name: values.name, tags: splitList(values.tags) }),
    stored: {},
  });
  const editor = await openEditor(path`jobs/${view.job.id}`, build, { method: "PATCH" });
  editorDialog("Name and tags", editor, view.refresh);
}

function chooseDownload(view) {
  const progress = h("p.hint", { role: "status" });
  const fields = [
    choiceField("format", "Format", FORMATS, { value: "wacz" }),
    view.job.launches > 1 && checkField("all", "Include every run of this job"),
    !view.job.ended &&
      h("p.hint", "The crawl has not ended, so the file holds what has been captured so far."),
    progress,
  ];
  formDialog("Download", fields, {
    submit: "Download",
    isTrivial: true,
    onSubmit: async ({ format, all }) => {
      fill(progress, "The file is being prepared. A large crawl takes some minutes.");
      const query = { format, launch: all ? "all" : view.job.launch };
      const bytes = await downloadExport(view.place("prepared-export"), query).finally(() => fill(progress));
      return `The file is ready (${size(bytes)}), and your browser is downloading it.`;
    },
  });
}

async function remove({ id, name }) {
  const fields = [
    h("p", `This job has ${await totalsOf(id)}.`),
    h(
      "p",
      "The runs are removed, with their reports and history. The captures go only if you tick the box. This cannot be undone.",
    ),
    checkField("warcs", "Also delete the captured pages (its WARC files)"),
  ];
  formDialog(`Delete ${name || id}?`, fields, {
    submit: "Delete the job",
    danger: true,
    onSubmit: async ({ warcs }) => {
      const said = await act("DELETE", path`jobs/${id}`, undefined, { query: { warcs } });
      go(["jobs"]);
      return said;
    },
  });
}
