// Describes the controls among the candidates, so that each can be judged and found again.
(() => {
  const MOST_CONTROLS = 5000;
  const MOST_OPTIONS = 500; // of one <select>
  const SMALLEST_FRAME = 100; // pixels high; a lower one is a badge or a button of some other site
  const LINKS_TRIED = 2; // of alike links, unless a script turns out to handle them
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
  const { state, hash, tidy, parentOf, lineOf, pageLink, isUsable, candidates } = api.inside;
  const handledLinks = new Set(), remembered = new Map();
  let reported = new Set();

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

  // Films and sound are captured from their manifests and files, and playing them would only take their length.
  const isInPlayer = (node) => lineOf(node.closest("[class*=control i]")).slice(1, 4).some((each) => each.matches(":has(> :is(video,audio),> div > :is(video,audio))") && /player|plyr|video|audio|mejs/i.test(each.className));

  function everyControl() {
    const found = [], linksSeen = new Map(), linkStyles = new Map();
    for (const [node, use, isHolder] of candidates()) {
      const href = pageLink(node);
      if (isInPlayer(node)) continue;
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
      else [...node.options].filter((each) => !each.disabled).forEach((each, at, all) => {
        if (at >= MOST_OPTIONS) return;
        const isLastListed = at === MOST_OPTIONS - 1 && all.length > MOST_OPTIONS;
        found.push({ ...common, key: `${key} ${(node.name ?? "").replace(/\d+/g, "")}`, label: tidy(each.label).slice(0, 80), option: each.index, isLastListed });
      });
    }
    const seen = new Map(), textOf = once((node) => node.textContent.trim());
    for (const group of Map.groupBy(found, (each) => `${each.key} ${each.label}`).values()) {
      const contexts = group.map((each) => (group.length > 1 ? contextOf(each.node, textOf) : "")), isTelling = new Set(contexts).size > 1;
      group.forEach((each, at) => {
        const picture = (each.node.localName === "img" ? each.node : each.node.querySelector("img"))?.getAttribute("src")?.split("/").pop() ?? "";
        const name = hash(`${each.key} ${each.label} ${isTelling ? contexts[at] : ""} ${group.length > 1 ? picture.slice(0, 100) : ""}`);
        seen.set(name, (seen.get(name) ?? 0) + 1);
        each.identity = `${name.toString(36)}.${seen.get(name)}`;
      });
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

  const isForeignPlayer = () => location.ancestorOrigins[0] !== origin && !!document.querySelector("video,audio");

  // Each kind keeps its first controls, so that thousands of rows cannot crowd out the pager below them.
  function listed(controls) {
    const kinds = [...Map.groupBy(controls, (each) => each.key).values()], kept = new Map();
    let share = MOST_CONTROLS;
    while (share > 1 && kinds.reduce((sum, kind) => sum + Math.min(kind.length, share), 0) > MOST_CONTROLS) share = Math.floor(share * 0.9);
    for (const kind of kinds) kind.slice(0, share).forEach((each, at) => kept.set(each, at === share - 1 && kind.length > share));
    return controls.filter((each) => kept.has(each)).slice(0, MOST_CONTROLS).map((each) => {
      const described = describe(each);
      described.control.is_last_listed = !!each.isLastListed || kept.get(each);
      return described;
    });
  }

  // The controls that have become usable since the last call. The one just pressed is not new, whatever it says now.
  function survey() {
    if (window !== top && (innerHeight < SMALLEST_FRAME || isForeignPlayer())) return [];
    const usable = everyControl(), before = reported;
    reported = new Set(usable.map((each) => each.identity));
    const isSpent = ({ node, option, key }) => (option === undefined ? node === state.pressed && !key.startsWith("pager number") : option === node.selectedIndex);
    const fresh = usable.filter((each) => !before.has(each.identity) && each.kind !== "close" && !isSpent(each));
    return listed(fresh);
  }

  // If it need not be `exact`, the control may have changed its label or been replaced, as "Load more" is.
  function find({ identity, key, label }, exact) {
    const earlier = remembered.get(identity);
    if (earlier?.version && earlier.version === api.inside.version() && isUsable(earlier.node)) return earlier;
    const usable = everyControl();
    reported = reported.intersection(new Set(usable.map((each) => each.identity)));
    const same = usable.find((each) => each.identity === identity);
    // A link that has lost its listener is an ordinary one, and not worth a reload.
    const isLeftPlain = !same && earlier?.node.matches("a[href]") && pageLink(earlier.node) === earlier.href &&
      labelOf(earlier.node) === label && isUsable(earlier.node) && !usable.some((each) => each.node === earlier.node);
    if (exact) return isLeftPlain ? earlier : same;
    const alike = usable.filter((each) => each.key === key), wording = (text) => text.replace(/\d+/g, "");
    const only = (some) => (some.length === 1 ? some[0] : undefined);
    return same ?? usable.find((each) => each.node === earlier?.node && each.kind === earlier.kind && each.option === earlier.option) ??
      alike.find((each) => each.label === label) ?? only(alike.filter((each) => wording(each.label) === wording(label)));
  }

  Object.assign(api.inside, { styleOf, everyControl, describe, find, handledLinks });
  Object.assign(api, { survey });
})();
