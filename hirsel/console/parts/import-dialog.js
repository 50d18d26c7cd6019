// Importing WARC, ARC and WACZ files. Each is sent in parts, so that it may be of any size.

import { get, path, send } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { count, number, size } from "../core/format.js";
import { go } from "../core/router.js";
import { formDialog } from "./dialog.js";
import { checkField, controlOf, textField } from "./fields.js";
import { refusal } from "./form.js";
import { meter } from "./page.js";

const POLL_EVERY = 400; // ms
const MOST_FAULTS_SHOWN = 5;

/** Without a job's id, it asks for one. */
export function importDialog(jobId) {
  const chooser = textField("files", "Files", {
    type: "file",
    multiple: true,
    required: true,
    hint: "WARC, ARC or WACZ files, from any crawler. Choose all the files of one crawl: they become one run.",
  });
  const status = h("div.stack.tight", { role: "status" });
  const fields = [
    chooser,
    !jobId &&
      textField("job", "Job", { required: true, hint: "A name for a new job, such as old-council-site." }),
    checkField("with_login", "These were captured with a login", {
      hint: "The reading room will then never show them.",
    }),
    status,
  ];
  const closing = new AbortController();
  const { signal } = closing;
  const uploads = new Map(); // so that another try carries on where the last one stopped
  const show = (text, done, total) => fill(status, h("p.hint", text), meter("Progress", done, total || 1));

  async function onSubmit({ job = jobId, with_login }) {
    try {
      const files = [...controlOf(chooser).files];
      const total = files.reduce((sum, file) => sum + file.size, 0);
      let before = 0;
      for (const file of files) {
        await upload(file, uploads, signal, (sent) =>
          show(`Sent ${size(before + sent)} of ${size(total)}. Keep this page open.`, before + sent, total),
        );
        before += file.size;
      }
      const body = { uploads: files.map((file) => uploads.get(file).id), with_login };
      const { detail, result } = await runImport(job, body, signal, show);
      uploads.clear();
      if (result.launch === null && result.files.some((file) => file.fault_count)) {
        throw refusal([{ message: detail }, ...faultsIn(result.files).map((message) => ({ message }))]);
      }
      setTimeout(() => go(["jobs", result.job], { launch: result.is_latest ? null : result.launch }));
      return detail;
    } catch (error) {
      if (error.status === 404) uploads.clear();
      throw error;
    } finally {
      fill(status);
    }
  }

  const dialog = formDialog("Import files", fields, { submit: "Import", onSubmit, isTrivial: true });
  dialog.addEventListener("close", () => closing.abort());
}

/** Returns once the server has taken the files in. It goes on if the page is closed. */
export async function runImport(jobId, body, signal, show = () => {}) {
  let state = await send("POST", path`jobs/${jobId}/imports`, body, { signal });
  while (state.state === "running") {
    const { stage, done = 0, total, captures } = state.progress ?? {};
    const doing =
      stage === "adding"
        ? `Adding ${number(done)} of ${count(total, "capture")}.`
        : `Reading: ${count(captures ?? 0, "capture")} so far.`;
    show(`${doing} This goes on if you leave the page.`, done, total);
    await new Promise((resolve) => setTimeout(resolve, POLL_EVERY));
    state = await get(path`imports/${state.id}`, {}, signal);
  }
  if (state.state === "failed") throw refusal([{ message: state.detail }]);
  return state;
}

export function faultsIn(files) {
  return files.flatMap(({ name, faults, fault_count }) => {
    const lines = faults.slice(0, MOST_FAULTS_SHOWN).map(({ cause, member, offset, url }) => {
      const place = [name, member, offset !== null && `at byte ${number(offset)}`].filter(Boolean);
      return `${place.join(", ")}: ${cause}${url ? ` (${url})` : ""}.`;
    });
    const more = fault_count - lines.length;
    return more > 0 ? [...lines, `${name} has ${count(more, "more fault")}.`] : lines;
  });
}

async function upload(file, uploads, signal, onSent) {
  if (!uploads.has(file)) {
    uploads.set(file, await send("POST", "uploads", { name: file.name, size: file.size }, { signal }));
  }
  for (let known = uploads.get(file); known.received < file.size; uploads.set(file, known)) {
    onSent(known.received);
    const part = file.slice(known.received, known.received + known.part_size);
    known = await send("PUT", path`uploads/${known.id}`, part, { query: { offset: known.received }, signal });
  }
}
