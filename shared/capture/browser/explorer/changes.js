// Notes what a step changes in the document, and waits until the changes end.
(() => {
  const LONGEST_TIMER = 2000; // milliseconds; a longer one, or a longer animation, is not waited for
  const LONGEST_WAIT = 4000; // whatever is still going on by then goes on for ever, and is ignored from then on
  const LONG_TIMER = 700; // as long a one is no longer waited for, once it has twice brought nothing
  const SLOWEST_POLL = 500; // an interval as short as this may be watching the scroll position
  const LONGEST_FRAME = 2000; // on a busy machine; only a painted frame tells the page of a scroll
  const WORKER_CALM = 250;
  const MOST_MARKUP = 2 ** 20; // characters of one step
  const MOST_LINKS = 20000; // likewise
  const LANGUAGES = "en fr de es it pt nl sv da nb fi pl cs hu ro el tr ru uk cy ga ar he hi th id vi".split(" ");
  const NUMERIC_DATE = /\b(\d{1,2}[./-]){1,2}(19|20)\d\d\b|\b(19|20)\d\d[./-]\d\d?\b|\b\d\d?\/\d\d?\b|\d\d?:\d\d|\d\s*[年月日년월일]|^(1[89]|2\d)\d\d$/;
  const PAGE_OR_WEEK = "page|seite|p[aá]gina|sid[ea]|sivu|strana|strona|oldal|sayfa|tudalen|halaman|trang|страница|сторінка|σελίδα|صفحة|עמוד|第|" +
    "w|wk|week|kw|woche|sema(ine|na)|settimana|vecka|u[gk]e|viikko|tydzień|неделя";
  const POSITION = new RegExp(`^((${PAGE_OR_WEEK})\\W{0,3})?\\d+(\\s?(页|頁|ページ|페이지))?(\\D{1,8}\\d+\\W?)?$|\\d\\s?(-|–|to|bis|à)\\s?\\d`, "i");

  const api = window[Symbol.for("hirsel")];
  const { state, roots, links, timers, intervals, everywhere, painted, listen, setTimeout, requestIdleCallback } = api.inside;
  const knownTexts = new Set(), knownLinks = new Set(), restless = new WeakSet(), idleTimers = new Map(), numbers = new WeakMap();
  let step = null, began = 0, changedAt = 0, count = 0, changes = 1, dateWords = null;
  let unawaited = []; // timers of the page's loading

  function hash(text) {
    let sum = 0x811c9dc5;
    for (let at = 0; at < text.length; at++) sum = Math.imul(sum ^ text.charCodeAt(at), 0x01000193);
    return sum >>> 0;
  }
  const tidy = (text) => text.replace(/\s+/g, " ").trim();
  const numberOf = (node) => numbers.get(node) ?? (numbers.set(node, ++count), count);
  const placeOf = (node) => `${node.localName} ${[...node.parentNode.children].indexOf(node)}`;
  const newStep = () => ({
    texts: [], links: [], added: new Set(), shown: new Set(), removed: new Set(), before: new Map(), touched: new Map(), slid: new Set(),
  });

  function* textsIn(node) {
    const walker = document.createTreeWalker(node, NodeFilter.SHOW_TEXT);
    for (let each = node.nodeType === Node.TEXT_NODE ? node : walker.nextNode(); each; each = walker.nextNode()) {
      const text = /^(script|style|noscript)$/.test(each.parentNode?.localName) ? "" : tidy(each.data);
      if (text) yield text;
    }
  }

  function noteLink(url) {
    if (typeof url === "string" && /^https?:/.test(url) && !knownLinks.has(url)) knownLinks.add(url), step.links.push(url);
  }

  function take(node) {
    for (const text of textsIn(node)) {
      const sum = hash(text);
      step.shown.add(text);
      if (!knownTexts.has(sum)) knownTexts.add(sum), step.texts.push(text);
    }
    for (const link of [node, ...(node.querySelectorAll?.("a[href],area[href]") ?? [])]) {
      if (/^(a|area)$/.test(link.localName)) noteLink(link.href);
    }
  }

  function note(records) {
    changes += records.length;
    for (const { type, target, addedNodes, removedNodes, attributeName, oldValue } of records) {
      if (type === "attributes" && attributeName === "href") take(target);
      for (const node of addedNodes) take(node), step.added.add(node);
      if (type === "characterData") take(target), step.added.add(target);
      if (restless.has(target)) continue;
      step.touched.set(target, (changedAt = performance.now()));
      for (const node of removedNodes) for (const text of textsIn(node)) step.removed.add(text);
      if (type === "characterData") step.removed.add(tidy(oldValue));
      if (type === "attributes") {
        const name = `${numberOf(target)} ${attributeName}`;
        if (!step.before.has(name)) step.before.set(name, [target, attributeName, oldValue]);
      }
    }
  }
  const observer = new MutationObserver(note);
  const observed = new WeakSet();

  function observeRoots() {
    for (const root of [document, ...roots].filter((each) => !observed.has(each))) {
      observed.add(root);
      observer.observe(root, { subtree: true, childList: true, characterDataOldValue: true, attributeOldValue: true });
      listen.call(root, "scroll", ({ target }) => target.scrollLeft && step.slid.add(target), true);
      take(root);
    }
  }

  // What the document holds when its first step begins is no gain.
  function begin() {
    if (!step) {
      step = newStep();
      observeRoots();
      links.forEach(noteLink);
      step = newStep();
    }
    api.inside.resetDepth();
    unawaited = unawaited.filter(isPending);
    began = performance.now();
  }

  // Takes short animations straight to their end, which the page hears of with the next frame. Returns whether there were any.
  function finishAnimations() {
    const running = [document, ...roots].flatMap((root) => root.getAnimations()).filter((each) =>
      each.playState === "running" && each.playbackRate && each.effect.getComputedTiming().endTime <= LONGEST_TIMER && !restless.has(each.effect.target));
    for (const each of running) each.finish(), step?.touched.set(each.effect.target, performance.now());
    return running.length > 0;
  }
  const nameOf = (timer) => (timer.name ??= `${timer.delay} ${String(timer.action).slice(0, 200)}`);
  const pendingTimers = () => [...timers.values()].filter((each) => each.set >= began && !(each.delay > LONGEST_TIMER) && !(idleTimers.get(nameOf(each)) >= 2));
  const isPending = (timer) => [...timers.values()].includes(timer);
  const isPolling = (since) => [...intervals.values()].some((each) => !(each.delay > SLOWEST_POLL) && each.ran < since);
  const pause = (milliseconds) => new Promise((done) => setTimeout(done, milliseconds));
  const idle = () => new Promise((done) => requestIdleCallback(done, { timeout: 100 }));

  // The same whenever the page has loaded as far. Numbers are left out, as clocks and generated names have them.
  function look() {
    const shapes = everywhere("*").map((each) => `${each.localName} ${each.getAttribute("class")} ${each.hidden} ${each.disabled} ${each.style?.display}`);
    return hash(`${state.requests} ${state.listeners} ${`${shapes} ${document.body?.innerText}`.replace(/\d+/g, "")}`);
  }

  // Waits for the timers that were still pending from the page's loading when the step began. Returns whether there were any.
  async function finishLoading() {
    const until = performance.now() + LONGEST_WAIT, awaited = unawaited.splice(0);
    while (awaited.some(isPending) && performance.now() < until) await pause(10);
    return awaited.length > 0;
  }

  // Waits for the timers, animations and workers that the step has set going. Requests are stepper.py's to wait for.
  // A page that has been loaded again need not wait for long timers once it has one of the `looks` that it ended with before.
  async function settle(hasScrolled = false, looks = []) {
    // A frame that is out of sight is slow to answer, so one that the step has not reached is passed over.
    if (window !== top && step && !(hasScrolled || state.isInUse || hasChanged() || pendingTimers().length)) return;
    const until = performance.now() + LONGEST_WAIT;
    let awaited = null, paintedAt = null;
    for (let now; (now = performance.now()) < until; await pause(10)) {
      await painted(window === top || hasScrolled || state.isInUse ? LONGEST_FRAME : undefined);
      paintedAt ??= performance.now(); // only now has the page heard of a scroll
      await idle();
      const isWorking = state.workedAt > began && now - state.workedAt < WORKER_CALM;
      if (finishAnimations() || changedAt >= now || isWorking || (hasScrolled && isPolling(paintedAt))) continue;
      const pending = pendingTimers(), activity = `${state.requests} ${step?.added.size} ${step?.before.size}`;
      if (pending.length) {
        if (!pending.every((each) => each.delay > LONG_TIMER)) continue;
        if (!step && looks.length && looks.includes(look())) return void (unawaited = pending);
        awaited ??= { pending, activity };
        continue;
      }
      for (const { name } of awaited?.pending ?? []) idleTimers.set(name, awaited.activity === activity ? (idleTimers.get(name) ?? 0) + 1 : -Infinity);
      return;
    }
    for (const [node, at] of step?.touched ?? []) if (at > until - 500) restless.add(node);
    for (const each of document.getAnimations()) if (each.playState === "running") restless.add(each.effect.target);
    for (const { name, set } of pendingTimers()) if (set > until - LONGEST_TIMER) idleTimers.set(name, 2);
    if (state.workedAt > until - WORKER_CALM) state.hasBusyWorker = true;
  }

  // The names of months and weekdays, in the page's language and the commonest others.
  function wordsOfDates() {
    const words = new Set(), own = document.documentElement.lang.match(/^[a-z]{2,3}\b/i) ?? [];
    for (const language of [...own, ...LANGUAGES]) {
      // Abbreviations are words in other languages, so only the page's own count.
      const short = own.includes(language) || language === "en" ? [{ month: "short", weekday: "short" }] : [];
      for (const style of [{ month: "long" }, { month: "long", day: "numeric", weekday: "long" }, ...short]) {
        const format = new Intl.DateTimeFormat(language, style);
        for (let month = 0; month < 12; month++) {
          for (const word of wordsIn(format.format(new Date(2024, 0, 15 + month * 30)))) words.add(word);
        }
      }
    }
    return words;
  }
  const wordsIn = (text) => text.toLowerCase().match(/\p{L}[\p{L}\p{M}\d]{2,}/gu) ?? [];

  // The text's hash, the hash of its wording without numbers and dates, and whether it is or has a date.
  function classify(text) {
    const words = text.length < 100 && /\p{L}/u.test(text) ? wordsIn(text) : [];
    const others = words.filter((word) => !(dateWords ??= wordsOfDates()).has(word));
    const hasDate = text.length < 100 && (NUMERIC_DATE.test(text) || (others.length < words.length && (!others.length || /\d/.test(text))));
    if (!hasDate) return [hash(text), hash(text.replace(/\d+/g, "")), /^\d\d?$/.test(text) ? "number" : text.length < 60 && POSITION.test(text) ? "position" : "plain"];
    return [hash(text), hash(others.join(" ").replace(/\d+/g, "")), others.length ? "dated" : "date"];
  }

  // What has changed since the last call. A frame that has only now been loaded is new in whole.
  function harvest() {
    step ??= newStep();
    state.isInUse = false;
    note(observer.takeRecords());
    observeRoots();
    links.forEach(noteLink);
    const done = step, added = [...done.added].filter((each) => each.isConnected && !restless.has(each.parentNode) && !restless.has(each));
    step = newStep();
    const altered = [...done.before.values()].filter(([node, name, old]) => node.isConnected && node.getAttribute(name) !== old);
    const marks = [
      ...altered.slice(0, 500).map(([node, name]) => `${placeOf(node)} ${name} ${node.getAttribute(name)?.replace(/z-index: \d+/, "")}`),
      ...added.map((each) => `${each.nodeName} ${each.textContent.slice(0, 200)} ${each.querySelector?.("img")?.src ?? each.src}`),
      ...[...done.slid].map((each) => `${numberOf(each)} ${each.scrollLeft}`),
      ...done.removed,
    ];
    const elements = [...new Set(added.map((each) => (each.nodeType === Node.ELEMENT_NODE ? each : each.parentElement)))].filter(Boolean);
    let markup = "";
    if (done.texts.length || done.links.length || elements.some((each) => each.matches("img,:has(img,video,audio)"))) {
      for (const each of elements) if (markup.length < MOST_MARKUP && !done.added.has(each.parentNode)) markup += each.outerHTML;
    }
    api.inside.lastChanged = { added: done.texts.length || markup ? elements : [], altered: altered.map(([node]) => node) };
    for (const each of everywhere("[loading=lazy]")) each.loading = "eager";
    observer.takeRecords();
    const { hasSubmitted } = state;
    state.hasSubmitted = false;
    return {
      base: document.baseURI,
      hasSubmitted,
      texts: done.texts.slice(0, 5000).map(classify),
      links: done.links.slice(0, MOST_LINKS),
      hasMoreLinks: done.links.length > MOST_LINKS,
      markup: markup.slice(0, MOST_MARKUP),
      state: marks.length ? hash(marks.sort().join()) : 0,
      hasReplaced: [...done.removed].some((text) => text && !done.shown.has(text) && !state.pressedText?.includes(text)),
      isMonth: [...Array(28).keys()].filter((day) => done.shown.has(String(day + 1))).length >= 26 && !done.shown.has("32"),
      hasCanvas: everywhere("canvas").some((each) => each.clientWidth >= 200),
    };
  }

  const hasChanged = () => (note(observer.takeRecords()), step.touched.size > 0);
  const hasGrown = () => step.texts.length > 0 || step.links.length > 0;
  // The same for as long as the document is unchanged. 0 before the first step, when changes are not yet watched.
  const version = () => (step ? (note(observer.takeRecords()), changes) : 0);
  const recallIdleTimers = (names) => names.forEach((name) => idleTimers.set(name, 2));
  Object.assign(api.inside, { version, hash, tidy, begin, hasChanged, hasGrown, recallIdleTimers });
  const shownOf = (hashes) => hashes.filter((each) => knownTexts.has(each));
  const requested = () => performance.getEntriesByType("resource").map((each) => each.name);
  const namesOfIdle = () => [...idleTimers].filter(([, times]) => times >= 2).map(([name]) => name);
  Object.assign(api, { begin, settle, harvest, shownOf, requested, look, finishLoading, idleTimers: namesOfIdle });
})();
