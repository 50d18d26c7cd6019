"""A small breadth-first crawler, let loose on traps and on the honest sites that resemble them."""

import random
from calendar import monthrange
from datetime import date, timedelta
from itertools import count

import msgspec
import pytest

from shared.links import find_links
from shared.traps import Family, family, observe, sketch, wants_sketch

ROOT = "http://site.test"
SESSIONS = count(10**20)


def crawl(site, start):
    queue, seen, stored = [ROOT + start], {ROOT + start}, {}
    for url in queue:
        assert len(queue) < 6000, "the crawl is trapped"
        state = msgspec.msgpack.decode(stored.get(family(url), b"\x80"), type=Family)
        wanted = wants_sketch(state, url)
        body = "" if url.endswith((".png", ".pdf")) else site(url.removeprefix(ROOT))
        found = find_links(url, 200, [("content-type", "text/html")], [body.encode()], want_text=wanted)
        stopped = ()
        if wanted and body:
            state, stopped = observe(state, sketch(url, 200, found))
            stored[family(url)] = msgspec.msgpack.encode(state)
        queue += [link for link in found.links if link not in seen and link not in stopped]
        seen.update(link for link in found.links if link not in stopped)
    assert all(len(state) < 20_000 for state in stored.values())
    states = [msgspec.msgpack.decode(state, type=Family) for state in stored.values()]
    return {url.removeprefix(ROOT) for url in seen}, [state for state in states if state.closed]


def links(*targets):
    return "".join(f'<a href="{target}">link</a> ' for target in targets)


def prose(key):
    return " ".join(
        map("".join, zip(*[iter(random.Random(key).choices("etaoinshr", k=180))] * 6, strict=True))
    )


def months(target, events=()):
    day = date.fromisoformat(target[-7:] + "-01")
    grid = " ".join(map(str, range(1, monthrange(day.year, day.month)[1] + 1)))
    news = prose(target) if target[-7:] in events else "No events"
    return f"<h1>{day:%B %Y}</h1><p>{grid}<p>{news} " + links(f"?m={day + timedelta(32):%Y-%m}")


def days(target, text=lambda day: "No events"):
    day = date(*map(int, target.split("/")[2:]))
    return f"<h1>{day:%A %d %B %Y}</h1><p>{text(day)} " + links(f"/day/{day + timedelta(1):%Y/%m/%d}")


def facets(target):
    if target.startswith("/item/"):
        return prose(target)
    rng = random.Random(target)
    items = rng.sample(range(30), rng.randint(8, 20))
    more = links(*(f"{target}&f{number}=on" for number in range(4)))
    return "".join(f'<li><a href="/item/{item}">{prose(item)[:20]}</a>' for item in items) + "<p>" + more


def numbered(content, last=400):
    def site(target):
        if not target.startswith("/p?n="):
            return "Not found."
        number = int(target[5:])
        return content(number) + " " + links(f"/p?n={min(number + 1, last)}")

    return site


def manual(target):
    if target == "/docs/docs/":
        return links(*(f"lang{number}/0.html" for number in range(30)))
    page = int(target.rpartition("/")[2][:-5])
    return prose(page) + links(f"{min(page + 1, 5)}.html")


TRAPS = {
    "catch-all": (lambda target: "Sorry. " + links("more/", "help/"), "/gone/", 150),
    "wide catch-all": (
        lambda target: '<img src="a.png">' + links(*(f"{c}/" for c in "abcdef")),
        "/gone/",
        900,
    ),
    "echoing soft 404": (lambda target: f"No page at {target} here " + links("x/", "y/"), "/gone/", 150),
    "growing path": (lambda target: prose(1) + links("www.site.test/p/"), "/p/", 40),
    "endless counter": (numbered(lambda number: f"Page {number} is empty", 10**9), "/p?n=1", 250),
    "empty months": (months, "/events?m=2030-01", 60),
    "empty months in a repeated folder": (months, "/en/en/events?m=2030-01", 60),
    "catch-all below a number": (lambda target: "Sorry. " + links("more/", "help/"), "/item/7/", 150),
    "empty days": (days, "/day/2030/01/01", 1200),
    "facets": (facets, "/shop?sort=name", 1200),
    "sessions": (lambda _: "Hello " + links(*(f"/{p}?sess={next(SESSIONS)}" for p in "ab")), "/", 900),
}
HONEST = {
    "long list": (numbered(prose), "/p?n=1", "/p?n=400"),
    "gallery": (numbered(lambda number: f'<img src="/i/{number}.png">'), "/p?n=1", "/i/400.png"),
    "a file each": (numbered(lambda number: links(f"/f/{number}.pdf")), "/p?n=1", "/f/400.pdf"),
    "numbers": (numbered(lambda number: f"Depth {number * 37 % 991}.5 m"), "/p?n=1", "/p?n=400"),
    "soft 404s in an index": (
        lambda target: links(*(f"/p?n={n}" for n in range(400))) if target == "/" else "Gone " + links("/"),
        "/",
        "/p?n=399",
    ),
    "sparse calendar": (
        lambda t: months(t, ("2032-02", "2034-06")),
        "/events?m=2030-01",
        "/events?m=2034-06",
    ),
    "daily readings": (
        lambda target: days(target, lambda day: f"Rain {day.toordinal() % 997}.1 mm" * (day.year < 2034)),
        "/day/2030/01/01",
        "/day/2033/12/31",
    ),
    "untranslated manual": (manual, "/docs/docs/", "/docs/docs/lang29/5.html"),
}


@pytest.mark.parametrize(("site", "start", "most"), TRAPS.values(), ids=TRAPS)
def test_a_trap_is_closed_with_examples(site, start, most):
    taken, closed = crawl(site, start)
    assert len(taken) < most
    assert closed[0].examples


@pytest.mark.parametrize(("site", "start", "last"), HONEST.values(), ids=HONEST)
def test_an_honest_site_is_taken_whole(site, start, last):
    assert last in crawl(site, start)[0]


def test_a_long_list_outlasts_the_calendar_beside_it():
    def site(target):
        if target == "/":
            return links("/events?m=2030-01", "/p?n=1")
        return months(target) if target.startswith("/events") else numbered(prose, 200)(target)

    taken, closed = crawl(site, "/")
    assert "/p?n=200" in taken
    assert len(taken) < 250
    assert ["calendar" in state.closed for state in closed] == [True]
