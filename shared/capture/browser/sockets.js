// Runs in every frame after watcher.js, and notes which WebSockets the page wanted, for sockets.py.
(() => {
  const MOST = 20, LONGEST_SOURCE = 20000;
  const sockets = new Map(); // by address without its query, since a page that is refused tries again
  const { toString } = Function.prototype;

  window.WebSocket &&= new Proxy(window.WebSocket, {
    construct(...call) {
      const socket = Reflect.construct(...call), key = socket.url.split("?")[0];
      if (sockets.size >= MOST && !sockets.has(key)) return socket;
      const known = sockets.get(key) ?? { message: new Set(), open: new Set() };
      sockets.set(key, Object.assign(known, { url: socket.url, protocols: [call[1][1] ?? []].flat().map(String) }));
      const note = (type, listener) => {
        if (!listener || (type !== "message" && type !== "open")) return;
        known[type].add(typeof listener === "function" ? toString.call(listener) : "handleEvent()");
      };
      known.look = () => (note("message", socket.onmessage), note("open", socket.onopen));
      const add = socket.addEventListener;
      // Our listener is the first, so it runs before a library takes its own listeners off the failed socket.
      add.call(socket, "error", known.look);
      Object.defineProperty(socket, "addEventListener", {
        configurable: true,
        writable: true,
        value(...given) {
          note(...given);
          return add.apply(this, given);
        },
      });
      return socket;
    },
  });

  window[Symbol.for("hirsel")].sockets = () => [...sockets.values()].map(({ url, protocols, message, open, look }) => {
    look();
    const handlers = [...(message.size ? message : open)].join("\n").slice(0, LONGEST_SOURCE).toWellFormed();
    return { url: url.replace(/^ws/, "http"), protocols, handlers };
  });
})();
