// Runs in every frame before the page's own scripts. It tells driver.py and quiet.py what the page is waiting for.
(() => {
  const LONGEST_TIMER = 5000; // milliseconds; a longer one is not waited for
  const DEEPEST_TIMER = 4; // timers set by timers; a longer chain is a clock or a poll
  const ACCEPT = new RegExp(
    "^(i |yes,? (i )?)?(accept|agree|allow|consent|got it|ok(ay)?$|understood|i understand|continue$|" +
      "(alle[ns]? )?(cookies )?(akzeptieren|zustimmen|annehmen|accepteren|toestaan)|einverstanden|akkoord|" +
      "(tout |j.)?accepte|acept|accett|aceit|godk[äe]nn|godta|hyväksy|(za)?akceptuj|souhlasím|derbyn|принять|同意)",
    "i",
  );
  // Whole labels, since "Close account" or "Decline" may stand on a member's page about privacy.
  const DISMISS = /^(close|dismiss|(reject|decline) (all|cookies)( cookies)?|continue without accepting|alle ablehnen|schlie(ß|ss)en|fermer|cerrar|[×✕✖x])$/i;
  const ROUTE = /^#(!\/?|\/)(?!.*(log|sign).?(out|off))\w/i;
  const WORKER_TIME = 2000; // milliseconds that a new worker is given, since its timers cannot be seen
  const LEAVING = ["beforeunload", "pagehide", "pageswap", "unload", "visibilitychange"];
  const CONSENT = /cookie|consent|gdpr|privacy|datenschutz|cwcis|eväste/i;

  const { setTimeout, clearTimeout, setInterval, clearInterval, requestAnimationFrame, requestIdleCallback } = window;
  const { stringify } = JSON;
  const listen = EventTarget.prototype.addEventListener;
  const timers = new Map(), intervals = new Map(), everyTimer = new Set(), roots = new Set(), links = new Set(), clicked = new WeakSet();
  const state = { lively: false, watchesScroll: false, hasRouter: false, hasSocket: false, restless: false, answered: false, keepsState: false, touched: false, movedTo: null };
  Object.assign(state, { isPressed: false, isInUse: false, hasSubmitted: false, requests: 0, listeners: 0, workedAt: 0, hasBusyWorker: false }); // for the explorer
  let depth = 0;

  const spy = (owner, name, apply) => {
    if (owner?.[name]) owner[name] = new Proxy(owner[name], { apply });
  };
  const onNew = (name, note) => {
    if (!window[name]) return;
    window[name] = new Proxy(window[name], { construct: (...given) => (note(...given[1]), Reflect.construct(...given)) });
  };
  const resolved = (url) => URL.parse(url, document.baseURI)?.href;

  for (const [name, start] of [["setTimeout", setTimeout], ["setInterval", setInterval]]) {
    spy(window, name, (_, __, [action, delay, ...rest]) => {
      const level = depth + 1;
      const id = start(function (...given) {
        timers.delete(id);
        if (name === "setTimeout") everyTimer.delete(id);
        else intervals.set(id, { delay, ran: performance.now() });
        depth = level;
        try {
          return typeof action === "function" ? action.apply(this, given) : (0, eval)(String(action));
        } finally {
          setTimeout(() => (depth = 0)); // not at once, so that what a promise goes on to set counts too
        }
      }, delay, ...rest);
      if (!(delay > LONGEST_TIMER) && level <= DEEPEST_TIMER) timers.set(id, { delay, set: performance.now(), action });
      if (name === "setInterval") intervals.set(id, { delay, ran: 0 });
      everyTimer.add(id);
      return id;
    });
  }
  for (const [name, stop] of [["clearTimeout", clearTimeout], ["clearInterval", clearInterval]]) {
    spy(window, name, (_, __, [id]) => (timers.delete(id), intervals.delete(id), everyTimer.delete(id), stop(id)));
  }
  spy(Element.prototype, "attachShadow", (...call) => {
    const root = Reflect.apply(...call);
    roots.add(root);
    watch(root);
    return root;
  });
  spy(EventTarget.prototype, "addEventListener", (add, target, given) => {
    if (/^(scroll|scrollend|wheel)$/.test(given[0])) state.watchesScroll = true;
    if (given[0] === "hashchange" || given[0] === "popstate") state.hasRouter = true;
    if (LEAVING.includes(given[0])) state.restless = true;
    return Reflect.apply(add, target, given);
  });
  // A popup's URL is recorded but not opened. The opener gets a stub, as many scripts fail on null.
  spy(window, "open", (_, __, [url]) => {
    const go = (to) => void (to && links.add(resolved(to))), nothing = () => {};
    go(url);
    return {
      closed: false, focus: nothing, blur: nothing, close: nothing, postMessage: nothing, addEventListener: nothing,
      document: document.implementation.createHTMLDocument(),
      get location() { return { assign: go, replace: go, set href(to) { go(to); } }; },
      set location(to) { go(to); },
    };
  });
  spy(window, "print", () => {});
  for (const name of ["requestFullscreen", "webkitRequestFullscreen"]) spy(Element.prototype, name, async () => {});
  // These APIs can keep working with no timer or request to show it.
  const enliven = () => (state.lively = true);
  for (const [owner, name] of [
    [window.IDBFactory?.prototype, "open"],
    [window, "requestIdleCallback"],
    [window, "fetch"],
    [XMLHttpRequest.prototype, "send"],
  ]) spy(owner, name, (...call) => (enliven(), Reflect.apply(...call)));
  for (const [owner, name] of [[window, "fetch"], [XMLHttpRequest.prototype, "send"]]) {
    spy(owner, name, (...call) => (state.requests++, Reflect.apply(...call)));
  }
  const noteWork = () => state.hasBusyWorker || (state.workedAt = performance.now());
  spy(window.Worker?.prototype, "postMessage", (...call) => (noteWork(), listen.call(call[1], "message", noteWork), Reflect.apply(...call)));
  const awaitWorker = () => (enliven(), window.setTimeout(() => {}, WORKER_TIME));
  // A worker's time restarts when its script arrives, which a politeness delay may put off.
  const onWorker = (script) => {
    awaitWorker();
    const arrivals = new PerformanceObserver((list) => {
      if (list.getEntriesByName(resolved(script)).length) arrivals.disconnect(), (depth = 0), awaitWorker();
    });
    arrivals.observe({ type: "resource" });
  };
  for (const name of ["Worker", "SharedWorker"]) onNew(name, onWorker);
  spy(window.ServiceWorkerContainer?.prototype, "register", (...call) => (enliven(), Reflect.apply(...call)));
  // State that these APIs leave behind could serve the tab's next page, which would then not ask the site.
  const keepState = () => (state.keepsState = true);
  onNew("SharedWorker", keepState);
  for (const [owner, name] of [
    [window.ServiceWorkerContainer?.prototype, "register"],
    [window.IDBFactory?.prototype, "open"],
    [window.CacheStorage?.prototype, "open"],
    [window.StorageManager?.prototype, "getDirectory"],
  ]) spy(owner, name, (...call) => (keepState(), Reflect.apply(...call)));
  onNew("Worker", keepState); // what it stores cannot be seen from here
  onNew("WebSocket", () => (state.hasSocket = true));
  const rouse = () => (state.restless = true);
  for (const name of ["EventSource", "MessageChannel", "Audio"]) onNew(name, rouse);
  for (const name of ["requestAnimationFrame", "fetchLater"]) spy(window, name, (...call) => (rouse(), Reflect.apply(...call)));
  spy(Navigator.prototype, "sendBeacon", (...call) => (rouse(), Reflect.apply(...call)));
  onNew("IntersectionObserver", () => (state.watchesScroll = true));
  for (const name of ["RTCPeerConnection", "webkitRTCPeerConnection", "WebTransport"]) delete window[name];

  const changes = new MutationObserver((records) => {
    // A list that keeps only its visible rows would otherwise lose their links.
    for (const { removedNodes } of records) {
      for (const node of removedNodes) {
        for (const link of [node, ...(node.querySelectorAll?.("a[href]") ?? [])]) {
          if (link.localName === "a" && link.href && links.size < 50000) links.add(String(link.href));
        }
      }
    }
  });
  function watch(root) {
    changes.observe(root, { childList: true, subtree: true });
    // A shadow root that the markup declares comes by no call of attachShadow.
    for (const { shadowRoot } of root.querySelectorAll("*")) {
      if (shadowRoot && !roots.has(shadowRoot)) roots.add(shadowRoot), watch(shadowRoot);
    }
  }
  document.addEventListener("DOMContentLoaded", () => {
    watch(document);
    // No event waits for what these import.
    if ([...document.scripts].some((each) => each.type === "module" || /\bimport\s*\(/.test(each.text))) enliven();
  });

  // Navigation is blocked: the destination is a separate page, subject to scope and politeness.
  window.navigation?.addEventListener("navigate", (event) => {
    const { url, sameDocument } = event.destination;
    // Nothing that the explorer presses may send a form, or take its frame elsewhere.
    if (state.isPressed && !sameDocument && (window === top || event.formData || state.isInUse)) {
      if (event.formData) state.hasSubmitted = true;
      else if (/^https?:/.test(url)) links.add(url);
      return event.preventDefault();
    }
    // A new path is a page of its own. A new query is only this page's state, such as its sort order.
    if (state.isPressed && sameDocument && new URL(url).pathname !== location.pathname) links.add(url);
    if (window !== top || !window[Symbol.for("hirsel.stay")] || !/^https?:/.test(url)) return;
    if (sameDocument || event.formData || url.split("#")[0] === location.href.split("#")[0]) return;
    event.preventDefault();
    if (state.touched || event.downloadRequest !== null) links.add(url);
    else state.movedTo ??= url;
  });

  const everywhere = (selector) => [document, ...roots].flatMap((root) => [...root.querySelectorAll(selector)]);
  const painted = (patience = 250) => new Promise((done) => {
    requestAnimationFrame(() => setTimeout(done));
    setTimeout(done, patience); // a frame that is out of sight is not painted
  });

  function isInBanner(button) {
    for (let box = button, up = 0; box && up < 8; box = box.parentElement ?? box.getRootNode().host, up++) {
      const text = box.localName === "body" ? box.innerText : box.textContent;
      if (text.length > 6000 || box.querySelector("input[type=password],input[type=email],textarea")) break;
      if (box.localName === "html" || (box.localName === "body" && text.length > 1500)) break;
      if (CONSENT.test(`${box.id} ${box.className} ${text}`)) return true;
    }
    return false;
  }

  const labelOf = (button) => String(button.textContent.trim() || button.value || button.ariaLabel || "");

  function bannerButton() {
    const choices = "button,[role=button],input[type=button],input[type=submit],a:not([href]),a[href='#'],a[href^=javascript]";
    const buttons = everywhere(choices).filter((each) => !clicked.has(each));
    const saying = (words) => buttons.find((each) => {
      const label = labelOf(each);
      return label.length < 50 && words.test(label) && each.checkVisibility() && isInBanner(each);
    });
    // Once a banner has been answered, its other buttons could only undo that.
    const accepting = saying(ACCEPT), button = accepting ?? (state.answered ? null : saying(DISMISS));
    return button && { button, accepts: !!accepting, label: labelOf(button).toWellFormed() };
  }

  // Says which button was pressed, if any.
  function answerBanner() {
    const { button, accepts, label } = bannerButton() ?? {};
    if (!button) return null;
    clicked.add(button);
    state.touched = state.answered = true;
    button.click();
    return { accepts, label };
  }

  // The views of an application that keeps its place after the "#".
  function routes() {
    if (!(state.hasRouter || window.onhashchange || window.onpopstate)) return [];
    const here = everywhere("a[href*='#']").filter((each) => each.pathname === location.pathname && each.host === location.host);
    return here.map((each) => each.hash).filter((each) => ROUTE.test(each) && each !== location.hash);
  }

  // Whether the page would make no more requests, even on unload.
  const isStill = () => !(
    state.lively || state.restless || state.hasSocket || everyTimer.size ||
    LEAVING.some((name) => window[`on${name}`] || document[`on${name}`]) ||
    everywhere("iframe,frame,video,audio,object,embed,meta[http-equiv=refresh i]").length
  );

  // Empties the page's storage, for the tab's next page. False if it keeps something that cannot be emptied here.
  function forget() {
    const empty = () => {
      for (const name of ["localStorage", "sessionStorage"]) {
        try {
          window[name].clear();
        } catch {} // a sandboxed frame has none
      }
      if (window === top) window.name = "";
    };
    empty();
    // These come after the page's own listeners, which may save its state as it is left.
    for (const name of ["pagehide", "visibilitychange", "unload"]) addEventListener(name, empty);
    return !state.keepsState;
  }

  function snapshot() {
    const root = document.documentElement, { movedTo, hasSocket } = state;
    if (!root) return { base: document.baseURI, dom: "", text: "", title: "", links: [], routes: [], movedTo, hasSocket };
    const inner = root.getHTML({ serializableShadowRoots: true, shadowRoots: [...roots] });
    const shell = root.cloneNode(false).outerHTML, at = shell.lastIndexOf("</");
    const shadowed = [...roots].filter((each) => each.host.isConnected).flatMap((each) => [...each.children]);
    const texts = [document.body, ...shadowed.filter((each) => each.checkVisibility())].map((each) => each?.innerText);
    return {
      base: document.baseURI,
      dom: `${document.doctype ? "<!DOCTYPE html>" : ""}${shell.slice(0, at)}${inner}${shell.slice(at)}`.slice(0, 2 ** 25).toWellFormed(),
      text: texts.filter(Boolean).join("\n").slice(0, 2 ** 23).toWellFormed(),
      title: document.title.toWellFormed(),
      links: [...links].filter(Boolean),
      routes: routes(),
      movedTo,
      hasSocket,
      isStill: isStill(),
    };
  }

  Object.defineProperty(window, Symbol.for("hirsel"), {
    value: {
      async pulse() {
        await (window === top ? painted() : null);
        return { timers: timers.size, lively: state.lively, loading: document.readyState !== "complete" };
      },
      isLively: () => state.lively,
      leavesNothing: () => isStill() && !state.keepsState,
      findBanner: () => bannerButton()?.label,
      answerBanner,
      touch: () => (state.touched = true),
      visit: (route) => ((state.touched = true), (location.hash = route), painted()),
      rewind: () => (scrollTo({ top: 0, behavior: "instant" }), painted()),
      snapshot,
      forget,
      async json(name, given) {
        // Old libraries give arrays a toJSON of their own, so the value is taken from its holder.
        return stringify(await this[name](...given), function (key) {
          return typeof this[key] === "string" ? this[key].toWellFormed() : this[key];
        });
      },
      // What the explorer's scripts build on.
      inside: {
        state, roots, links, timers, intervals, spy, everywhere, painted, listen,
        setTimeout: setTimeout.bind(window),
        requestIdleCallback: requestIdleCallback.bind(window),
        resetDepth: () => (depth = 0),
      },
    },
  });
})();
