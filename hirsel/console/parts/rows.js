// A form field for a list, such as rules, whose rows can be added, reordered and removed.

import { h, keepingFocus } from "../core/dom.js";
import { button } from "./buttons.js";
import { controlOf } from "./fields.js";

/** `fieldsOf(item)` gives one row's fields, named without the list's own path. */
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
  const add = (item) => {
    const raise = button("↑", () => move(() => row.previousSibling?.before(row), raise), quiet("Move up"));
    const lower = button("↓", () => move(() => row.nextSibling?.after(row), lower), quiet("Move down"));
    const remove = button("Remove", () => move(() => keepingFocus(element, () => row.remove())), quiet());
    const tools = isOpen && h("div.row-tools", ordered && [raise, lower], remove);
    const row = h("li", h("div.row-fields", { role: "group" }, fieldsOf(item)), tools);
    list.append(row);
    changed();
    return row;
  };
  const move = (change, focused) => {
    change();
    changed();
    focused?.focus();
  };
  const more = button(`Add ${noun.toLowerCase()}`, () => controlOf(add({})).focus(), { style: "small" });
  const element = h(
    "div.stack.tight",
    { "data-list": name, "data-label": `${noun}s` },
    list,
    isOpen && h("div", more),
  );
  (items ?? []).forEach(add);
  return element;
}

function quiet(label) {
  return { style: "plain small", label };
}
