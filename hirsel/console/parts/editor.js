// Editing something that another person may change meanwhile. Different fields merge; the same field is refused.

import { getVersioned, send } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { formDialog } from "./dialog.js";
import { changedKeys, entriesOf } from "./entries.js";
import { refusal, valuesOf } from "./form.js";

const STALE = 412;
const MOST_TRIES = 4;
const LONGEST_QUOTE = 300;

/**
 * Reads what is at `place` afresh. `build(record)` gives `{fields, read, stored}`: `read(values)` makes the request's
 * body, and any key of `stored` whose fields are unchanged is sent back as it was. Returns `{record, element, read, save}`.
 */
export async function openEditor(place, build, { query, signal, method = "PUT" } = {}) {
  const element = h("div");
  const fetched = async () => {
    const { record, version } = await getVersioned(place, query, signal);
    const built = build(record);
    const content = h("div.stack", built.fields);
    return { ...built, record, version, content, entries: entriesOf(content), values: valuesOf(content) };
  };
  let edition = await fetched();
  fill(element, edition.content);

  async function body() {
    const now = await edition.read(valuesOf(element));
    return edition.stored ? withChanges(edition.stored, await edition.read(edition.values), now) : now;
  }

  /** Shows the latest edition, with what was typed here on top of it. */
  async function catchUp() {
    const latest = await fetched().catch(sayIfDeleted);
    const problems = carryOver(edition, latest);
    const folds = [...element.querySelectorAll("details")];
    latest.content.querySelectorAll("details").forEach((fold, at) => (fold.open = folds[at]?.open));
    fill(element, (edition = latest).content);
    element.dispatchEvent(new Event("input", { bubbles: true }));
    if (!problems.length) return;
    const advice = "Nothing was saved. The form now has their changes and yours: check it, and save again.";
    throw refusal([...problems, { message: advice }]);
  }

  async function save() {
    for (let tries = 1; ; tries++) {
      try {
        return await send(method, place, await body(), { headers: { "If-Match": edition.version } });
      } catch (error) {
        if (error.status === 404) sayIfDeleted(error);
        if (error.status !== STALE || tries === MOST_TRIES) throw error;
      }
      await catchUp();
    }
  }

  return { record: edition.record, element, read: (values) => edition.read(values), save };
}

/** The same for something that does not exist yet. `create(body, values)` saves it. */
export function newEditor({ fields, read }, create) {
  const element = h("div.stack", fields);
  return { element, read, save: async () => create(await read(valuesOf(element)), valuesOf(element)) };
}

/** `onDone` is called once it is saved, and the dialog then shows what `onDone` returns. */
export function editorDialog(title, editor, onDone) {
  formDialog(title, editor.element, { submit: "Save", onSubmit: () => editor.save().then(onDone) });
}

/** Saves under a name that must not be in use. `field` holds that name. */
export async function saveNew(place, body, field) {
  try {
    return await send("PUT", place, body, { headers: { "If-None-Match": "*" } });
  } catch (error) {
    throw error.status === STALE ? refusal([{ field, message: error.message }]) : error;
  }
}

/** Copies what was changed in `old`'s form to `latest`'s, and returns a problem for each change that clashes. */
function carryOver(old, latest) {
  const [mine, theirs] = [entriesOf(old.content), latest.entries];
  const changedIn = (entries) => changedKeys(old.entries, entries).filter((key) => entries.get(key).isShown);
  const [byMe, byThem] = [changedIn(mine), changedIn(theirs)];
  for (const key of byMe) if (theirs.has(key)) mine.get(key).copyTo(theirs.get(key));

  const who = latest.record.holder ?? "Someone";
  const merged = entriesOf(latest.content);
  const isDropped = (key) => !merged.get(key)?.isShown;
  const clashes = byThem.filter(
    (key) => isDropped(key) || (byMe.includes(key) && mine.get(key).value !== theirs.get(key).value),
  );
  // A secret is never read back, so a change that does not show may have been to one.
  const secrets = byThem.length ? [] : byMe.filter((key) => mine.get(key).isSecret);
  const problem = ({ name }, message) => ({ field: name, message });
  return [
    ...clashes
      .map((key) => theirs.get(key))
      .map((each) =>
        problem(each, `While you were editing, ${who} changed “${each.label}” to ${quoted(each)}.`),
      ),
    ...byMe
      .filter(isDropped)
      .map((key) => mine.get(key))
      .map((each) =>
        problem(each, `After what ${who} changed, “${each.label}” (${quoted(each)}) does not apply.`),
      ),
    ...secrets.map((key) =>
      problem(mine.get(key), `While you were editing, ${who} set a new password or key.`),
    ),
  ];
}

function quoted({ text }) {
  if (!text) return "nothing";
  return `“${text.length > LONGEST_QUOTE ? `${text.slice(0, LONGEST_QUOTE)}…` : text}”`;
}

function withChanges(stored, before, after) {
  const keys = Object.keys({ ...before, ...after });
  const changed = keys.filter((key) => JSON.stringify(before?.[key]) !== JSON.stringify(after?.[key]));
  return { ...stored, ...Object.fromEntries(changed.map((key) => [key, after?.[key]])) };
}

function sayIfDeleted(error) {
  if (error.status !== 404) throw error;
  throw refusal([{ message: "Someone deleted this while you were editing it. Nothing was saved." }]);
}
