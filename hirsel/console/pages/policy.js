// One policy: a new one, a copy, one to change, or one that can only be read.

import { firstOf, get, path, send } from "../core/api.js";
import { h } from "../core/dom.js";
import { go, hrefOf } from "../core/router.js";
import { session } from "../core/session.js";
import { button, changeLink } from "../parts/buttons.js";
import { deleteDialog } from "../parts/dialog.js";
import { newEditor, openEditor } from "../parts/editor.js";
import { textField } from "../parts/fields.js";
import { form } from "../parts/form.js";
import { card, heading } from "../parts/page.js";
import { notice, readOnly } from "../parts/states.js";
import { toast } from "../parts/toast.js";
import { blameRules, policyFields, policyOf } from "./policy-fields.js";

export default async function policyPage({ name, query, signal }) {
  const original = name ?? query.get("from");
  const top = heading(name ?? "New policy", {
    back: ["Policies", "#/policies"],
    actions: name && changeLink("Make a copy", hrefOf(["new", "policies"], { from: name }), null),
  });
  if (!name && !session.canChange) return [top, readOnly()];
  const [line, solvers] = await Promise.all([
    original && get(path`policies/${original}`, {}, signal),
    firstOf("solvers", signal),
  ]);
  const isOpen = session.canChange && (!name || line.editable);

  const build = ({ policy: { url_normalisation, ...policy } }) => {
    const stored = { url_normalization: url_normalisation, ...policy };
    const naming = textField("name", "Name", { value: original && `${original} (copy)`, required: true });
    const fields = [!name && card(null, naming), policyFields(stored, solvers, isOpen)];
    return { fields, read: policyOf, stored };
  };
  const create = (policy) => send("POST", "policies", policy, { query: { copy_of: original } });
  const editor =
    name && line.editable
      ? await openEditor(path`policies/${name}`, build, { signal })
      : newEditor(build(line ?? { policy: {} }), create);

  const onSubmit = async (values) => {
    await editor.save().catch((error) => blameRules(error, policyOf(values)));
    toast("The policy is saved. Runs that have begun keep it as it was.");
    go(["policies"]);
  };
  const remove = () =>
    deleteDialog(`Delete ${name}?`, "Crawls that have begun are not affected.", path`policies/${name}`, () =>
      go(["policies"]),
    );
  return h(
    "div.stack.narrow",
    top,
    name &&
      !line.editable &&
      notice(
        "quiet",
        `This policy is ${line.source === "folder" ? "a file on the server" : "built in"}, so it cannot be changed here. A copy can.`,
      ),
    notice("bad", line?.error),
    form(editor.element, {
      submit: isOpen && "Save the policy",
      onSubmit,
      others: isOpen && name && button("Delete…", remove),
    }),
  );
}
