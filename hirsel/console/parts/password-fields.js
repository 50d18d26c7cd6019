// Choosing a password, for oneself or for someone else.

import { changePassword } from "../core/ways-in.js";
import { formDialog } from "./dialog.js";
import { textField } from "./fields.js";
import { mistake } from "./form.js";

const SECRET = { type: "password", required: true, autocomplete: "new-password" };

export function newPasswordFields(label) {
  return [
    textField("password", label, { ...SECRET, hint: "At least 10 characters. A few words make a good one." }),
    textField("again", `${label} again`, SECRET),
  ];
}

/** The form's values without the repeated password, once that is seen to match. */
export function confirmed({ again, ...values }) {
  if (again !== values.password) throw mistake("again", "The two passwords differ.");
  return values;
}

export function ownPasswordDialog() {
  const old = textField("old_password", "Present password", { ...SECRET, autocomplete: "current-password" });
  formDialog("Change your password", [old, newPasswordFields("New password")], {
    submit: "Change the password",
    onSubmit: async (values) => {
      await changePassword(confirmed(values));
      return "Your password is changed. You are signed out everywhere else.";
    },
  });
}
