// A form that sends its values and shows each of the server's errors beside the field that it names.

import { fill, h } from "../core/dom.js";
import { whileBusy } from "./buttons.js";
import { told } from "./remedies.js";
import { markSaved } from "./unsaved.js";

const SIGNED_OUT = "You had been signed out, so this was not saved. Send it again.";

/** Without `submit` text, the form is read-only. Unless `isTrivial`, leaving it half filled asks first. */
export function form(content, { submit, onSubmit, others, style = "primary", isTrivial = false }) {
  const summary = h("div.notice.bad", { role: "alert", tabindex: -1 });
  const send = submit && h("button", { type: "submit", class: style }, submit);
  const element = h(
    "form.stack",
    { novalidate: true },
    h("fieldset.stack", { disabled: !submit }, content),
    summary,
    h("div.actions", send, others),
  );
  element.addEventListener("input", ({ target }) => complain(target, ""));
  element.addEventListener("submit", (event) => {
    event.preventDefault();
    if (send) whileBusy(send, () => attempt(element, summary, submitted));
  });
  const watch = () => send && !isTrivial && markSaved(element);
  const submitted = async (values) => {
    await onSubmit(values);
    watch();
  };
  watch();
  return element;
}

/** The named controls as nested maps and lists. Those that are blank, or hidden, are left out. */
export function valuesOf(element) {
  const values = {};
  for (const control of controlsIn(element)) {
    const value = valueOf(control);
    if (value === "") continue;
    const path = control.name.split(".");
    const parent = path
      .slice(0, -1)
      .reduce((map, key, depth) => (map[key] ??= /^\d+$/.test(path[depth + 1]) ? [] : {}), values);
    parent[path.at(-1)] = value;
  }
  return values;
}

/** A field error like the server's, for a mistake that is found before anything is sent. */
export function mistake(field, message) {
  return refusal([{ field, message }]);
}

export function refusal(problems) {
  return Object.assign(new Error(problems[0].message), { status: 0, problems });
}

async function attempt(element, summary, onSubmit) {
  fill(summary);
  for (const control of element.querySelectorAll("[aria-invalid]")) complain(control, "");
  const blank = controlsIn(element).filter((control) => control.required && !control.value.trim());
  if (blank.length) {
    return show(
      element,
      summary,
      blank.map(({ name }) => ({ field: name, message: "Fill this in." })),
    );
  }
  try {
    await onSubmit(valuesOf(element));
  } catch (error) {
    if (error.name === "AbortError") return;
    const message = error.status === 401 && !element.isConnected ? SIGNED_OUT : error.message;
    show(element, summary, error.problems?.length ? error.problems : [{ message, remedy: error.remedy }]);
    if (error.status === undefined) throw error;
  }
}

function show(element, summary, problems) {
  const controls = controlsIn(element);
  const placed = Map.groupBy(problems, ({ field }) => controlFor(controls, field));
  for (const [control, own] of placed) {
    const messages = own.map((problem) => toldBriefly(problem, Boolean(control)));
    if (control) complain(control, messages.flatMap((each, place) => [place > 0 && "\n", each]));
    else
      fill(
        summary,
        messages.map((message) => h("p", message)),
      );
  }
  const first = controls.find((control) => placed.has(control));
  for (const control of placed.keys()) control?.closest("details")?.setAttribute("open", "");
  (first ?? summary).focus();
}

/** The control with that path, else the nearest one above it, else the first one below it. */
function controlFor(controls, field) {
  const path = `${(field ?? "").replaceAll(/\[(\d+)\]/g, ".$1")}.`;
  return (
    controls.findLast(({ name }) => path.startsWith(`${name}.`)) ??
    controls.find(({ name }) => `${name}.`.startsWith(path))
  );
}

/** Names the setting, unless the message is beside its field. */
export function toldBriefly({ brief, plain, message, remedy }, isBesideField = false) {
  return told({ message: ((isBesideField || remedy) && brief) || plain || message, remedy });
}

function complain(control, message) {
  const place = control.closest(".field")?.querySelector(".error");
  if (!place) return;
  fill(place, message);
  control.ariaInvalid = message ? "true" : null;
}

function controlsIn(element) {
  return [...element.querySelectorAll("[name]")].filter((control) => !control.closest("[hidden]"));
}

function valueOf(control) {
  if (control.type === "checkbox") return control.checked;
  if (control.type === "radio") return control.checked ? control.value : "";
  if (control.type === "file") return control.files[0] ?? "";
  return control.type === "password" ? control.value : control.value.trim();
}
