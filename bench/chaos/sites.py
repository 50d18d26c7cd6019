"""The sites that are crawled. They know what a whole crawl holds, and log when they were asked."""

import json
import random
from itertools import pairwise

from tests.support.web import Site, Web, links

DELAY = 0.25
LATENCY = 0.05  # so that faults find requests in flight
PLAIN_SITES = 5
RENDER_EVERY = 12  # of the app's URLs, one in so many is a page for the browser
PARTS = "/part/"  # what a browser loads for a page, which does not wait out the delay

# No parser can find these two URLs, and the second leads on to the rest of the site.
_SCRIPT = """<link rel=icon href="data:,"><script>
fetch("/pa" + "rt/" + %d).then((reply) => reply.json()).then((targets) => {
  for (const href of targets) document.body.append(Object.assign(document.createElement("a"), {href}));
});</script>"""


class Sites:
    def __init__(self, web: Web, size: int) -> None:
        """Each has about `size` URLs."""
        self.plain = [_plain(web.site(), size) for _ in range(PLAIN_SITES)]
        self.app = _app(web.site(), size // 2)
        self.all = [*self.plain, self.app]
        for site in self.all:
            site.file("/robots.txt", "User-agent: *\nDisallow: /private\n", "text/plain")
            site.latency = LATENCY

    def job(self, delay: float = DELAY) -> str:
        seeds = [{"url": site.url(), "render": "never"} for site in self.plain]
        seeds.append({"url": self.app.url(), "render": "always"})
        return json.dumps({"id": "chaos", "delay": delay, "retry_delay": 1, "seeds": seeds})

    def urls(self) -> set[str]:
        return {site.url(path) for site in self.all for path in site.routes}

    def progress(self) -> float:
        """The share of the URLs that have been asked for."""
        asked = sum(len({hit.target for hit in site.hits} & site.routes.keys()) for site in self.all)
        return asked / sum(len(site.routes) for site in self.all)

    def forget(self) -> None:
        for site in self.all:
            site.hits.clear()

    def rests(self) -> list[tuple[float, str]]:
        """The seconds from each answer to its site's next request, with that request's URL."""
        found = []
        for site in self.all:
            hits = sorted((h for h in site.hits if not h.target.startswith(PARTS)), key=lambda h: h.started)
            found += [(b.started - (a.answered or a.started), site.url(b.target)) for a, b in pairwise(hits)]
        return found


def _plain(site: Site, size: int) -> Site:
    """A tree with one way to each URL, so that one page left unread loses a branch."""
    paths = ["/", *(f"/{_word(number)}" for number in range(1, size * 2 // 3))]
    for number, path in enumerate(paths):
        markup = links(*paths[3 * number + 1 : 3 * number + 4], "/private")
        if number % 4 == 1:
            site.file(f"{path}.png", random.Random(path + site.host).randbytes(40_000), "image/png")
            markup += f'<img src="{path}.png">'
        elif number % 8 == 2:
            site.redirect(f"{path}-old", site.pages(f"{path}-new")[0])
            markup += links(f"{path}-old")
        site.page(path, markup)
    return site


def _app(site: Site, size: int) -> Site:
    pages = ["/", *(f"/{_word(number)}" for number in range(1, max(2, size // RENDER_EVERY)))]
    for number, path in enumerate(pages):
        notes = [f"/{_word(number)}-{_word(each)}.txt" for each in range(RENDER_EVERY - 2)]
        for note in notes:
            site.file(note, note, "text/plain")
        site.page(path, _SCRIPT % number)
        site.file(f"{PARTS}{number}", json.dumps(notes + pages[number + 1 : number + 2]), "application/json")
    return site


def _word(number: int) -> str:
    return "".join(random.Random(number).choices("abcdefghijklmnopqrstuvwxyz", k=8))
