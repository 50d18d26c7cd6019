// Puts the archived page in its frame, and keeps the banner true as the reader moves on. See frame.js.
// The frame's messages may be forged, so they only name a capture, and the server says what is shown of it.
(() => {
  const PATIENCE = 1000; // for a loaded page's message, in milliseconds
  const shown = () => document.getElementById("capture");

  function offerCopy() {
    const [copy, copied, citation] = ["copy", "copied", "citation"].map((id) => document.getElementById(id));
    copy.hidden = !navigator.clipboard;
    copy.addEventListener("click", async () => {
      await navigator.clipboard.writeText(citation.textContent);
      copied.textContent = "Copied";
    });
  }

  offerCopy();
  addEventListener("keydown", ({ key }) => {
    const cite = document.querySelector(".cite[open]");
    if (key !== "Escape" || !cite) return;
    cite.open = false;
    cite.querySelector("summary").focus();
  });

  const template = document.getElementById("frame");
  if (!template) return;
  // From here on, the sandboxed page cannot reach this document. See headers.py.
  document.domain = location.hostname;
  const frame = template.content.querySelector("iframe"), opened = { ...shown().dataset };
  frame.src = frame.dataset.src + location.hash;
  history.replaceState(null, "", opened.path + location.hash);
  template.replaceWith(frame);

  let isKnown = true; // whether the banner describes the document in the frame
  let destination = null, latest = 0;
  const siteOf = (url) => new URL(url).host.replace(/^www\d*\./, "");
  const loadAfresh = (at, url) => location.replace(`/archive/${/^\d*$/.test(at) ? at : ""}/${url}`);

  async function describe(url, at) {
    const turn = ++latest;
    const answer = await fetch(`/banner?${new URLSearchParams({ url, at })}`).catch(() => null);
    const markup = answer?.ok && (await answer.text());
    if (turn !== latest) return true;
    if (!markup) return false;
    const fresh = new DOMParser().parseFromString(markup, "text/html").getElementById("capture");
    if (fresh.dataset.path !== shown().dataset.path) {
      shown().replaceWith(fresh);
      offerCopy();
      document.title = fresh.dataset.title;
    }
    history.replaceState(null, "", fresh.dataset.path);
    return true;
  }

  function disown() {
    latest++;
    const heading = Object.assign(document.createElement("h1"), { textContent: "Another item from the archive" });
    shown().replaceChildren(heading);
    shown().dataset.path = "";
  }

  const handlers = {
    async arrived({ url, at }) {
      [isKnown, destination] = [true, null];
      // A site may not speak for another. Loading afresh shows the capture that the banner then names.
      if (siteOf(url) !== siteOf(opened.url)) loadAfresh(at, url);
      else if (!(await describe(url, at))) disown();
    },
    // A script has changed the address. Unless that has a capture of its own, the page that was loaded is cited.
    moved({ url, at }) {
      if (siteOf(url) === siteOf(opened.url)) describe(url, at);
    },
    leaving: ({ url }) => (destination = url),
    left: () => (isKnown = false),
    absent({ path }) {
      isKnown = true;
      if (path.startsWith("/archive/") && path !== opened.path) location.replace(path);
    },
  };

  addEventListener("message", ({ origin, source, data }) => {
    // A page that has gone is no longer the source of its last message.
    if (origin !== location.origin || (source !== frame.contentWindow && data?.room !== "left")) return;
    if (Object.hasOwn(handlers, data?.room)) handlers[data.room](data);
    else if (data?.wb_type === "replace-url") handlers.moved({ url: data.url, at: data.ts }); // from pywb's script
  });

  // A PDF or a picture sends no message.
  frame.addEventListener("load", () => {
    setTimeout(() => {
      if (isKnown) return;
      if (destination) loadAfresh(shown().dataset.at, destination);
      else disown();
    }, PATIENCE);
  });
})();
