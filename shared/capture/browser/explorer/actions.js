// Uses a control. Events are sent to the element itself, so a press never lands on something else.
(() => {
  const api = window[Symbol.for("hirsel")];
  const { state, listen, everywhere, begin, hasChanged, lineOf, everyControl, describe, find, handledLinks } = api.inside;
  let start = null; // the history entry that exploring began at

  function middleOf(node) {
    const { left, top, right, bottom } = node.getBoundingClientRect();
    return [(Math.max(left, 0) + Math.min(right, innerWidth)) / 2, (Math.max(top, 0) + Math.min(bottom, innerHeight)) / 2];
  }

  // What a pointer in the middle of the element would be over.
  function under(node) {
    const point = middleOf(node);
    let hit = node.getRootNode().elementFromPoint(...point);
    for (let inner; hit?.shadowRoot && (inner = hit.shadowRoot.elementFromPoint(...point)) && inner !== hit; ) hit = inner;
    return hit;
  }

  // Sideways scrolling is left alone, since it would throw a carousel out of step.
  function bringIntoView(node) {
    const places = lineOf(node).map((each) => [each, each.scrollLeft]);
    node.scrollIntoViewIfNeeded();
    for (const [each, left] of places) if (each.scrollLeft !== left) each.scrollTo({ left, behavior: "instant" });
  }

  // The dialog or backdrop that lies over the element, if any.
  function coverOf(node) {
    if (!node.checkVisibility()) return null;
    const line = lineOf(node), isWide = (each) => each.offsetWidth >= innerWidth * 0.9 && each.offsetHeight >= innerHeight * 0.9;
    const modal = everywhere("dialog:modal").at(-1);
    if (modal && !line.includes(modal)) return modal;
    const over = [under(node), document.elementFromPoint(2, innerHeight / 2)].flatMap(lineOf);
    const isAbove = (each) => !line.includes(each) && !lineOf(under(node)).includes(node);
    const cover = over.find((each) => isAbove(each) && isWide(each) && getComputedStyle(each).position === "fixed");
    const isInLayer = line.some((each) => getComputedStyle(each).position === "fixed" && lineOf(under(node)).includes(each));
    return isInLayer ? null : cover;
  }

  function send(target, types, [clientX, clientY]) {
    for (const type of types) {
      const isDown = type.endsWith("down"), spreads = !type.endsWith("enter");
      const details = {
        bubbles: spreads, cancelable: spreads, composed: true, view: window, clientX, clientY, screenX: clientX, screenY: clientY,
        buttons: isDown ? 1 : 0, detail: /down|up|click/.test(type) ? 1 : 0, pointerId: 1, pointerType: "mouse", isPrimary: true, pressure: isDown ? 0.5 : 0,
      };
      const event = new (type.startsWith("mouse") ? MouseEvent : PointerEvent)(type, details);
      for (const each of spreads ? [target] : lineOf(target).slice(0, 4).reverse()) each.dispatchEvent(event);
    }
  }
  const hover = (target, point) => send(target, ["pointerover", "pointerenter", "mouseover", "mouseenter", "pointermove", "mousemove"], point);

  // Returns whether it was an ordinary link, which no script handled.
  function press(node) {
    // The middle of a tree's branch is over its children.
    const aim = node.matches(":has(> * + :is(ul,[role=group]))") ? node.firstElementChild : node;
    const hit = under(aim), inner = lineOf(hit), point = middleOf(aim);
    // The press goes to the icon or text inside, but not to another control inside.
    const others = node.role === "tab" ? "button,input" : "a[href],button,input,select,label,[role=option],[role=button],[role=menuitem],[role=treeitem]";
    const isOwn = inner.includes(node) && !inner.slice(0, inner.indexOf(node)).some((each) => each.matches(others));
    const target = isOwn ? hit : node, link = lineOf(target).find((each) => each.matches("a[href]"));
    const href = link?.getAttribute("href") ?? "", opensIn = link?.getAttribute("target");
    const isJump = href.startsWith("#") && !state.hasRouter && !window.onhashchange;
    let isOrdinary = false;
    const stay = (event) => {
      if (!link || event.defaultPrevented || /^javascript:/i.test(href) || (href.startsWith("#") && !isJump)) return;
      isOrdinary = !isJump || !!document.getElementById(href.slice(1));
      event.preventDefault();
    };
    listen.call(window, "click", stay);
    // If a handler keeps the event from us, the link must not open a tab.
    const stopping = () => opensIn && link.removeAttribute("target");
    const click = new PointerEvent("click", { bubbles: true, cancelable: true, composed: true, view: window, detail: 1, clientX: point[0], clientY: point[1], pointerId: 1, pointerType: "mouse" });
    for (const name of ["stopPropagation", "stopImmediatePropagation"]) click[name] = () => (stopping(), Event.prototype[name].call(click));
    if (!link) hover(target, point);
    send(target, ["pointerdown", "mousedown"], point);
    if (!link) node.focus?.({ preventScroll: true });
    send(target, ["pointerup", "mouseup"], point);
    target.dispatchEvent(click);
    removeEventListener("click", stay);
    if (opensIn && !link.hasAttribute("target")) link.setAttribute("target", opensIn);
    return isOrdinary;
  }

  function choose(select, index) {
    select.selectedIndex = index;
    for (const type of ["input", "change"]) select.dispatchEvent(new Event(type, { bubbles: true, composed: true }));
  }

  function prepare() {
    begin();
    start ??= window.navigation?.currentEntry?.key;
    state.touched = state.isPressed = state.isInUse = true;
  }

  // Finds the control as it is now. That is what the supervisor is asked about, and what `use` then uses.
  let located = null;
  function locate(wanted, exact) {
    if (!(located = find(wanted, exact))) return null;
    if (located.kind === "link") return describe(located); // most are ordinary, and not worth a scroll
    bringIntoView(located.node);
    return { ...describe(located), isCovered: !!coverOf(located.node) };
  }

  // Returns whether there may be something to wait for.
  function use() {
    // A list may have drawn its rows anew, on being scrolled or while we rested.
    if (!located.node.isConnected && !(located = find(located, true))) return false;
    const { node, kind, option, family } = located;
    prepare();
    state.pressed = kind === "hover" ? null : node;
    state.pressedText = node.textContent.replace(/\s+/g, " ");
    if (kind === "hover") hover(node, middleOf(node));
    else if (option !== undefined) choose(node, option);
    else if (press(node) && !hasChanged()) return false;
    if (family) handledLinks.add(family);
    return true;
  }

  function locateCloser() {
    const isOnTop = (node) => lineOf(under(node)).includes(node) && lineOf(node).some((each) => getComputedStyle(each).position === "fixed");
    located = everyControl().findLast(({ kind, node }) => kind === "close" && isOnTop(node));
    return located && describe(located);
  }

  function escape() {
    prepare();
    const key = { key: "Escape", code: "Escape", keyCode: 27, which: 27, bubbles: true, cancelable: true, composed: true };
    let focused = document.activeElement ?? document.body;
    while (focused.shadowRoot?.activeElement) focused = focused.shadowRoot.activeElement;
    for (const type of ["keydown", "keyup"]) focused.dispatchEvent(new KeyboardEvent(type, key));
    everywhere("dialog:modal").at(-1)?.close();
  }

  function back() {
    prepare();
    if (start && navigation.entries().some((each) => each.key === start)) navigation.traverseTo(start).finished.catch(() => {});
  }

  // A page may remember a chosen tab or filter in its storage, and would then not load as it first did.
  const stores = () => [localStorage, sessionStorage];
  const stored = () => stores().map((each) => Object.entries(each));
  const restore = (saved) => stores().forEach((each, at) => (each.clear(), saved[at].forEach((entry) => each.setItem(...entry))));

  Object.assign(api, { locate, locateCloser, use, escape, back, stored, restore });
})();
