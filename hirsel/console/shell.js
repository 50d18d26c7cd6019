// What surrounds every page: the menu, who is signed in, and the banner for a lost connection.

import { fill, h, outsideLink, update } from "./core/dom.js";
import { session } from "./core/session.js";
import { signOut } from "./core/ways-in.js";
import { button } from "./parts/buttons.js";
import { controlOf, selectField } from "./parts/fields.js";
import { brand } from "./parts/page.js";
import { ownPasswordDialog } from "./parts/password-fields.js";
import { notice } from "./parts/states.js";
import { mayDiscard } from "./parts/unsaved.js";
import { MENU, pageFor } from "./routes.js";

const THEME = "hirsel-theme";
const THEMES = [
  ["", "As the system"],
  ["light", "Light"],
  ["dark", "Dark"],
];

document.documentElement.dataset.theme = localStorage.getItem(THEME) ?? "";

export function shell() {
  const main = h("main", { tabindex: -1 });
  const lost = h("div.connection", { role: "status" });
  const outage = h("div.connection", { role: "alert" });
  const toggle = h(
    "button.menu-button",
    { type: "button", "aria-expanded": "false", "aria-controls": "menu" },
    "Menu",
  );
  toggle.addEventListener("click", () => (toggle.ariaExpanded = String(toggle.ariaExpanded !== "true")));
  const groups = Object.entries(MENU).map(([group, sections]) => [
    h("p", group),
    Object.entries(sections).map(
      ([name, { title }]) => pageFor([name]).isOpen && h("a", { href: `#/${name}` }, title),
    ),
    group === "Collect" && session.me.room_url && outsideLink(session.me.room_url, "Reading room"),
  ]);
  const nav = h("nav", { "aria-label": "Main" }, groups);
  const menu = h("div.menu", { id: "menu" }, nav, account());
  const element = h(
    "div.shell",
    button("Skip to the page", () => main.focus(), { style: "skip" }),
    h("header.rail", h("div.rail-content", h("div.rail-top", brand(), toggle), menu)),
    h("div", outage, lost, main),
  );
  return {
    element,
    main,
    holder: session.me.holder,
    markCurrent(section) {
      toggle.ariaExpanded = "false";
      for (const link of nav.querySelectorAll("a"))
        link.ariaCurrent = link.hash === `#/${section}` ? "page" : null;
    },
    showOutage: (text) => update(outage, text && notice("bad", text)),
    showLost(isLost) {
      if (isLost === lost.hasChildNodes()) return;
      fill(
        lost,
        isLost && notice("warn", "The server is not answering, so figures may be out of date. Reconnecting…"),
      );
    },
  };
}

function account() {
  const theme = selectField("theme", "Colours", THEMES, { value: document.documentElement.dataset.theme });
  controlOf(theme).addEventListener("change", ({ target }) => {
    localStorage.setItem(THEME, (document.documentElement.dataset.theme = target.value));
  });
  const { holder, role, access, signed_in_by } = session.me;
  const rights = signed_in_by === "token" ? access === "read" && ", read-only" : `, ${role}`;
  return h(
    "div.account",
    theme,
    h("p", "Signed in as ", h("strong.url", holder), rights),
    signed_in_by === "password" && button("Change password…", ownPasswordDialog, { style: "small" }),
    button("Sign out", () => mayDiscard() && signOut(), { style: "small" }),
  );
}
