// Fields above a list that narrow it as they are changed.

import { h } from "../core/dom.js";
import { remember } from "../core/router.js";
import { afterTyping } from "../core/timing.js";

/** The fields start from the address's query. The element's `values()` gives them, and `isSet()` tells if any is. */
export function filters({ query, signal }, fields, onChange) {
  const element = h("form.filters", { role: "search" }, fields);
  for (const control of element.elements) {
    if (query.has(control.name)) control.value = query.get(control.name);
  }
  element.values = () =>
    Object.fromEntries([...element.elements].map(({ name, value }) => [name, value.trim()]));
  element.isSet = () => Object.values(element.values()).some(Boolean);
  const apply = () => {
    if (signal.aborted) return;
    remember(element.values());
    onChange();
  };
  element.addEventListener("input", afterTyping(apply));
  element.addEventListener("submit", (event) => event.preventDefault());
  return element;
}
