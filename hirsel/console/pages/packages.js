import { firstOf, get, pagesOf, path, send } from "../core/api.js";
import { h } from "../core/dom.js";
import { count, size } from "../core/format.js";
import { hrefOf } from "../core/router.js";
import { changeButton } from "../parts/buttons.js";
import { formDialog } from "../parts/dialog.js";
import { selectField, textField } from "../parts/fields.js";
import { filters } from "../parts/filters.js";
import { heading, stateBadge, titled, when } from "../parts/page.js";
import { remark } from "../parts/remedies.js";
import { empty, noMatch, notice } from "../parts/states.js";
import { pagedTable } from "../parts/table.js";
import { toast } from "../parts/toast.js";
import { remedyButtons, STAGES, stageTrack } from "./package-parts.js";

const LEAD =
  "A package is a crawl's files with their checksums and description, copied to the permanent store and verified there.";

const NO_STORE = {
  text: "This server has no permanent store.",
  remedy: { action: "set_setting", subject: "HIRSEL_STORE" },
};

export default async function packagesPage(screen) {
  const { signal } = screen;
  const search = textField("q", "Search by job or package", { type: "search" });
  const narrowing = filters(screen, [search], () => list.restart());
  const { has_store } = await get("package-stages", {}, signal);
  const link = ({ name }) => h("a", { href: hrefOf(["packages", name]) }, h("strong", name));
  const list = pagedTable({
    label: "Packages",
    columns: [
      {
        title: "Package",
        kind: "main",
        cell: (each) =>
          titled(link(each), `${count(each.warcs, "WARC")}, ${size(each.bytes)}`, each.remark && remark(each.remark)),
      },
      { title: "Job", kind: "prose", cell: ({ job_name }) => job_name },
      { title: "Stage", kind: "time", cell: (each) => [STAGES.get(each.stage), stageTrack(each)] },
      { title: "State", cell: ({ state }) => stateBadge(state) },
      { title: "Begun", kind: "time", cell: ({ created_at }) => when(created_at) },
      { kind: "tools", cell: (each) => remedyButtons(each, list.reload) },
    ],
    load: pagesOf("packages", narrowing.values),
    signal,
    refreshIf: () => has_store,
    whenEmpty: (page) => (narrowing.isSet() ? noMatch(page) : empty("Nothing has been packaged yet")),
  });
  return [
    heading("Packages", {
      lead: LEAD,
      actions:
        has_store && changeButton("Preserve a job…", () => preserve(list.reload), { style: "primary" }),
    }),
    !has_store && notice("quiet", remark(NO_STORE)),
    narrowing,
    list,
  ];
}

async function preserve(onDone) {
  const jobs = await firstOf("jobs");
  if (!jobs.length) return "There is no job to preserve yet.";
  const field = selectField(
    "job",
    "Job",
    jobs.map(({ id, name }) => [id, name || id]),
    { hint: "What it has captured since its last package is packaged." },
  );
  formDialog("Preserve a job", field, {
    submit: "Preserve",
    onSubmit: async ({ job }) => {
      const { detail, stuck } = await send("POST", path`jobs/${job}/packages`).finally(onDone);
      toast(detail, stuck.length ? "bad" : "good");
    },
  });
}
