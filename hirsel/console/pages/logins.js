import { pagesOf, path, send } from "../core/api.js";
import { h } from "../core/dom.js";
import { splitList } from "../core/format.js";
import { changeButton, rowButton } from "../parts/buttons.js";
import { deleteDialog } from "../parts/dialog.js";
import { editorDialog, newEditor, openEditor } from "../parts/editor.js";
import { checkField, textField } from "../parts/fields.js";
import { badge, heading, titled } from "../parts/page.js";
import { withPreview } from "../parts/preview.js";
import { rowsField } from "../parts/rows.js";
import { empty } from "../parts/states.js";
import { pagedTable } from "../parts/table.js";

const LEAD =
  "Accounts for sites that need one. A crawl uses them only if it is set to sign in. Passwords are never shown again.";

export default function loginsPage({ signal }) {
  const remove = ({ domain }) =>
    deleteDialog(
      `Delete the login for ${domain}?`,
      "Its passwords are forgotten.",
      path`logins/${domain}`,
      list.reload,
    );
  const account = ({ username, working }) =>
    h("div.labelled", h("span.url", username), !working && badge("bad", "Not working"));
  const list = pagedTable({
    label: "Logins",
    columns: [
      {
        title: "Site",
        kind: "main",
        cell: ({ domain, login_url }) => titled(h("strong", domain), login_url),
      },
      { title: "Accounts", kind: "prose", cell: ({ users }) => (users.length ? users.map(account) : "None") },
      {
        kind: "tools",
        cell: (login) => [
          rowButton("Change…", login.domain, () => edit(login.domain, list.reload)),
          rowButton("Delete…", login.domain, () => remove(login)),
        ],
      },
    ],
    load: pagesOf("logins"),
    signal,
    whenEmpty: () => empty("No login is saved", "Add one to capture pages that only members can see."),
  });
  const add = changeButton("Add a login…", () => edit(null, list.reload), { style: "primary" });
  return [heading("Logins", { lead: LEAD, actions: add }), list];
}

async function edit(domain, onDone) {
  const editor = domain
    ? await openEditor(path`logins/${domain}`, loginFields)
    : newEditor(loginFields({ users: [{}] }), (login) => send("POST", "logins", login));
  editorDialog(domain ? `Login for ${domain}` : "Add a login", editor, () => {
    onDone();
    return "The login is saved.";
  });
}

function loginFields({ domain, login_url, login_test, trusted_certificates = [], users }) {
  const accountFields = ({ username, working }) => [
    textField("username", "User name", { value: username, required: true }),
    textField("password", "Password", {
      type: "password",
      autocomplete: "new-password",
      required: !username,
      placeholder: username && "Unchanged",
    }),
    working === false && checkField("working", "Try it again", { hint: "The site refused it." }),
  ];
  const place = [
    !domain && textField("domain", "Site", { required: true, placeholder: "example.org" }),
    textField("login_url", "Address of the login form", {
      value: login_url,
      type: "url",
      required: true,
      placeholder: "https://example.org/login",
    }),
  ];
  const fields = [
    withPreview(place, (values, signal) => reachOf({ domain, ...values }, signal)),
    textField("login_test", "Text that shows once signed in (optional)", {
      value: login_test,
      placeholder: "Sign out",
    }),
    textField("trusted_certificates", "Trusted certificates (optional)", {
      value: trusted_certificates.join(", "),
      hint: "For a site whose certificate cannot be verified. Give its fingerprint, which a failed login shows, once the site's owner has confirmed it.",
    }),
    rowsField("users", users, accountFields, { noun: "Account" }),
  ];
  const read = ({ trusted_certificates: trusted, ...values }) => ({
    login_test: null,
    users: [],
    ...values,
    trusted_certificates: splitList(trusted),
  });
  return { fields, read };
}

async function reachOf({ domain, login_url }, signal) {
  if (!domain) return null;
  const { hosts } = await send("POST", "check/login", { domain }, { signal });
  const form = URL.parse(login_url);
  return [
    h("p.url", `It will be used on ${hosts.join(" and ")}, and on no other subdomain.`),
    form?.host && h("p.hint.url", `Passwords go only to that site and to the form at ${form.origin}.`),
  ];
}
