// Buttons, and the rule that nobody is offered a change that their role cannot make.

import { h } from "../core/dom.js";
import { session } from "../core/session.js";
import { told } from "./remedies.js";
import { toast } from "./toast.js";

/** While `action` runs the button ignores clicks. Text that it returns, or its failure, is shown as a toast. */
export function button(text, action, { style, label } = {}) {
  const element = h("button", { type: "button", class: style, "aria-label": label }, text);
  element.addEventListener("click", () =>
    whileBusy(element, async () => {
      try {
        const result = await action();
        if (typeof result === "string") toast(result);
      } catch (error) {
        if (error.name === "AbortError") return;
        toast(told(error), "bad");
        if (error.status === undefined) throw error;
      }
    }),
  );
  return element;
}

/** `role` is needed only where it differs from the page's. */
export function changeButton(text, action, { role = session.changesNeed, ...options } = {}) {
  return session.has(role) && button(text, action, options);
}

/** A button in a table row. `about` tells a screen reader which row it is for. */
export function rowButton(text, about, action, { role } = {}) {
  return changeButton(text, action, { role, style: "small", label: `${text.replace("…", "")}: ${about}` });
}

export function changeLink(text, href, style = "primary") {
  return session.canChange && h("a.button", { href, class: style }, text);
}

/** Marks the element busy during `work`. It avoids `disabled`, which would drop the keyboard's focus. */
export async function whileBusy(element, work) {
  if (element.ariaDisabled === "true") return;
  element.ariaDisabled = "true";
  try {
    await work();
  } finally {
    element.ariaDisabled = null;
  }
}
