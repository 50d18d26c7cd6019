import { act, pagesOf, path } from "../core/api.js";
import { h } from "../core/dom.js";
import { session } from "../core/session.js";
import { changeButton, rowButton } from "../parts/buttons.js";
import { deleteDialog, formDialog } from "../parts/dialog.js";
import { choiceField, textField } from "../parts/fields.js";
import { mistake } from "../parts/form.js";
import { badge, heading, titled, when } from "../parts/page.js";
import { confirmed, newPasswordFields } from "../parts/password-fields.js";
import { empty } from "../parts/states.js";
import { pagedTable } from "../parts/table.js";

const ROLES = [
  ["viewer", "Viewer", "Reads and downloads, and changes nothing."],
  ["curator", "Curator", "Also crawls, schedules and describes."],
  [
    "operator",
    "Operator",
    "Also deletes, and looks after people, machines, packages and rules for every job.",
  ],
];

export default function peoplePage({ signal }) {
  const tools = (person) => [
    rowButton(person.role ? "Change role…" : "Give a role…", person.name, () => setRole(person, list.reload)),
    person.signs_in_by === "password" &&
      !isMe(person) &&
      rowButton("Set password…", person.name, () => setPassword(person, list.reload)),
    rowButton("Remove…", person.name, () => remove(person, list.reload)),
  ];
  const list = pagedTable({
    label: "People",
    columns: [
      { title: "Name", kind: "main", cell: nameOf },
      { title: "Role", cell: roleOf },
      {
        title: "Last signed in",
        kind: "time",
        cell: ({ last_signed_in }) => when(last_signed_in) || "Never",
      },
      { kind: "tools", cell: tools },
    ],
    load: pagesOf("people"),
    signal,
    whenEmpty: () =>
      empty("Nobody has an account yet", "Add each person, and History will say who changed what."),
  });
  const actions = changeButton("Add a person…", () => add(list.reload), { style: "primary" });
  return [heading("People", { lead: "Who may sign in, and what each may do.", actions }), list];
}

function isMe({ name }) {
  return name === session.me.holder && ["password", "provider"].includes(session.me.signed_in_by);
}

function nameOf(person) {
  const { name, signs_in_by, email, subject } = person;
  const way = signs_in_by === "provider" && `Signs in through their institution, as ${email ?? subject}`;
  return titled([h("strong", name), isMe(person) && " (you)"], way);
}

function roleOf({ role }) {
  const title = ROLES.find(([each]) => each === role)?.[1];
  return title ? badge(role === "viewer" ? "quiet" : "busy", title) : badge("warn", "Waiting for a role");
}

function add(onDone) {
  const fields = [
    textField("name", "Name", { required: true, hint: "They sign in with it, and History shows it." }),
    choiceField("role", "Role", ROLES, { value: "curator" }),
    newPasswordFields("Password"),
  ];
  formDialog("Add a person", fields, {
    submit: "Add the person",
    onSubmit: (values) => act("POST", "people", confirmed(values)).finally(onDone),
  });
}

function setRole({ name, role }, onDone) {
  const fields = [
    choiceField("role", "Role", ROLES, { value: role }),
    role && h("p.hint", "A lower role signs them out at once."),
  ];
  formDialog(`The role of ${name}`, fields, {
    submit: "Save",
    onSubmit: (values) => {
      if (!values.role) throw mistake("role", "Choose a role.");
      return act("PUT", path`people/${name}/role`, values).finally(onDone);
    },
  });
}

function setPassword({ name }, onDone) {
  const fields = [newPasswordFields("New password"), h("p.hint", "They are signed out at once.")];
  formDialog(`A new password for ${name}`, fields, {
    submit: "Set the password",
    onSubmit: (values) => act("PUT", path`people/${name}/password`, confirmed(values)).finally(onDone),
  });
}

function remove({ name, role }, onDone) {
  const tokens = role === "operator" ? " Any tokens that they made go on working until you revoke them." : "";
  const consequence = `They are signed out at once. Their crawls, and their name in History, are kept.${tokens}`;
  deleteDialog(`Remove ${name}?`, consequence, path`people/${name}`, onDone, "Remove");
}
