// Scrolls the page and its boxes a screen at a time, staying on each screen until the page has reacted to it.
(() => {
  const MOST_BOXES = 20;
  const MOST_SCREENS = 150; // of a box that does not react to scrolling; a longer one is crossed in longer strides
  const OVERLAP = 0.1;
  const LONGEST_CALL = 2000; // milliseconds

  const api = window[Symbol.for("hirsel")];
  const { state, everywhere, painted, begin, hasGrown, lineOf, styleOf } = api.inside;
  // By box: where it has been scrolled to, and how much at its far end has been seen already.
  const passes = new WeakMap();
  const DOWN = { side: "top", view: "clientHeight", whole: "scrollHeight", overflow: "overflowY" };
  const ACROSS = { side: "left", view: "clientWidth", whole: "scrollWidth", overflow: "overflowX" };

  function axisOf(box) {
    if (box === document.scrollingElement) return DOWN;
    const overflows = (axis) => box[axis.view] > 40 && box[axis.whole] > box[axis.view] + 40 && /auto|scroll/.test(getComputedStyle(box)[axis.overflow]);
    // Code and tables scroll sideways too, but only rows of pictures or cards load as they go.
    return overflows(DOWN) ? DOWN : overflows(ACROSS) && !box.matches("pre,code,table,:has(> pre,> code,> table)") ? ACROSS : null;
  }
  const viewOf = (box, axis) => Math.min(box[axis.view], axis === DOWN ? innerHeight : innerWidth);
  const endOf = (box, axis) => box[axis.whole] - box[axis.view];
  const passOf = (box) => passes.get(box) ?? (passes.set(box, { at: 0, tail: 0, hasReacted: false, size: null }), passes.get(box));

  function boxes() {
    const seen = new Map();
    return [document.scrollingElement, ...everywhere("body,body *,:host *")].filter((box, at) => box && (!at || box !== document.scrollingElement) && axisOf(box)).map((box) => {
      const key = `scroll ${box === document.scrollingElement ? "page" : styleOf(box)}`;
      seen.set(key, (seen.get(key) ?? 0) + 1);
      return { box, key, identity: `${key} ${seen.get(key)}` };
    });
  }

  const boxNamed = (identity) => (identity === "scroll page 1" ? document.scrollingElement : boxes().find((each) => each.identity === identity)?.box);
  const lengthOf = (identity, box = boxNamed(identity)) => box?.[axisOf(box).whole];

  // A loader does not notice what scrolls in a box, or a frame, that is itself out of sight.
  const show = (box) => (box === document.scrollingElement && window === top) || box.scrollIntoView({ block: "nearest", behavior: "instant" });

  // Marks as unseen what the last step added, or what it may have made visible.
  function reopen(added, altered) {
    const changed = api.inside.lastChanged ?? { added: [], altered: [] }, ranges = new Map();
    for (const node of [...(added ? changed.added : []), ...(altered ? changed.altered : [])].slice(0, 2000)) {
      const { top, bottom, height } = node.getBoundingClientRect();
      if (!height || node === document.body || node === document.documentElement) continue;
      for (const box of lineOf(node).filter((each) => passes.has(each) && axisOf(each) === DOWN)) {
        const origin = box.scrollTop - (box === document.scrollingElement ? 0 : box.getBoundingClientRect().top);
        const [from, to] = ranges.get(box) ?? [Infinity, 0];
        ranges.set(box, [Math.min(from, origin + top), Math.max(to, origin + bottom)]);
        if (box !== document.scrollingElement) break;
      }
    }
    for (const [box, [from, to]] of ranges) {
      const pass = passOf(box), view = viewOf(box, DOWN), isInView = from >= box.scrollTop && to <= box.scrollTop + view;
      pass.size = null;
      pass.tail = Math.max(0, box.scrollHeight - to - view / 2);
      pass.at = isInView ? Infinity : Math.max(0, from - view);
    }
  }

  // The boxes that have more to show. None, if no script could notice their scrolling.
  function unscrolled(added, altered) {
    const lazy = everywhere("[loading=lazy]");
    for (const each of lazy) each.loading = "eager";
    const isWatched = state.watchesScroll || window.onscroll || document.onscroll || everywhere("[onscroll],div,main,section,ul").some((box) => box.onscroll);
    if (isWatched) reopen(added, altered);
    const left = (isWatched ? boxes() : []).filter(({ box }) => passOf(box).at < endOf(box, axisOf(box)) - passOf(box).tail);
    return { hasLoaded: lazy.length > 0, boxes: left.slice(0, MOST_BOXES).map(({ key, identity }) => ({ kind: "scroll", key, identity })) };
  }

  // Scrolls on until the page reacts. Returns how far it got, or null if the box had nothing more to show.
  async function scroll(identity, isHurried) {
    const box = boxNamed(identity);
    if (!box) return null;
    const axis = axisOf(box), pass = passOf(box), view = viewOf(box, axis), until = performance.now() + LONGEST_CALL;
    const go = (to) => box.scrollTo({ [axis.side]: to, behavior: "instant" });
    const requests = state.requests, size = box[axis.whole];
    const stride = Math.max(view * (1 - OVERLAP), pass.hasReacted && !isHurried ? 0 : endOf(box, axis) / MOST_SCREENS, 40);
    let hasMoved = false, hasReacted = false;
    state.touched = true;
    show(box);
    do {
      const end = endOf(box, axis) - pass.tail;
      const growth = box[axis.whole] - (pass.size ?? Infinity), screen = view * (1 - OVERLAP);
      pass.size = box[axis.whole];
      if (pass.at >= end) break;
      begin();
      // The last screens are never skipped, as a list ends there, above the footer.
      let further = !pass.at ? view * OVERLAP : end - pass.at < stride + 4 * view ? screen : stride;
      if (growth > 0 && growth < screen) {
        // The list's end has hardly moved, and its loader may fire only if it leaves the screen and comes back.
        further = growth;
        go(pass.at < 2 * view && end - pass.at > pass.at ? pass.at + 2 * view : pass.at - 2 * view);
        await painted(LONGEST_CALL);
      }
      pass.at = Math.min(end, pass.at + further);
      go(pass.at);
      hasMoved = true;
      await api.settle(true);
      if (hasGrown() || state.requests !== requests || box[axis.whole] !== size) {
        hasReacted = pass.hasReacted = true;
        break;
      }
    } while (performance.now() < until);
    return hasMoved ? { at: Math.round(pass.at), length: size, hasReacted } : null;
  }

  // Goes straight to a position, or as near as the box's length allows. Returns whether it got there.
  function jump(identity, to) {
    const box = boxNamed(identity);
    begin();
    if (box) show(box);
    box?.scrollTo({ [axisOf(box).side]: to, behavior: "instant" });
    return !box || to <= endOf(box, axisOf(box)) + 1;
  }

  // After a reload. The page has been scrolled before, and its idle timers are known.
  function resume(idleTimers) {
    begin();
    api.inside.recallIdleTimers(idleTimers);
    for (const { box } of boxes()) passOf(box).at = Infinity;
  }

  Object.assign(api, { resume, unscrolled, scroll, jump, lengthOf });
})();
