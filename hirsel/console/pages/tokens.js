import { pagesOf, path, send } from "../core/api.js";
import { h } from "../core/dom.js";
import { changeButton, rowButton } from "../parts/buttons.js";
import { deleteDialog, formDialog, openDialog } from "../parts/dialog.js";
import { choiceField, controlOf, textField } from "../parts/fields.js";
import { badge, heading, titled, when } from "../parts/page.js";
import { empty } from "../parts/states.js";
import { pagedTable } from "../parts/table.js";

const ACCESS = [
  ["read", "Read-only", "Reads, and changes nothing."],
  ["full", "Full", "Can do all that an operator can."],
];

export default function tokensPage({ signal }) {
  const revoke = (name) =>
    deleteDialog(
      `Revoke the token of ${name}?`,
      "It stops working at once.",
      path`tokens/${name}`,
      list.reload,
      "Revoke",
    );
  const list = pagedTable({
    label: "Tokens",
    columns: [
      { title: "Holder", kind: "main", cell: ({ name }) => titled(h("strong", name)) },
      {
        title: "Access",
        cell: ({ access }) => (access === "full" ? badge("busy", "Full") : badge("quiet", "Read-only")),
      },
      { title: "Made", kind: "time", cell: ({ created }) => when(created) },
      { kind: "tools", cell: ({ name }) => rowButton("Revoke…", name, () => revoke(name)) },
    ],
    load: pagesOf("tokens"),
    signal,
    whenEmpty: () =>
      empty(
        "There is only the server's own token",
        "Give each program one of its own, and History will say which changed what.",
      ),
  });
  const add = changeButton("Make a token…", () => create(list.reload), { style: "primary" });
  return [heading("Tokens", { lead: "A token lets a program use Hirsel.", actions: add }), list];
}

function create(onDone) {
  const fields = [
    textField("name", "Holder's name", { required: true }),
    choiceField("access", "Access", ACCESS, { value: "read" }),
  ];
  const dialog = formDialog("Make a token", fields, {
    submit: "Make the token",
    onSubmit: async (values) => {
      const { name, token } = await send("POST", "tokens", values);
      dialog.close();
      onDone();
      const field = textField("token", "Token", {
        value: token,
        readonly: true,
        hint: "Copy it now: it is not shown again.",
      });
      openDialog(`The token of ${name}`, field);
      controlOf(field).select();
    },
  });
}
