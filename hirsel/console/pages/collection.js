// One collection: its description, its sites, and publishing it.

import { act, firstOf, get, getVersioned, pagesOf, path } from "../core/api.js";
import { h, outsideLink, update } from "../core/dom.js";
import { count, size } from "../core/format.js";
import { go, hrefOf } from "../core/router.js";
import { session } from "../core/session.js";
import { keepFresh } from "../core/timing.js";
import { button, changeButton, rowButton } from "../parts/buttons.js";
import { collectionBadge } from "../parts/collection-badge.js";
import { confirmDialog, deleteDialog, formDialog } from "../parts/dialog.js";
import { downloadExport } from "../parts/downloads.js";
import { descriptionFacts, descriptionFields } from "../parts/dublin-core.js";
import { editorDialog, openEditor } from "../parts/editor.js";
import { selectField } from "../parts/fields.js";
import { refusal } from "../parts/form.js";
import { badge, card, heading, subheading, titled } from "../parts/page.js";
import { blameSeeds, seedsInput, uploadOf } from "../parts/seeds-input.js";
import { empty, notice } from "../parts/states.js";
import { pagedTable } from "../parts/table.js";

const SITES_NAMED = 10;
const STALE = 412;

export default async function collectionPage({ name, signal }) {
  const place = path`curated-collections/${name}`;
  const top = h("div.stack");
  const view = { place, reload: () => Promise.all([show(), list.reload()]).then(() => undefined) };
  const show = async () => update(top, topOf(view, await get(place, {}, signal)));
  await show();
  keepFresh(signal, show);
  const list = pagedTable({
    label: "Sites",
    columns: [
      { title: "Site", kind: "main", cell: described },
      {
        title: "Job",
        cell: ({ job_id, job_name }) => h("a.url", { href: hrefOf(["jobs", job_id]) }, job_name),
      },
      { title: "State", cell: stateOf },
      {
        kind: "tools",
        cell: (site) => [
          rowButton("Describe…", site.url, () => describeSite(view, site)),
          rowButton("Remove…", site.url, () => remove(view, site)),
        ],
      },
    ],
    load: pagesOf(`${place}/sites`),
    signal,
    whenEmpty: () => empty("It has no sites yet", "Add a job, or name this collection when you start a crawl."),
  });
  const adding = [changeButton("Add a job…", () => addJob(view)), changeButton("Add seeds…", () => addSeeds(view))];
  return [top, subheading("Sites", null, adding), list];
}

function topOf(view, collection) {
  const { id, title, published, waiting, sites, description } = collection;
  const room = published && session.me.room_url?.replace(/\/$/, "");
  const download = async () => {
    const bytes = await downloadExport(`${view.place}/prepared-export`);
    return `The file is ready (${size(bytes)}), and your browser is downloading it.`;
  };
  const erase = () =>
    deleteDialog("Delete this collection?", "Its jobs and their captures are kept.", view.place, () =>
      go(["collections"]),
    );
  const actions = [
    (!published || waiting > 0) &&
      changeButton("Publish…", () => publish(view), { role: "operator", style: "primary" }),
    room && outsideLink(`${room}/${path`collections/${id}`}`, "See as a reader", { class: "button" }),
    changeButton("Describe…", () => describe(view)),
    sites > 0 && button("Download", download),
    published ? changeButton("Make private…", () => unpublish(view)) : changeButton("Delete…", erase),
  ];
  return [
    heading(title, { back: ["Collections", "#/collections"], lead: collectionBadge(collection), actions }),
    waiting > 0 &&
      notice("warn", "What has joined since it was published stays private until an operator publishes it again."),
    card(null, descriptionFacts(description)),
  ];
}

function described({ url, description, has_login }) {
  return titled(
    h("strong", description.title?.[0] ?? url),
    description.title && url,
    description.subject?.join("; "),
    has_login && "It was captured with a login, and readers never see such captures.",
  );
}

function stateOf({ is_published, is_waiting }) {
  if (is_waiting) return badge("warn", is_published ? "A later run waits" : "Waiting");
  return is_published ? badge("good", "Published") : badge("quiet", "Private");
}

async function describe(view) {
  const build = ({ description }) => descriptionFields(description, { needsTitle: true });
  editorDialog("Describe the collection", await openEditor(view.place, build, { method: "PATCH" }), view.reload);
}

async function describeSite(view, { job_id, url }) {
  const place = path`jobs/${job_id}/seed-description?seed=${url}`;
  editorDialog("Describe the site", await openEditor(place, descriptionFields, { method: "PATCH" }), view.reload);
}

/** Makes a change, and gives the server's sentence once the page shows it. */
async function change(view, method, part, ...rest) {
  const said = await act(method, `${view.place}/${part}`, ...rest);
  await view.reload();
  return said;
}

async function addJob(view) {
  const jobs = (await firstOf("jobs")).map(({ id, name }) => [id, name]);
  const hint = "With all of its seeds and runs, past and to come.";
  formDialog("Add a job", selectField("job", "Job", [["", "Choose…"], ...jobs], { required: true, hint }), {
    submit: "Add",
    isTrivial: true,
    onSubmit: ({ job }) => change(view, "POST", "members", { job }),
  });
}

function addSeeds(view) {
  const advice = "These must have been seeds of some job. A table's columns, such as Title and Subject, describe them.";
  formDialog("Add seeds", [h("p.hint", advice), seedsInput()], {
    submit: "Add",
    onSubmit: async (values) => change(view, "POST", "members", await uploadOf(values)).catch(blameSeeds),
  });
}

function remove(view, { job_id, job_name, url, with_job }) {
  const [title, what] = with_job
    ? ["Remove its whole job?", `This site joined with the job “${job_name}”. All of that job's sites leave`]
    : ["Remove this site?", `${url} leaves`];
  const query = { job: job_id, seed: with_job ? null : url };
  confirmDialog(title, `${what} the collection. The captures are kept.`, "Remove", () =>
    change(view, "DELETE", "members", undefined, { query }),
  );
}

async function publish(view) {
  const { record, version } = await getVersioned(view.place);
  const { items } = await get(`${view.place}/sites`, { waiting: record.published, limit: SITES_NAMED });
  const sites = record.published ? record.waiting : record.sites;
  const content = [
    h("p", `Anyone who can reach the reading room will see ${count(sites, "site")}, with every run, past and to come.`),
    h(
      "ul",
      items.map(({ url }) => h("li.url", url)),
      sites > items.length && h("li", `and ${count(sites - items.length, "other")}`),
    ),
    h("p.hint", "What is withheld, or was captured with a login, stays hidden. Sites that join later wait for you."),
  ];
  const sayIfStale = (error) => {
    const message = "The collection has changed, so nothing was published. Go back, and look at it again.";
    throw error.status === STALE ? refusal([{ message }]) : error;
  };
  formDialog(`Publish ${record.title}?`, content, {
    submit: "Publish",
    isTrivial: true,
    onSubmit: () =>
      change(view, "POST", "publish", undefined, { headers: { "If-Match": version } }).catch(sayIfStale),
  });
}

function unpublish(view) {
  const consequence = "It leaves the reading room at once. Only an operator can publish it again.";
  confirmDialog("Make this collection private?", consequence, "Make private", () => change(view, "POST", "unpublish"));
}
