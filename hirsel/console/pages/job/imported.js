// What a job's page says of a run that was imported.

import { h } from "../../core/dom.js";
import { count, size } from "../../core/format.js";
import { changeButton } from "../../parts/buttons.js";
import { faultsIn, importDialog, runImport } from "../../parts/import-dialog.js";
import { card, titled } from "../../parts/page.js";
import { notice } from "../../parts/states.js";

const MOST_FILES = 10;

export function importingNotice(view) {
  const carryOn = async () => {
    const { detail } = await runImport(view.job.id, {});
    await view.refresh();
    return detail;
  };
  return notice(
    "quiet",
    "The files are still being imported. If the figures have stopped growing, the import was interrupted. ",
    changeButton("Carry on importing", carryOn, { style: "small" }),
  );
}

export function filesCard(view, { files, revisits_waiting, examples_waiting, login_sites }) {
  const faults = faultsIn(files.filter((file) => !file.replaced_by)).slice(0, MOST_FILES);
  const sites = login_sites.includes("*") ? "all of this run" : login_sites.slice(0, MOST_FILES).join(", ");
  return card(
    "Imported from",
    files.slice(0, MOST_FILES).map(fileLine),
    files.length > MOST_FILES && h("p.hint", "And more, which the report lists."),
    faults.map((fault) => notice("warn", h("span.url", fault))),
    revisits_waiting > 0 &&
      notice(
        "warn",
        `${count(revisits_waiting, "capture")} cannot be shown, since the crawler noted only that an earlier one`,
        " had the same content. Import the earlier files. One such is ",
        h("span.url", examples_waiting[0]),
      ),
    sites && notice("quiet", `Captured with a login, and so never public: ${sites}.`),
    (faults.length > 0 || revisits_waiting > 0) &&
      h("div.actions", changeButton("Import other copies…", () => importDialog(view.job.id))),
  );
}

function fileLine({ name, size: bytes, software, captures, duplicates, replaced_by }) {
  const facts = [
    size(bytes),
    software[0] && `written by ${software[0]}`,
    count(captures, "capture"),
    duplicates > 0 && `${count(duplicates, "capture")} that the job had already`,
    replaced_by && `damaged, and replaced by ${replaced_by}`,
  ];
  return h("div", titled(name, facts.filter(Boolean).join(", ")));
}
