import { get } from "../core/api.js";
import { h } from "../core/dom.js";
import { session } from "../core/session.js";
import { checkField, textField } from "../parts/fields.js";
import { form, mistake } from "../parts/form.js";
import { brand } from "../parts/page.js";
import { notice } from "../parts/states.js";

export function signInPage(reason, onSignedIn) {
  const fields = [
    textField("token", "Token", {
      type: "password",
      required: true,
      autocomplete: "current-password",
      hint: "Ask whoever runs Hirsel for one. If that is you, the server said where to find it when it started.",
    }),
    checkField("stay", "Stay signed in on this computer"),
  ];
  const onSubmit = async ({ token, stay }) => {
    const refusal = mistake("token", "That token is not accepted. Check that all of it was copied.");
    if (!/^[!-~]+$/.test(token.trim())) throw refusal;
    session.token = token.trim();
    session.me = await get("me").catch((error) => {
      throw [401, 403].includes(error.status) ? refusal : error;
    });
    session.keep({ forLater: stay });
    onSignedIn();
  };
  const content = form(fields, { submit: "Sign in", onSubmit });
  return h("main.sign-in", h("div.card.stack", brand(), h("h1", "Sign in"), notice("warn", reason), content));
}
