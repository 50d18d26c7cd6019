// Runs in a replayed page, and in pywb's frame around it. A script that reaches the real `location` could send the
// reader to the live site, which no policy can stop. The reader is taken to that site's capture instead.
(() => {
  const { origin } = location, go = location.assign.bind(location);
  window.navigation?.addEventListener("navigate", (event) => {
    const { url } = event.destination;
    if (event.defaultPrevented || !event.cancelable || !/^https?:/.test(url) || url.startsWith(`${origin}/`)) return;
    event.preventDefault();
    const [collection, timeAndModifier = ""] = location.pathname.match(/^(\/[^/]+\/)(\d*(?:[a-z]+_)?\/)?/).slice(1);
    go(origin + collection + timeAndModifier + url);
  });
})();
