// Labelled controls. A field's name is its path in the request, such as `limits.max_items`.

import { h, newId } from "../core/dom.js";

export function textField(name, label, { value, hint, type = "text", ...attributes } = {}) {
  const control = h("input", { name, type, value, autocomplete: "off", spellcheck: "false", ...attributes });
  return field(label, control, hint);
}

export function areaField(name, label, { value, hint, rows = 3, ...attributes } = {}) {
  return field(label, h("textarea", { name, rows, spellcheck: "false", ...attributes }, value), hint);
}

/** A drop-down. Each option is [value, label]. */
export function selectField(name, label, options, { value, hint, ...attributes } = {}) {
  const entries = options.map(([each, text]) => h("option", { value: each, selected: each === value }, text));
  return field(label, h("select", { name, ...attributes }, entries), hint);
}

export function checkField(name, label, { value, hint } = {}) {
  const element = field(label, h("input", { name, type: "checkbox", checked: Boolean(value) }), hint);
  element.classList.add("check");
  return element;
}

/** Radio buttons. Each option is [value, label, explanation]. */
export function choiceField(name, legend, options, { value } = {}) {
  const choices = options.map(([each, text, meaning]) =>
    h(
      "label.choice",
      h("input", { type: "radio", name, value: each, checked: each === value }),
      h("span", h("strong", text), meaning && h("span.hint", meaning)),
    ),
  );
  return h("fieldset.field", h("legend", legend), h("div.choices", choices), h("p.error", { id: newId() }));
}

export function controlOf(element) {
  return element.querySelector("input, select, textarea");
}

/** Shows only the part that belongs to what is chosen in `chooser`. Hidden fields are not sent. */
export function showByChoice(chooser, parts) {
  const show = () => {
    const chosen = parts[chooser.querySelector(":checked")?.value];
    for (const part of Object.values(parts)) part.hidden = part !== chosen;
  };
  chooser.addEventListener("input", show);
  show();
}

export function side(...fields) {
  return h("div.side-by-side", fields);
}

function field(label, control, hint) {
  const id = (control.id = newId());
  control.setAttribute("aria-describedby", `${hint ? `${id}-hint ` : ""}${id}-error`);
  return h(
    "div.field",
    h("label", { for: id }, label),
    control,
    hint && h("p.hint", { id: `${id}-hint` }, hint),
    h("p.error", { id: `${id}-error` }),
  );
}
