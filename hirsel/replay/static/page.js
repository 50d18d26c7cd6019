// Runs in a replayed page before pywb's script, and so sits between that and the browser. It handles what
// pywb's script misses, above all the modules that a page makes as it runs.
(() => {
  const { XMLHttpRequest, Blob, URL } = window, { open, send } = XMLHttpRequest.prototype;
  const { replaceChildren } = Element.prototype;
  const responseText = Object.getOwnPropertyDescriptor(XMLHttpRequest.prototype, "responseText").get;
  const service = new URL("rewrite", document.currentScript.src).href;
  // The code that pywb's script wraps around a page's script, and puts before a worker's.
  const IN_BLOCK = /^\s*var _+WB\$wombat\$assign[^]*?\n\{\n(?:let .*\n)*\{\n([^]*)\n\n\}\}$/;
  const WORKER_START = /^\(function\(\) \{ self\.importScripts\(.*?\}\); \}\)\(\);/;

  // A synchronous request, because a script runs the moment it is inserted.
  function request(method, url, body) {
    const call = new XMLHttpRequest();
    open.call(call, method, url, false);
    send.call(call, body);
    return responseText.call(call);
  }

  function rewritten(kind, source) {
    const { prefix: collection, timestamp, request_ts, mod } = window.wbinfo;
    const page_prefix = collection + (request_ts + mod ? `${request_ts}${mod}/` : "");
    return request("POST", service, JSON.stringify({ kind, source, url: document.baseURI, collection, timestamp, page_prefix }));
  }

  function prepare(script) {
    if (!(script instanceof HTMLScriptElement) || !/^(module|importmap)$/i.test(script.type) || !script.text) return;
    const inner = script.text.match(IN_BLOCK)?.[1];
    const source = inner?.replaceAll("____wb_rewrite_import__", "import").replaceAll(".__WB_pmw(self.window)", "") ?? script.text;
    replaceChildren.call(script, source.startsWith("/*hirsel*/") ? source : rewritten(script.type.toLowerCase(), source));
  }

  for (const [owner, names] of [
    [Node.prototype, ["appendChild", "insertBefore", "replaceChild"]],
    [Element.prototype, ["append", "prepend", "before", "after", "replaceWith", "insertAdjacentElement"]],
  ]) {
    for (const name of names) {
      owner[name] = new Proxy(owner[name], {
        apply(insert, target, nodes) {
          for (const node of owner === Node.prototype ? nodes.slice(0, 1) : nodes) prepare(node);
          return Reflect.apply(insert, target, nodes);
        },
      });
    }
  }

  for (const name of ["Worker", "SharedWorker"].filter((each) => window[each])) {
    window[name] = new Proxy(window[name], {
      construct(Worker, [url, options]) {
        if (options?.type !== "module" || !String(url).startsWith("blob:")) return new Worker(url, options);
        const source = rewritten("worker", request("GET", url).replace(WORKER_START, ""));
        const page = encodeURIComponent(`${wbinfo.prefix}${wbinfo.timestamp}mp_/${document.baseURI}`);
        return new Worker(`${URL.createObjectURL(new Blob([source], { type: "text/javascript" }))}#${page}`, options);
      },
    });
  }

  // An event's `view` must be a real window. A page that copies an event, or names `window`, gives pywb's stand-in.
  for (const kind of ["UI", "Mouse", "Pointer", "Drag", "Wheel", "Touch", "Focus", "Keyboard", "Input", "Composition"]) {
    const Native = window[`${kind}Event`];
    if (!Native) continue;
    // pywb's script assigns to these on the event that is copied, which throws unless they have setters.
    const inherits = kind === "Pointer" || kind === "Drag"; // pywb's getters, from MouseEvent
    for (const name of inherits ? [] : ["view", "target", "relatedTarget"]) {
      const owner = name === "target" ? Event.prototype : Native.prototype, get = owner.__lookupGetter__(name);
      if (get) Object.defineProperty(owner, name, { configurable: true, enumerable: true, get, set() {} });
    }
    window[`${kind}Event`] = Native.prototype.constructor = new Proxy(Native, {
      construct(target, given, subclass) {
        const [type, options] = given, view = options?.view?.__WBProxyRealObj__;
        const real = view && new Proxy({}, { get: (_, name) => (name === "view" ? view : options[name]) });
        return Reflect.construct(target, real ? [type, real] : given, subclass);
      },
    });
  }

  // Tells whether `location = url` should navigate. The name may be a function's own variable, even one that
  // holds the page's location, so a value is written to it, to see whether the script's outermost `location` changes.
  Object.defineProperty(window, "__hirsel_location", {
    configurable: true,
    value(read, write, readOuter) {
      try {
        const held = read(), probe = {};
        if (held === location) return probe; // the real one, to which writing would navigate
        write(probe);
        const isGlobal = readOuter() === probe;
        write(held);
        return isGlobal ? window.WB_wombat_location : probe;
      } catch {
        return {}; // a constant, or one that is only now being declared
      }
    },
  });

  // Lets the page's other scripts see a top-level `let`, `const` or `class`. Each is [name, read, write].
  Object.defineProperty(window, "__hirsel_share", {
    configurable: true,
    value(...variables) {
      for (const [name, get, write] of variables) {
        // A library's noConflict() leaves its name on the window, with no value.
        const taken = Object.getOwnPropertyDescriptor(window, name);
        if (taken && (taken.get || taken.value !== undefined)) continue;
        const set = (value) => {
          try {
            write(value);
          } catch {
            // It is a constant, so this can only have meant the window's property of that name.
            Object.defineProperty(window, name, { value, writable: true });
          }
        };
        try {
          get();
          Object.defineProperty(window, name, { configurable: true, get, set });
        } catch {
          // It was the name of a class or function within an expression.
        }
      }
    },
  });
})();
