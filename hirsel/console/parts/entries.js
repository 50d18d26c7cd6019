// What a form holds, field by field: for seeing whether it has changed, and for carrying it to another form.

/**
 * A map of `{value, label, text, name, isShown, isSecret, copyTo(entry)}`. Equal `value`s mean the same content, and
 * `text` says it in words. A list of rows is one entry.
 */
export function entriesOf(element) {
  const entries = new Map();
  for (const part of element.querySelectorAll("[name], [data-list]")) {
    if (part.parentElement.closest("[data-list]") || part.closest("[data-not-saved]")) continue;
    if (part.type === "radio" && !part.checked) continue;
    const entry = part.dataset.list ? listEntry(part) : controlEntry(part);
    const key = part.type === "file" ? `${entry.name} file` : entry.name;
    entries.set(key, { ...entry, part, isShown: !part.closest("[hidden]") });
  }
  return entries;
}

/** The keys of the entries that differ. */
export function changedKeys(before, after) {
  return [...after.keys()].filter((key) => before.get(key)?.value !== after.get(key).value);
}

function controlEntry(control) {
  const label = control.closest(".field").firstChild;
  return {
    name: control.name,
    label: label.textContent,
    value: valueOf(control),
    text: textOf(control),
    isSecret: control.type === "password",
    copyTo({ part }) {
      const isSame = ({ value }) => value === control.value;
      if (control.type === "radio") {
        part = [...part.closest("fieldset").elements].find(isSame) ?? part;
        part.checked = true;
      } else if (control.type === "checkbox") part.checked = control.checked;
      else if (control.type === "file") part.files = control.files;
      else part.value = control.value;
      part.dispatchEvent(new Event("input", { bubbles: true }));
    },
  };
}

function listEntry(list) {
  const rows = [...list.querySelectorAll("li")].map((row) => [...row.querySelectorAll("[name]")]);
  const inWords = (row) => row.map(textOf).filter(Boolean).join(" ");
  return {
    name: list.dataset.list,
    label: list.dataset.label,
    value: JSON.stringify(rows.map((row) => row.map(valueOf))),
    text: rows.map(inWords).join("; "),
    isSecret: rows.flat().some((control) => control.type === "password" && control.value),
    copyTo: ({ part }) => part.replaceWith(list),
  };
}

function valueOf(control) {
  return control.type === "checkbox" ? control.checked : control.value;
}

function textOf(control) {
  if (control.type === "password") return "";
  if (control.type === "checkbox") return control.checked ? "ticked" : "not ticked";
  if (control.type === "radio") return control.closest("label").querySelector("strong").textContent;
  return control.selectedOptions?.[0]?.text ?? control.value.trim().replaceAll("\n", ", ");
}
