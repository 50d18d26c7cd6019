// Modal dialogs. The browser keeps the focus inside one, closes it on Escape and gives the focus back.

import { act } from "../core/api.js";
import { h, newId } from "../core/dom.js";
import { form } from "./form.js";
import { toast } from "./toast.js";
import { mayDiscard } from "./unsaved.js";

export function openDialog(title, content, { wide = false } = {}) {
  const id = newId();
  const close = h(
    "button.plain.close",
    { type: "button", "aria-label": "Close", onclick: () => dismiss(dialog) },
    "×",
  );
  const dialog = h(
    "dialog",
    { "aria-labelledby": id, class: wide && "wide" },
    h("h2", { id }, title),
    content,
    close,
  );
  const opener = document.activeElement;
  // A page may refuse only one `cancel` in a row, so Escape is caught before it becomes one.
  dialog.addEventListener("keydown", (event) => event.key === "Escape" && dismiss(dialog, event));
  dialog.addEventListener("cancel", (event) => event.target === dialog && dismiss(dialog, event));
  dialog.addEventListener("close", () => {
    dialog.remove();
    if (!opener.isConnected && !document.querySelector("dialog"))
      successorOf(opener)?.focus({ preventScroll: true });
  });
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** Closes once `onSubmit` has succeeded, and shows the text that it returns. */
export function formDialog(title, content, { submit, onSubmit, danger = false, isTrivial = danger }) {
  const back = h("button", { type: "button", autofocus: danger, onclick: () => dismiss(dialog) }, "Go back");
  const body = form(content, {
    submit,
    style: danger ? "danger" : "primary",
    others: back,
    isTrivial,
    onSubmit: async (values) => {
      const result = await onSubmit(values);
      dialog.close();
      if (typeof result === "string") toast(result);
    },
  });
  const dialog = openDialog(title, body);
  return dialog;
}

export function confirmDialog(title, consequence, submit, onSubmit) {
  formDialog(title, h("p", consequence), { submit, onSubmit, danger: true });
}

/** Asks first, then deletes what is at `place`. */
export function deleteDialog(title, consequence, place, onDone, submit = "Delete") {
  confirmDialog(title, consequence, submit, async () => {
    const said = await act("DELETE", place);
    onDone();
    return said;
  });
}

function dismiss(dialog, event) {
  event?.preventDefault();
  if (mayDiscard(dialog)) dialog.close();
}

/** Finds the button that opened a dialog, or its replacement if the page has been redrawn. */
function successorOf(opener) {
  const isAlike = (each) => each.textContent === opener.textContent && each.ariaLabel === opener.ariaLabel;
  return [...document.querySelectorAll("main button")].find(isAlike) ?? document.querySelector("main");
}

export function closeDialogs() {
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
}
