// A form field for a list, such as rules, whose rows can be added, reordered and removed.

import { h, keepingFocus } from "../core/dom.js";
import { button } from "./buttons.js";
import { controlOf } from "./fields.js";

/**
 * `fieldsOf(item)` gives one row's fields, named without the list's own path. In an `ordered` list the first row that
 * applies decides, so new rows go above those that it came with.
 */
export function rowsField(name, items, fieldsOf, { noun, ordered = false, isOpen = true }) {
  const list = h("ol.rows");
  const changed = () => {
    [...list.children].forEach((row, place) => {
      row.firstChild.ariaLabel = `${noun} ${place + 1}`;
      for (const control of row.querySelectorAll("[name]")) {
        control.dataset.key ??= control.name;
        control.name = `${name}.${place}.${control.dataset.key}`;
      }
    });
    list.dispatchEvent(new Event("input", { bubbles: true }));
  };
  const add = (item, above = null) => {
    const raise = button("↑", () => move(() => row.previousSibling?.before(row), raise), quiet("Move up"));
    const lower = button("↓", () => move(() => row.nextSibling?.after(row), lower), quiet("Move down"));
    const remove = button("Remove", () => move(() => keepingFocus(element, () => row.remove())), quiet());
    const tools = isOpen && h("div.row-tools", ordered && [raise, lower], remove);
    const row = h("li", h("div.row-fields", { role: "group" }, fieldsOf(item)), tools);
    list.insertBefore(row, above);
    changed();
    return row;
  };
  const move = (change, focused) => {
    change();
    changed();
    focused?.focus();
  };
  const firstOld = () => [...list.children].find((row) => old.includes(row));
  const addNew = () => controlOf(add({}, ordered ? firstOld() : null)).focus();
  const more = button(`Add ${noun.toLowerCase()}`, addNew, { style: "small" });
  const element = h(
    "div.stack.tight",
    { "data-list": name, "data-label": `${noun}s` },
    list,
    isOpen && h("div", more),
  );
  const old = (items ?? []).map((item) => add(item));
  return element;
}

function quiet(label) {
  return { style: "plain small", label };
}
