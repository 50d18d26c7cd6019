import { fill, h } from "../core/dom.js";
import { signInWithPassword, signInWithToken, visitProvider } from "../core/ways-in.js";
import { button } from "../parts/buttons.js";
import { checkField, textField } from "../parts/fields.js";
import { form, mistake } from "../parts/form.js";
import { brand } from "../parts/page.js";
import { notice } from "../parts/states.js";

/** `ways` says whether anyone has a password, and names the provider if there is one. */
export function signInPage(ways, reason, onSignedIn) {
  const place = h("div.stack");
  const show = (makeForm) => {
    const offer = (text, other) => other !== makeForm && button(text, () => show(other), { style: "small" });
    fill(
      place,
      makeForm?.(onSignedIn),
      h("div.actions", offer("Use a name and password", passwordForm), offer("Use a token", tokenForm)),
    );
    place.querySelector("input")?.focus();
  };
  show(ways.password ? passwordForm : ways.provider ? null : tokenForm);
  return h(
    "main.sign-in",
    h(
      "div.card.stack",
      brand(),
      h("h1", "Sign in"),
      notice("warn", reason),
      ways.provider && button(`Sign in through ${ways.provider}`, visitProvider, { style: "primary" }),
      place,
    ),
  );
}

function passwordForm(onSignedIn) {
  const fields = [
    textField("name", "Name", { required: true, autocomplete: "username", autocapitalize: "none" }),
    secretField("password", "Password", "If you have forgotten it, an operator can set a new one."),
    stayField(),
  ];
  const onSubmit = async ({ name, password, stay }) => {
    await signInWithPassword(name, password, stay);
    onSignedIn();
  };
  return form(fields, { submit: "Sign in", onSubmit, isTrivial: true });
}

function tokenForm(onSignedIn) {
  const hint =
    "Ask whoever runs Hirsel for one. If that is you, open the whole address that it printed when it started," +
    " or paste the token that it named.";
  const onSubmit = async ({ token, stay }) => {
    const refusal = mistake("token", "That token is not accepted. Check that all of it was copied.");
    if (!/^[!-~]+$/.test(token.trim())) throw refusal;
    await signInWithToken(token.trim(), stay).catch((error) => {
      throw [401, 403].includes(error.status) ? refusal : error;
    });
    onSignedIn();
  };
  return form([secretField("token", "Token", hint), stayField()], {
    submit: "Sign in",
    onSubmit,
    isTrivial: true,
  });
}

function secretField(name, label, hint) {
  return textField(name, label, { type: "password", required: true, autocomplete: "current-password", hint });
}

function stayField() {
  return checkField("stay", "Stay signed in on this computer");
}
