// Tables, with paging and refreshing for those that come from the server.

import { fill, h, keepingFocus, update } from "../core/dom.js";
import { isInUse, keepFresh, latestOnly } from "../core/timing.js";
import { failed, loading } from "./states.js";

// ms. A pointer that rests, as it does after a press of Retry, must not hide what came of that.
const HELD_FOR = 3000;

/** A column is `{title, cell(item), kind}`; kinds are `main`, `prose`, `number`, `time` and `tools`. */
function table(label, columns, items) {
  const shown = columns.filter(Boolean);
  const heading = ({ title, kind }) =>
    h("th", { scope: "col", class: kind }, kind === "tools" ? h("span.unseen", "Actions") : title);
  const body = h("tbody");
  const element = h("table", { "aria-label": label }, h("thead", h("tr", shown.map(heading))), body);
  const rowOf = (item) =>
    h(
      "tr",
      shown.map(({ title, cell, kind }) => h("td", { class: kind, "data-title": title }, cell(item))),
    );

  // Rows that have not changed are kept, and with them their pictures, selection and focus.
  let rows = new Map();
  element.show = (latest) => {
    const before = rows;
    rows = new Map();
    for (const item of latest) {
      let key = JSON.stringify(item);
      while (rows.has(key)) key += "+";
      rows.set(key, before.get(key) ?? rowOf(item));
    }
    keepingFocus(body, () => {
      for (const [key, row] of before) if (!rows.has(key)) row.remove();
      [...rows.values()].forEach((row, place) => {
        if (body.children[place] !== row) body.insertBefore(row, body.children[place] ?? null);
      });
    });
  };
  element.show(items);
  return element;
}

/** A table of items that are already loaded. The element's `show(items)` replaces them. */
export function plainTable(label, columns, items) {
  const grid = table(label, columns, items);
  return Object.assign(h("div.listing", grid), { show: (latest) => isInUse() || grid.show(latest) });
}

/**
 * `load(cursor, signal)` gives `{items, next}`. The element's `reload()` asks for the same page again, and
 * `restart()` for the first. It keeps itself fresh, and more briskly when `refreshIf(timeOfLastLoad)` holds. A
 * list that is `moving` waits while someone is moving the pointer or the focus in it.
 */
export function pagedTable({ label, columns, load, whenEmpty, signal, refreshIf, moving = false }) {
  const grid = table(label, columns, []);
  const [view, pager] = [h("div", loading()), h("nav.pager", { "aria-label": `Pages of ${label}` })];
  const element = h("div.listing", view, pager);
  const nextSignal = latestOnly(signal);
  let [cursors, next, asking, loadedAt] = [[undefined], null, false, 0];
  let touchedAt = 0;
  grid.onpointermove = grid.onkeyup = () => (touchedAt = Date.now());
  const isHeld = () => isInUse() || (moving && Date.now() - touchedAt < HELD_FOR);

  const turn = (change) => () => {
    if (asking && element.ariaBusy) return;
    cursors = change();
    ask().then(() => element.getBoundingClientRect().top < 0 && element.scrollIntoView());
  };
  const pageButton = (text, isOpen, change) =>
    isOpen && h("button.small", { type: "button", onclick: turn(change) }, text);

  async function ask({ quietly = false } = {}) {
    const [attempt, askedAt] = [nextSignal(), Date.now()];
    asking = true;
    if (!quietly) element.ariaBusy = "true";
    try {
      const page = await load(cursors.at(-1), attempt);
      if (attempt.aborted || (quietly && isHeld())) return;
      loadedAt = askedAt;
      if (!page.items.length && !page.next && cursors.length > 1) {
        cursors.pop();
        return await ask({ quietly });
      }
      show(page);
    } catch (error) {
      if (attempt.aborted) return;
      if (!(quietly && error.status === 0))
        update(
          view,
          failed(error, () => ask()),
        );
      if (error.status === undefined) throw error;
    } finally {
      if (!attempt.aborted) [asking, element.ariaBusy] = [false, null];
    }
  }

  function show(page) {
    next = page.next;
    grid.show(page.items);
    if (!page.items.length) update(view, whenEmpty(page));
    else if (!view.contains(grid)) fill(view, grid);
    update(
      pager,
      (next || cursors.length > 1) && [
        h("span", `Page ${cursors.length}`),
        pageButton("Previous", cursors.length > 1, () => cursors.slice(0, -1)),
        pageButton("Next", Boolean(next), () => [...cursors, next]),
      ],
    );
  }

  element.reload = () => ask();
  element.restart = () => {
    cursors = [undefined];
    return ask();
  };
  const isChanging = () => refreshIf?.(loadedAt);
  keepFresh(signal, () => !asking && !isHeld() && ask({ quietly: true }), { isChanging });
  ask();
  return element;
}
