"""The sites that are crawled. They know what a whole crawl holds, and log when they were asked."""

import base64
import hashlib
import json
import random
from itertools import pairwise

from tests.support.web import Site, Web, links

DELAY = 0.25
LATENCY = 0.05  # so that faults find requests in flight
PLAIN_SITES = 6
APPS = 4
RATIONED_SITES = 3
RENDER_EVERY = 16  # of an app's URLs, one in so many is a page for the browser
PARTS = "/part/"  # what a browser loads for a page, which does not wait out the delay
COMMON = "/common-"  # pages that every plain site links to
MAIN_JOB, INBOX_JOB = "chaos", "inbox"
_PICTURES = ("screenshot:", "urn:dom:")  # of each rendered page

# No parser can find these two URLs, and the second leads on to the rest of the site.
_SCRIPT = """<link rel=icon href="data:,"><script>
fetch("/pa" + "rt/" + %d).then((reply) => reply.json()).then((targets) => {
  for (const href of targets) document.body.append(Object.assign(document.createElement("a"), {href}));
});</script>"""

Answer = tuple[str, str | None, str]  # a URL, its status and its payload's digest


class Sites:
    def __init__(self, web: Web, size: int) -> None:
        """Each plain site has about `size` URLs."""
        self.plain = [web.site() for _ in range(PLAIN_SITES)]
        self.shared = web.site()  # it holds pictures for all of those, and for the inbox
        for site in self.plain:
            _plain(site, size, self.plain, self.shared)
        self.apps = [_app(web.site(), size // 2) for _ in range(APPS)]
        # One seed's budget covers these, so several fetchers spend it at once. They hold twice as much.
        self.rationed, self.max_items = [web.site() for _ in range(RATIONED_SITES)], size
        _rationed(self.rationed, 2 * size)
        self.inbox = web.site()  # nothing links to its pages: they are sent to the receivers
        self.to_send = _inbox(self.inbox, size // 3, self.shared)
        self.whole = [*self.plain, self.shared, *self.apps, self.inbox]
        self.all = [*self.whole, *self.rationed]
        for site in self.all:
            site.file("/robots.txt", "User-agent: *\nDisallow: /private\n", "text/plain")
            site.latency = LATENCY

    def jobs(self) -> dict[str, str]:
        """By id. The inbox's launch keeps running out of work, so it ends and is reopened again and again."""
        common = {"accepts": [{"substring": COMMON}]}
        seeds: list[object] = [{"url": site.url(), "scope": common} for site in self.plain]
        seeds += [{"url": site.url(), "render": "always"} for site in self.apps]
        seeds.append({"url": self.rationed[0].url(), "policy": {"limits": {"max_items": self.max_items}}})
        settings = {"delay": DELAY, "retry_delay": 1, "render": "never"}
        return {
            job: json.dumps({"id": job, "seeds": its_seeds, **settings})
            for job, its_seeds in {MAIN_JOB: seeds, INBOX_JOB: [self.inbox.url()]}.items()
        }

    def answers(self) -> set[Answer]:
        """What the sites serve. Pictures of pages differ, so they have only a name."""
        served = {_answer(site, path) for site in self.all for path in site.routes}
        pages = [site.url(path) for site in self.apps for path in site.routes if _is_page(site, path)]
        return served | {(picture + url, None, "") for url in pages for picture in _PICTURES}

    def optional(self) -> set[str]:
        """The URLs that the budget may leave."""
        return {site.url(path) for site in self.rationed for path in site.routes}

    def progress(self) -> float:
        """The share of the URLs that have been asked for."""
        asked = sum(len({hit.target for hit in site.hits} & site.routes.keys()) for site in self.whole)
        return asked / sum(len(site.routes) for site in self.whole)

    def rests(self) -> list[tuple[float, str]]:
        """The seconds from each answer to its site's next request, with that request's URL."""
        found = []
        for site in self.all:
            hits = sorted((h for h in site.hits if not h.target.startswith(PARTS)), key=lambda h: h.started)
            found += [(b.started - (a.answered or a.started), site.url(b.target)) for a, b in pairwise(hits)]
        return found


def digest_of(payload: bytes) -> str:
    return base64.b32encode(hashlib.sha1(payload).digest()).decode()


def _reply(site: Site, path: str) -> tuple[bytes, bytes]:
    reply = site.routes[path]
    assert isinstance(reply, bytes)
    head, _, body = reply.partition(b"\r\n\r\n")
    return head, body


def _answer(site: Site, path: str) -> Answer:
    head, body = _reply(site, path)
    return site.url(path), head.split()[1].decode(), digest_of(body)


def _is_page(site: Site, path: str) -> bool:
    return b"text/html" in _reply(site, path)[0]


def _plain(site: Site, size: int, neighbours: list[Site], shared: Site) -> None:
    """A tree with one way to each of its pages, so that one page left unread loses a branch.

    Like pages of all the sites name the same other URLs, which several extractors then admit at about one time.
    """
    paths = _paths(size * 2 // 3)
    for number, path in enumerate(paths):
        markup = links(*paths[3 * number + 1 : 3 * number + 4], "/private")
        if number % 4 == 1:
            site.file(f"{path}.png", random.Random(path + site.host).randbytes(20_000), "image/png")
            markup += f'<img src="{path}.png">'
        elif number % 8 == 2:
            site.redirect(f"{path}-old", site.pages(f"{path}-new")[0])
            markup += links(f"{path}-old")
        elif number % 4 == 3:
            host = neighbours[number // 4 % len(neighbours)]
            markup += links(host.url(*host.pages(COMMON + _word(number))))
        site.page(path, markup + _picture(shared, number // 2))


def _app(site: Site, size: int) -> Site:
    pages = _paths(max(2, size // RENDER_EVERY))
    for number, path in enumerate(pages):
        notes = [f"/{_word(number)}-{_word(each)}.txt" for each in range(min(RENDER_EVERY, size // 2) - 2)]
        for note in notes:
            site.file(note, note, "text/plain")
        site.page(path, _SCRIPT % number)
        site.file(f"{PARTS}{number}", json.dumps(notes + pages[number + 1 : number + 2]), "application/json")
    return site


def _rationed(sites: list[Site], size: int) -> None:
    front, *others = sites
    paths = _paths(size // len(sites))
    for number, path in enumerate(paths):
        pictures = "".join(_picture(site, number) for site in others)
        front.page(path, links(*paths[3 * number + 1 : 3 * number + 4]) + pictures)


def _inbox(site: Site, size: int, shared: Site) -> list[str]:
    """Gives its URLs, but for the first."""
    paths = _paths(size)
    for number, path in enumerate(paths):
        site.page(path, _picture(shared, number) if number % 4 == 1 else "")
    return [site.url(path) for path in paths[1:]]


def _picture(site: Site, number: int) -> str:
    return f'<img src="{site.url(*site.images(f"/{_word(number)}.png"))}">'


def _paths(count: int) -> list[str]:
    return ["/", *(f"/{_word(number)}" for number in range(1, count))]


def _word(number: int) -> str:
    return "".join(random.Random(number).choices("abcdefghijklmnopqrstuvwxyz", k=8))
