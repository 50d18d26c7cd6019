// Finds the elements that a reader could use: by role, by listener and by look.
(() => {
  const EVENTS = {
    click: "press", mousedown: "press", mouseup: "press", pointerdown: "press", pointerup: "press",
    mouseenter: "hover", mouseover: "hover", pointerenter: "hover", pointerover: "hover",
    change: "change", input: "change", toggle: "press",
  };
  const BY_ROLE = "button,summary,input:is([type=button],[type=submit],[type=image],[type=radio],[type=checkbox]),[aria-haspopup]," +
    "[aria-expanded]:not(ul,[role=listbox],[role=menu],[role=tabpanel],[role=region])," +
    "button tab menuitem menuitemradio option treeitem combobox radio switch checkbox link".split(" ").map((role) => `[role=${role}]`);
  // What delegated handlers commonly go by, whatever the cursor.
  const BY_ATTRIBUTE = ["toggle", "bs-toggle", "action", "target", "href", "url", "tab", "page", "full", "large"].map((name) => `[data-${name}]`) +
    ",[data-src]:has(> img),[aria-controls]";
  const HANDLERS = Object.entries(EVENTS).map(([type, use]) => [`on${type}`, use]);

  const { inside } = window[Symbol.for("hirsel")];
  const { state, roots, spy, everywhere } = inside;
  const listeners = new WeakMap();
  let hoverRules = null;

  spy(EventTarget.prototype, "addEventListener", (add, target, given) => {
    const use = Object.hasOwn(EVENTS, given[0]) && EVENTS[given[0]], owner = target ?? window;
    if (use) state.listeners++, listeners.set(owner, (listeners.get(owner) ?? new Set()).add(use));
    return Reflect.apply(add, target, given);
  });

  const parentOf = (node) => node.assignedSlot ?? node.parentElement ?? node.parentNode?.host ?? null;
  function lineOf(node) {
    const line = [];
    for (let each = node; each; each = parentOf(each)) line.push(each);
    return line;
  }

  // Whether a link does so with no listener: by its address, or by a fragment that only a router can know.
  function runsScript(link) {
    const href = link.getAttribute("href") ?? "", isRouted = (state.hasRouter || window.onhashchange) && /^#./.test(href);
    return isRouted ? !document.getElementById(href.slice(1)) : /^javascript:(?!\s*(void\W*0\W*|;?)$)/i.test(href);
  }

  // What the element's own handlers respond to. Frameworks that listen at the root keep them in its properties.
  function usesOf(node) {
    const uses = new Set(listeners.get(node));
    for (const [name, use] of HANDLERS) if (node[name]) uses.add(use);
    if (node.nodeType !== Node.ELEMENT_NODE) return uses;
    if (node.localName === "a" && runsScript(node)) uses.add("press");
    for (const name of Object.keys(node)) {
      const handlers = /^__react(Props|EventHandlers)/.test(name) ? Object.keys(node[name] ?? {}) : [name];
      for (const each of handlers) {
        const type = each.match(/^(?:on|__|\$\$)([a-z]+)$/i)?.[1].toLowerCase();
        if (Object.hasOwn(EVENTS, type)) uses.add(EVENTS[type]);
      }
    }
    return uses;
  }

  // jQuery keeps the selectors of its delegated handlers.
  function delegated(owners) {
    const found = new Map(), jQuery = window.jQuery ?? window.$;
    for (const owner of jQuery?._data ? owners : []) {
      for (const [type, handlers] of Object.entries(jQuery._data(owner, "events") ?? {})) {
        for (const { selector } of Object.hasOwn(EVENTS, type) ? handlers : []) {
          try {
            for (const each of selector ? jQuery(owner).find(selector) : []) found.set(each, [...(found.get(each) ?? []), EVENTS[type]]);
          } catch {} // the page's own selector is wrong
        }
      }
    }
    return found;
  }

  // A selector for what a style sheet shows only under the pointer.
  function shownOnHover() {
    const within = (rules) => [...rules].flatMap((rule) => {
      const shows = rule.selectorText?.includes(":hover") && ((rule.style.display || "none") !== "none" || rule.style.visibility === "visible");
      return shows ? [rule.selectorText.replaceAll(":hover", ":is(*)")] : within(rule.cssRules ?? []);
    });
    const selectors = [...document.styleSheets].flatMap((sheet) => {
      try {
        return within(sheet.cssRules);
      } catch {
        return []; // it is another origin's
      }
    });
    return `:is(${selectors})`;
  }

  function isUsable(node) {
    if (!node.isConnected || node.matches(":disabled") || node.closest("[aria-disabled=true],.disabled,[disabled]:not([disabled=false])")) return false;
    if (node.checkVisibility({ visibilityProperty: true })) return true;
    const menu = node.closest((hoverRules ??= shownOnHover()));
    return !!menu && !menu.checkVisibility({ visibilityProperty: true }) && (!parentOf(menu) || isUsable(parentOf(menu)));
  }

  const pageLink = (node) => {
    const href = node.localName === "a" && typeof node.href === "string" ? node.href : "";
    return /^https?:/.test(href) && !node.getAttribute("href").startsWith("#") && href.split("#")[0] !== document.URL.split("#")[0] ? href : "";
  };
  const isLarge = (node) => node.clientWidth * node.clientHeight > (innerWidth * innerHeight) / 2;

  // Gives [element, use, whether it holds others] for every candidate, visible or not, in the order of the document.
  function candidates() {
    const all = everywhere("body *,:host *"), own = new Map(), heard = new Map(), pointing = new Set();
    const hasHandler = (each) => HANDLERS.some(([name]) => each[name]) || (each.localName === "a" && runsScript(each));
    if (!state.listeners && ![window, document, document.body ?? {}, ...all].some(hasHandler)) return [];
    const uses = (node) => own.get(node) ?? (own.set(node, usesOf(node)), own.get(node));
    const above = new Set([window, document, ...roots].flatMap((each) => [...uses(each)]));
    const hears = (node) => {
      if (!node) return above;
      if (!heard.has(node)) heard.set(node, uses(node).size ? new Set([...hears(parentOf(node)), ...uses(node)]) : hears(parentOf(node)));
      return heard.get(node);
    };
    for (const [node, more] of delegated([document, document.body, ...all].filter((each) => listeners.has(each)))) {
      for (const use of more) uses(node).add(use);
    }
    const found = [], holders = new Set(), sure = new Set();
    for (const node of all) {
      if (node.localName === "select") {
        if (hears(node).has("change")) found.push([node, "choose"]), lineOf(parentOf(node)).forEach((each) => holders.add(each));
        continue;
      }
      if (node.matches("option,optgroup,textarea,form,video,audio,iframe,script,style,[contenteditable=true]")) continue;
      const isMenuLink = !pageLink(node) || node.matches("[aria-haspopup],[aria-expanded],:has(+ ul,+ div)");
      const mayPopUp = () => isMenuLink && (node.getBoundingClientRect().height < 300 || node.querySelector("button")?.checkVisibility() === false) &&
        !node.matches("[role=option],[role=tab],[role=tooltip],[role=listbox]");
      if (uses(node).has("hover") && mayPopUp()) found.push([node, "hover"]);
      if (!hears(node).has("press") && !(node.localName === "input" && hears(node).has("change"))) continue;
      const hasRole = node.matches(BY_ROLE) || (node.localName === "a" && /^(https?|javascript):/.test(node.href));
      if (!hasRole && node.matches("input,a[href]")) continue;
      if (getComputedStyle(node).cursor.match(/pointer|zoom-in/)) pointing.add(node);
      const looks = pointing.has(node) && !pointing.has(parentOf(node));
      const isNamed = node.matches(BY_ATTRIBUTE) || (!node.childElementCount && /\b(next|prev|more)\b/i.test(node.getAttribute("class") ?? ""));
      if (!hasRole && !uses(node).has("press") && !looks && !isNamed) continue;
      const line = lineOf(parentOf(node));
      // An icon inside a button is the button, and so is the button inside a custom element.
      if (!hasRole && !uses(node).has("press") && line.some((each) => sure.has(each))) continue;
      if (hasRole || looks) sure.add(node);
      for (const each of line) holders.add(each);
      found.push([node, "press"]);
    }
    // An element with a listener but no role or look is listening for what is inside it.
    return found.flatMap(([node, use]) => {
      if (use !== "press" || sure.has(node) || node.localName === "canvas") return [[node, use, holders.has(node)]];
      if (holders.has(node)) return pointing.has(node) ? [[node, use, true]] : [];
      const list = node.tBodies?.[0] ?? node, items = [...list.children];
      if (items.length > 1 && node.localName !== "tr" && items.every((each) => each.localName === items[0].localName)) return items.map((each) => [each, use]);
      return isLarge(node) && !node.querySelector("canvas") ? [] : [[node, use]];
    });
  }

  Object.assign(inside, { parentOf, lineOf, pageLink, isUsable, candidates });
})();
