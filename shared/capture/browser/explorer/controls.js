// Finds what a reader could use, by role, by listener and by look, and describes it so that it can be found again.
(() => {
  const MOST_CONTROLS = 5000;
  const MOST_OPTIONS = 500; // of one <select>
  const LINKS_TRIED = 2; // of alike links, unless a script turns out to handle them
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
  // These are matched against the names that programmers give things, which are English on sites of any language.
  const NAMED = {
    close: /\b(close|dismiss)\b/,
    zoom: /\bzoom ?(in|out)\b/,
    forward: /\b(next|more|loadmore|older|forward|right)\b/,
    backward: /\b(prev|previous|newer|first|last|left)\b/,
    pager: /\b(pagination|paginate|paginator|pager|paging)\b/,
  };
  const STATE = /^(is|has|ng)-|active|current|selected|open|closed|collapsed|expanded|disabled|focus|hover|visible|hidden|show|checked|loaded|loading|odd|even|htmx-/i;
  const PICTURE = /\.(jpe?g|png|gif|webp|avif|svg)$/i;

  const api = window[Symbol.for("hirsel")];
  const { state, roots, spy, everywhere, hash, tidy } = api.inside;
  const listeners = new WeakMap(), handledLinks = new Set(), remembered = new Map();
  let hasListeners = false, hoverRules = null, reported = new Set();

  spy(EventTarget.prototype, "addEventListener", (add, target, given) => {
    const use = Object.hasOwn(EVENTS, given[0]) && EVENTS[given[0]], owner = target ?? window;
    if (use) (hasListeners = true), listeners.set(owner, (listeners.get(owner) ?? new Set()).add(use));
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
    for (const type in EVENTS) if (node[`on${type}`]) uses.add(EVENTS[type]);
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
    const hasHandler = (each) => Object.keys(EVENTS).some((type) => each[`on${type}`]) || (each.localName === "a" && runsScript(each));
    if (!hasListeners && ![window, document, document.body ?? {}, ...all].some(hasHandler)) return [];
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
      const hasRole = node.matches(`${BY_ROLE},a:is([href^=javascript i],[href^=http i],[href]:not([href*=':']))`);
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

  const wordsOf = (text) => text.replace(/([a-z])([A-Z])/g, "$1 $2").toLowerCase().replace(/[^a-z]+/g, " ");
  const styleOf = (node) => (node ? [node.localName, ...[...node.classList].filter((each) => !STATE.test(each)).slice(0, 4)].join(".").replace(/\d+/g, "") : "");
  const hostOf = (node) => node.getRootNode().host;

  // Classes, tooltips and the text of a menu or a tree's branch follow a control's state, so the first that it had are kept.
  const once = (read, kept = new WeakMap()) => (node) => kept.get(node) ?? (kept.set(node, read(node)), kept.get(node));
  const firstLabelOf = once(labelOf);
  const firstTitleOf = once((node) => node.ariaLabel || node.getAttribute("title") || "");
  const firstStyleOf = once((node) => {
    const marks = node.getAttributeNames().filter((name) => /^(data-|hx-|on|role|x-|@)/.test(name) && !STATE.test(name) && !/\d/.test(name));
    return `${styleOf(parentOf(node))} > ${styleOf(node)}${marks.sort().slice(0, 4).map((name) => `[${name}]`).join("")}`;
  });

  function labelOf(node) {
    const text = tidy(node.textContent.slice(0, 400)) || (node.localName === "input" && tidy(node.labels?.[0]?.textContent ?? node.value));
    const named = firstTitleOf(node) || node.getAttribute("alt") || node.querySelector("[alt]")?.getAttribute("alt");
    return (text || named || (node.querySelector("slot") && tidy(hostOf(node)?.textContent ?? "")) || "").slice(0, 80);
  }

  // The kind of a control, and for a pager its direction.
  function kindOf(node, label) {
    const isName = ({ name, value }) => /^(class|id|rel|part|name|aria-label)$/.test(name) || (name.startsWith("data-") && value.length < 30 && !/state|placement|side/.test(name));
    const marks = [node, parentOf(node), ...[...node.querySelectorAll("i,svg,span")].slice(0, 2)].map((each, at) =>
      at === 1 && each?.childElementCount > 1 ? "" : [...(each?.attributes ?? [])].filter(isName).map(({ value }) => value).join(" "));
    const words = wordsOf(`${marks.join(" ")} ${node.getAttribute("title") ?? ""} ${node.getAttributeNames().join(" ")}`).replace(/\b(pull|float|text|align|margin|top|bottom) (right|left)\b/g, "");
    const toggle = node.getAttributeNames().filter((name) => /^data-(\w+-)?toggle$/.test(name)).map((name) => node.getAttribute(name)).join();
    if (node.role === "tab" || /tab|pill/.test(toggle)) return ["tab"];
    if (/^[×✕✖]$/.test(label) || (NAMED.close.test(words) && label.length < 20 && node.ariaExpanded !== "false")) return ["close"];
    if (node.matches("summary,[aria-expanded],[aria-haspopup]:not([aria-haspopup=false]),[role=combobox]") || /collapse|modal|dropdown|offcanvas/.test(toggle)) return ["disclosure"];
    if (node.matches("input:is([type=radio],[type=checkbox]),[role=option],[role$=radio],[role=checkbox],[role=switch]")) return ["option"];
    if (NAMED.zoom.test(words) || node.matches("canvas,:has(> canvas)")) return ["zoom"];
    const inPager = lineOf(node).slice(0, 4).some((each) => NAMED.pager.test(wordsOf(`${each.getAttribute("class")} ${each.ariaLabel} ${each.localName}`)));
    if (/^\d+$/.test(label) && (inPager || !node.querySelector("img"))) return ["pager", "number"];
    if (NAMED.backward.test(words) && !/\bnext\b/.test(words) || /^[<‹«←❮◀]/.test(label)) return ["pager", "backward"];
    if (NAMED.forward.test(words) || /[>›»→❯▶]$/.test(label)) return ["pager", "forward"];
    if (inPager) return ["pager", "other"];
    if (pageLink(node) && !PICTURE.test(node.pathname)) return ["link"];
    return [node.matches("img,:has(img)") || pageLink(node) ? "picture" : "button"];
  }

  // The start of the text around a control, which tells one row's button from the next row's.
  function contextOf(node, textOf) {
    const around = lineOf(parentOf(node)).slice(0, 5).find((each) => textOf(each).length > textOf(node).length);
    return around ? tidy(textOf(around).slice(0, 400)).slice(0, 60) : "";
  }

  // The form that a press would submit. A form with something to type in is of no use to us.
  const formOf = (node) => (node.form && /^(submit|image)$/.test(node.type) ? node.form : null);
  const needsTyping = (node) => formOf(node)?.querySelector("textarea,input:is(:not([type]),[type=text],[type=search],[type=email],[type=password])");

  function everyControl() {
    const found = [], linksSeen = new Map(), linkStyles = new Map();
    for (const [node, use, isHolder] of candidates()) {
      const href = pageLink(node);
      if (use === "press" && (needsTyping(node) || node.hasAttribute("download"))) continue;
      const style = firstStyleOf(node);
      if (href && use === "press") {
        const family = `${style} ${node.host === location.host} ${PICTURE.test(node.pathname)} ${node.rel} ${!!node.search}`;
        linksSeen.set(family, (linksSeen.get(family) ?? 0) + (node.checkVisibility() ? 1 : 0));
        linkStyles.set(node, family);
        if (!handledLinks.has(family) && (linksSeen.get(family) > LINKS_TRIED || !node.checkVisibility())) continue;
      }
      const label = use === "hover" || (isHolder && node.matches("[aria-expanded],:has([aria-expanded])")) ? firstLabelOf(node) : labelOf(node);
      const [kind, direction] = use === "press" ? kindOf(node, label) : [use === "hover" ? "hover" : "option"];
      const key = `${kind}${direction ? ` ${direction}` : ""} ${style}`.slice(0, 200);
      const common = { node, kind, key, href, family: linkStyles.get(node) };
      if (use !== "choose") found.push({ ...common, label });
      else for (const each of [...node.options].slice(0, MOST_OPTIONS)) {
        if (!each.disabled) found.push({ ...common, key: `${key} ${(node.name ?? "").replace(/\d+/g, "")}`, label: tidy(each.label).slice(0, 80), option: each.index });
      }
    }
    const seen = new Map(), textOf = once((node) => node.textContent.trim());
    for (const group of Map.groupBy(found, (each) => `${each.key} ${each.label}`).values()) {
      const contexts = group.map((each) => (group.length > 1 ? contextOf(each.node, textOf) : "")), isTelling = new Set(contexts).size > 1;
      for (const [at, each] of group.entries()) {
        const picture = (each.node.localName === "img" ? each.node : each.node.querySelector("img"))?.getAttribute("src")?.split("/").pop() ?? "";
        const name = hash(`${each.key} ${each.label} ${isTelling ? contexts[at] : ""} ${group.length > 1 ? picture.slice(0, 100) : ""}`);
        seen.set(name, (seen.get(name) ?? 0) + 1);
        each.identity = `${name.toString(36)}.${seen.get(name)}`;
      }
    }
    const usable = found.filter((each) => isUsable(each.node));
    const version = api.inside.version();
    for (const each of usable) remembered.set(each.identity, Object.assign(each, { version }));
    return usable;
  }

  // What the rule on changing the site goes by.
  function factsOf({ node, label, href, option }) {
    const form = formOf(node), inner = [...node.querySelectorAll("*")].slice(0, 10);
    const said = (each, names) => names.map((name) => each.getAttribute(name)).filter(Boolean);
    const labels = [label, ...(option === undefined ? [node, ...inner] : []).flatMap((each) => said(each, ["aria-label", "title", "alt"]))];
    const action = form && URL.parse(node.getAttribute("formaction") ?? form.getAttribute("action") ?? "", document.baseURI)?.href;
    return {
      tag: node.localName,
      labels: [...new Set(labels.filter(Boolean).map((each) => each.slice(0, 200)))],
      attributes: Object.fromEntries([...node.attributes].slice(0, 40).map(({ name, value }) => [name, value.slice(0, 300)])),
      target: action || href || null,
      form_method: form && (node.getAttribute("formmethod") ?? form.getAttribute("method") ?? "get").toLowerCase(),
      inside: inner.flatMap((each) => said(each, each.localName === "use" ? ["href", "xlink:href"] : ["class"])).join(" ").slice(0, 500),
      around: lineOf(node).slice(1, 5).flatMap((each) => said(each, ["role", "class", "id", "aria-label"])).join(" ").slice(0, 500),
    };
  }

  function describe(found) {
    const { node, kind, key, label, identity, option, href } = found;
    const role = node.getAttribute("role") ?? (node.localName === "input" ? node.type : "");
    return { control: { kind, key, label, identity, option, href, tag: node.localName, role }, facts: factsOf(found) };
  }

  // The controls that have become usable since the last call. The one just pressed is not new, whatever it says now.
  function survey() {
    const usable = everyControl(), before = reported;
    reported = new Set(usable.map((each) => each.identity));
    const isSpent = ({ node, option, key }) => (option === undefined ? node === state.pressed && !key.startsWith("pager number") : option === node.selectedIndex);
    const fresh = usable.filter((each) => !before.has(each.identity) && each.kind !== "close" && !isSpent(each));
    return fresh.slice(0, MOST_CONTROLS).map(describe);
  }

  // If it need not be `exact`, the control may have changed its label or been replaced, as "Load more" is.
  function find({ identity, key, label }, exact) {
    const earlier = remembered.get(identity);
    if (earlier?.version && earlier.version === api.inside.version() && isUsable(earlier.node)) return earlier;
    const usable = everyControl();
    reported = reported.intersection(new Set(usable.map((each) => each.identity)));
    const same = usable.find((each) => each.identity === identity);
    if (exact) return same;
    const alike = usable.filter((each) => each.key === key), wording = (text) => text.replace(/\d+/g, "");
    const only = (some) => (some.length === 1 ? some[0] : undefined);
    return same ?? usable.find((each) => each.node === earlier?.node && each.kind === earlier.kind && each.option === earlier.option) ??
      alike.find((each) => each.label === label) ?? only(alike.filter((each) => wording(each.label) === wording(label)));
  }

  Object.assign(api.inside, { parentOf, lineOf, styleOf, everyControl, describe, find, handledLinks });
  Object.assign(api, { survey });
})();
