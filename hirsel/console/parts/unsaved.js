// Asks before anything that was typed into a form is thrown away.

import { changedKeys, entriesOf } from "./entries.js";

const whenSaved = new WeakMap();
let setAside = null;

/** From now on, any change to the form counts as unsaved. */
export function markSaved(form) {
  whenSaved.set(form, entriesOf(form));
}

export function hasUnsaved(within = document) {
  return [...within.querySelectorAll("form")].some(
    (form) => whenSaved.has(form) && changedKeys(whenSaved.get(form), entriesOf(form)).length > 0,
  );
}

export function mayDiscard(within = document) {
  return !hasUnsaved(within) || confirm("What you have entered has not been saved. Discard it?");
}

/** Takes the page and its dialogs off the screen, as they are, while the person signs in again. */
export function putAside(main, holder) {
  const dialogs = [...document.querySelectorAll("dialog")];
  setAside = { holder, dialogs, content: [...main.childNodes], hash: location.hash, title: document.title };
  for (const dialog of dialogs) {
    dialog.remove();
    dialog.open = false; // `close()` would end it
  }
}

export function isPutAside() {
  return Boolean(setAside);
}

/** Passwords that one person typed are not handed to another. */
export function bringBack(main, holder) {
  const { dialogs, content, hash, title, holder: typist } = setAside;
  setAside = null;
  history.replaceState(null, "", hash);
  document.title = title;
  main.replaceChildren(...content);
  document.body.append(...dialogs);
  for (const dialog of dialogs) dialog.showModal();
  if (holder !== typist) for (const each of document.querySelectorAll("[type=password]")) each.value = "";
}

addEventListener("beforeunload", (event) => (setAside || hasUnsaved()) && event.preventDefault());
