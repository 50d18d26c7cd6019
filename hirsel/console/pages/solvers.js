import { firstOf, pagesOf, path, send } from "../core/api.js";
import { h } from "../core/dom.js";
import { changeButton, rowButton } from "../parts/buttons.js";
import { deleteDialog } from "../parts/dialog.js";
import { editorDialog, newEditor, openEditor } from "../parts/editor.js";
import { checkField, selectField, side, textField } from "../parts/fields.js";
import { heading, titled } from "../parts/page.js";
import { empty } from "../parts/states.js";
import { pagedTable } from "../parts/table.js";

const LEAD =
  "Services that read the picture in a login form, for sites where you have an account. A policy names the one to use.";
const CHARACTERS = new Map([
  ["ALPHANUMERIC", "Letters and digits"],
  ["NUMERIC_ONLY", "Digits"],
  ["ALPHA_ONLY", "Letters"],
]);

export default function solversPage({ signal }) {
  const remove = async ({ id, name }) => {
    const users = (await firstOf("policies", signal))
      .filter(({ policy }) => [id, name].includes(policy.captcha_solver_id))
      .map((line) => `“${line.name}”`);
    const consequence = users.length
      ? `These policies use it, and will then have no solver: ${users.join(", ")}.`
      : "No policy uses it.";
    deleteDialog(`Delete ${name}?`, consequence, path`solvers/${id}`, list.reload);
  };
  const list = pagedTable({
    label: "CAPTCHA solvers",
    columns: [
      {
        title: "Solver",
        kind: "main",
        cell: ({ name, service_url }) => titled(h("strong", name), service_url),
      },
      { title: "Reads", cell: ({ characters }) => CHARACTERS.get(characters) },
      {
        kind: "tools",
        cell: (solver) => [
          rowButton("Change…", solver.name, () => edit(solver, list.reload)),
          rowButton("Delete…", solver.name, () => remove(solver)),
        ],
      },
    ],
    load: pagesOf("solvers"),
    signal,
    whenEmpty: () => empty("No solver is saved", "Most logins need none."),
  });
  const add = changeButton("Add a solver…", () => edit({}, list.reload), { style: "primary" });
  return [heading("CAPTCHA solvers", { lead: LEAD, actions: add }), list];
}

async function edit({ id, name }, onDone) {
  const editor = id
    ? await openEditor(path`solvers/${id}`, solverFields)
    : newEditor(solverFields({}), (solver) => send("POST", "solvers", solver));
  editorDialog(name ?? "Add a solver", editor, () => {
    onDone();
    return "The solver is saved.";
  });
}

function solverFields(solver) {
  const check = (name, label) => checkField(name, label, { value: solver[name] });
  const length = (name, label) =>
    textField(name, label, { value: solver[name], inputmode: "numeric", placeholder: "Any" });
  const fields = [
    textField("name", "Name", { value: solver.name, required: true }),
    textField("service_url", "Address of the service", {
      value: solver.service_url,
      type: "url",
      required: true,
      hint: "It must speak Antigate's protocol.",
    }),
    textField("api_key", "Key", {
      type: "password",
      autocomplete: "new-password",
      required: !solver.id,
      placeholder: solver.id && "Unchanged",
    }),
    selectField("characters", "The answer is made of", [...CHARACTERS], { value: solver.characters }),
    side(length("min_length", "Shortest answer"), length("max_length", "Longest answer")),
    h(
      "div.stack.tight",
      check("case_sensitive", "Capitals matter"),
      check("require_phrase", "It has several words"),
      check("require_math", "It is a sum to work out"),
    ),
  ];
  return { fields, read: (values) => ({ min_length: null, max_length: null, ...values }) };
}
