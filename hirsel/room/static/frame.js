// Runs in an archived page, after pywb's script and before the page's own. It tells the banner where the reader is,
// and follows the links that the sandbox would refuse.
(() => {
  const tell = (room, details) => top.postMessage({ room, ...details }, location.origin);
  const { absent } = document.currentScript.dataset;
  if (absent) return parent === top && tell("absent", { path: absent });

  const outermost = window.__WB_replay_top ?? window;
  const { url, timestamp: at, prefix, request_ts: asked } = window.wbinfo;
  const here = () => ({ url: url.split("#")[0] + location.hash, at });

  function frameNamed(name, within = outermost) {
    try {
      if (within.name === name) return within;
      for (let index = 0; index < within.length; index++) {
        const found = frameNamed(name, within[index]);
        if (found) return found;
      }
    } catch {
      // A frame that failed to load has another origin.
    }
    return null;
  }

  // A sandboxed frame may open no window, and navigate only itself and those inside it. The outermost holds them all.
  window.__hirsel_navigate = (target, address) => target.location.assign(address);

  function follow(event, element, address) {
    const name = element.target || document.querySelector("base[target]")?.target;
    const target = !name || name === "_self" ? window : (frameNamed(name) ?? outermost);
    if (!/^https?:/.test(address)) return;
    if (target === outermost) outermost.__hirsel_tell("leaving", { url: address });
    if (!name || name === "_self") return;
    event.preventDefault();
    outermost.__hirsel_navigate(target, `${prefix}${asked}mp_/${address}`);
  }

  // On the window, so that the page's own handlers come first.
  addEventListener("click", (event) => {
    const link = event.composedPath().find((each) => each.matches?.("a[href], area[href]"));
    const isPlain = !(event.defaultPrevented || event.ctrlKey || event.metaKey || event.shiftKey);
    if (link && isPlain && !link.hasAttribute("download")) follow(event, link, link.href);
  });
  addEventListener("submit", (event) => {
    const form = event.target;
    if (event.defaultPrevented || form.method !== "get") return;
    follow(event, form, `${String(form.action).split(/[?#]/)[0]}?${new URLSearchParams(new FormData(form))}`);
  });

  // No browser shows a PDF inside a sandboxed page.
  addEventListener("DOMContentLoaded", () => {
    for (const embed of document.querySelectorAll("iframe, embed, object")) {
      const address = embed.src || embed.data;
      if (!embed.isConnected || !(embed.type === "application/pdf" || /^[^?#]*\.pdf([?#]|$)/i.test(address))) continue;
      const link = Object.assign(document.createElement("a"), { href: address, target: "_top" });
      link.textContent = "Open the PDF document that was shown here";
      embed.replaceWith(link);
    }
  });

  if (window !== outermost) return;
  window.__hirsel_tell = tell;
  tell("arrived", here());
  addEventListener("pageshow", ({ persisted }) => persisted && tell("arrived", here()));
  addEventListener("hashchange", () => tell("moved", here()));
  addEventListener("pagehide", () => tell("left"));
})();
