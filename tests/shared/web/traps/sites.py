"""Traps, and the honest sites that resemble them. A site is a function from a target to its page."""

import random
from calendar import monthrange
from datetime import date, timedelta
from hashlib import sha256
from itertools import count, pairwise

from tests.support.web import links, prose

_SESSIONS = count()


def token(key=None):
    return sha256(str(next(_SESSIONS) if key is None else key).encode()).hexdigest()[:32]


def catch_all(*references):
    return lambda target: "Sorry. " + links(*references)


def months(target, events=()):
    day = date.fromisoformat(target[-7:] + "-01")
    grid = " ".join(map(str, range(1, monthrange(day.year, day.month)[1] + 1)))
    news = prose(target) if target[-7:] in events else "No events"
    return f"<h1>{day:%B %Y}</h1><p>{grid}<p>{news} " + links(f"?m={day + timedelta(32):%Y-%m}")


def days(target, text=lambda day: "No events", steps=(1,)):
    day = date(*map(int, target.split("/")[2:]))
    onward = (f"/day/{day + timedelta(step):%Y/%m/%d}" for step in steps)
    return f"<h1>{day:%A %d %B %Y}</h1><p>{text(day)} " + links(*onward)


def grid(target, events=()):
    """Months that link to each of their days, and say nothing of what is on them."""
    _, _, year, month, *day = target.split("/")
    if day:
        return f"<h1>{day[0]}/{month}/{year}</h1><p>{prose(target) if target in events else 'No events'}"
    first = date(int(year), int(month), 1)
    cells = (
        f'<a href="{target}/{n:02}">{n}</a> ' for n in range(1, monthrange(first.year, first.month)[1] + 1)
    )
    return f"<h1>{first:%B %Y}</h1><p>{''.join(cells)}<p>" + links(f"/cal/{first + timedelta(32):%Y/%m}")


def facets(filters, fewest=8, most=20):
    def site(target):
        if target.startswith("/item/"):
            return prose(target)
        rng = random.Random(target)
        items = rng.sample(range(30), rng.randint(fewest, most))
        more = links(*(f"{target}&f{number}=on" for number in range(filters)))
        return "".join(f'<li><a href="/item/{n}">{prose(str(n), 3)}</a>' for n in items) + "<p>" + more

    return site


def shelves(target):
    """Filters too, but each pair of them lists something of its own."""
    if target.startswith("/item/"):
        return prose(target)
    if "&" in target:
        return links(f"/item/{target.partition('?')[2].replace('&', '-')}")
    return prose(target) + links(*(f"{target}&b={n}" for n in range(12)), *(f"?a={n}" for n in range(12)))


def sessions(form, pages=4):
    """Every answer starts a new session."""

    def site(target):
        name = next((letter for letter in "qrstuvwxyz" if f"/{letter}{letter}" in target), "q")
        session = token()
        return prose(name) + links(*(form.format(page=c * 2, id=session) for c in "qrstuvwxyz"[:pages]))

    return site


def numbered(content, last=400):
    def site(target):
        if not target.startswith("/p?n="):
            return "Not found."
        number = int(target[5:])
        return content(number) + " " + links(f"/p?n={min(number + 1, last)}")

    return site


def chained(form, last, content=prose):
    """Pages that are named by tokens, each leading to the next."""
    order = [form.format(token(number)) for number in range(last + 1)]
    following = dict(pairwise(order))
    return lambda target: content(target) + links(following.get(target, target)), order[0], order[-1]


def manual(target):
    if target == "/docs/docs/":
        return links(*(f"lang{number}/0.html" for number in range(30)))
    page = int(target.rpartition("/")[2][:-5])
    return prose(str(page)) + links(f"{min(page + 1, 5)}.html")


def pager(number):
    return "No results " + "".join(
        f'<a href="/p?n={n}">{n}</a> ' for n in range(max(1, number - 2), number + 3)
    )


def draws(number):
    """Few words in all, beside a menu, so that only their combination tells the pages apart."""
    menu = links(*(f"/{letter}" for letter in "abcdef"))
    return menu + " ".join(random.Random(number).choices(prose("vocabulary", 12).split(), k=12))


def shuffled(number):
    return (f'<li><a href="/{c}">{prose(c, 3)}</a> ' for c in random.Random(number).sample("abcdefghij", 10))


def named_events(target):
    if "?" not in target:
        return prose(target)
    return months(target) + links(f"/event/{target[-7:]}/{prose(target, 1)}") * (target[-7:] < "2034")


def text_of(number):
    return prose(str(number))


# Each with where it starts, and how many requests it may cost.
TRAPS = {
    "catch-all": (catch_all("more/", "help/"), "/gone/", 150),
    "wide catch-all": (
        lambda target: '<img src="a.png">' + links(*(f"{c}/" for c in "abcdef")),
        "/gone/",
        900,
    ),
    "echoing soft 404": (lambda target: f"No page at {target} here " + links("x/", "y/"), "/gone/", 150),
    "growing path": (lambda target: prose("p") + links("www.site.test/p/"), "/p/", 40),
    "endless counter": (numbered(lambda number: f"Page {number} is empty", 10**9), "/p?n=1", 250),
    "endless numbered pages": (lambda t: "Nothing here " + links(f"/page/{int(t[6:]) + 1}"), "/page/1", 250),
    "empty months": (months, "/events?m=2030-01", 60),
    "empty months in a repeated folder": (months, "/en/en/events?m=2030-01", 60),
    "catch-all below a number": (catch_all("more/", "help/"), "/item/7/", 150),
    "catch-all below a date": (catch_all("more/", "help/"), "/news/2030/01/", 150),
    "catch-all that answers for its own embeds": (
        lambda target: '<script src="js/a.js"></script><iframe src="ad/b.swf"></iframe>' + links("a/", "b/"),
        "/gone/",
        600,
    ),
    "catch-all with a serial number": (lambda t: f"Error {token()[:12]} " + links("a/", "b/"), "/gone/", 150),
    "path that grows by new names": (lambda t: "Folder " + links(f"d{t.count('/')}/"), "/top/", 40),
    "pager past the end": (numbered(pager, 10**9), "/p?n=1", 250),
    "range past the end": (numbered(lambda n: f"Showing {n}1 to {n}9: none", 10**9), "/p?n=1", 250),
    "one list in ever new orders": (numbered(lambda n: "".join(shuffled(n)), 10**9), "/p?n=1", 250),
    "months by number": (
        numbered(lambda n: f"<h1>{date(2030 + n // 12, n % 12 + 1, 1):%B %Y}</h1> No events", 10**9),
        "/p?n=1",
        60,
    ),
    "empty months with stamps": (
        lambda t: months(t) + f"Generated in 0.{next(_SESSIONS)} s at 2030-01-01T09:00:00.{next(_SESSIONS)}Z",
        "/events?m=2030-01",
        60,
    ),
    "endless counter with a dated footer": (numbered(lambda n: "Empty. May 2030", 10**9), "/p?n=1", 250),
    "empty days": (days, "/day/2030/01/01", 110),
    "empty days both ways": (lambda target: days(target, steps=(-1, 1)), "/day/2030/01/15", 120),
    "empty months that link to their days": (grid, "/cal/2030/01", 200),
    "few facets": (facets(4), "/shop?sort=name", 150),
    "many facets": (facets(25), "/shop?sort=name", 450),
    # Its cost does not hang on which pages happen to be read first.
    "facets of one whole list": (facets(25, 30, 30), "/shop?sort=name", 450),
    "sessions": (sessions("/{page}?sess={id}"), "/", 100),
    "sessions in the path": (sessions("/s/{id}/{page}", 2), "/", 120),
    "sessions under any name": (sessions("/{page}?v={id}", 2), "/", 120),
}
# Each with where it starts, and its hardest page to reach.
HONEST = {
    "long list": (numbered(text_of), "/p?n=1", "/p?n=400"),
    "numbered pages, few with news": (
        lambda t: (
            (prose(t) if int(t[6:]) % 50 == 0 else "Closed") + links(f"/page/{min(int(t[6:]) + 1, 600)}")
        ),
        "/page/1",
        "/page/600",
    ),
    "gallery": (numbered(lambda number: f'<img src="/i/{number}.png">'), "/p?n=1", "/i/400.png"),
    "a file each": (numbered(lambda number: links(f"/f/{number}.pdf")), "/p?n=1", "/f/400.pdf"),
    "numbers": (numbered(lambda number: f"Depth {number * 37 % 991}.5 m"), "/p?n=1", "/p?n=400"),
    "few words": (numbered(draws), "/p?n=1", "/p?n=400"),
    "events that only their addresses name": (named_events, "/events?m=2030-01", "/events?m=2034-01"),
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
        lambda target: days(target, lambda day: f"Rain {day.toordinal() % 997}.1 mm" * (day.year < 2032)),
        "/day/2030/01/01",
        "/day/2031/12/31",
    ),
    "a yearly event among days": (
        lambda t: days(
            t, lambda day: prose(t) if (day.month, day.day) == (3, 9) and day.year < 2033 else "None"
        ),
        "/day/2030/01/01",
        "/day/2032/03/09",
    ),
    "events that only their days show": (
        lambda target: grid(target, ("/cal/2030/03/09", "/cal/2031/01/20")),
        "/cal/2030/01",
        "/cal/2031/01/20",
    ),
    "filters that each list something": (shelves, "/shop?a=0", "/item/a=11-b=11"),
    "pages named by tokens": chained("/doc/{}/view", 60),
    "a gallery named by tokens": chained(
        "/view?s={}", 60, lambda target: f'<img src="/i/{target[-32:]}.png">'
    ),
    "a list within one session": (
        lambda t: prose(t) + links(f"/p?sess={token(0)}&n={min(int(t.rpartition('=')[2]) + 1, 60)}"),
        "/p?n=1",
        f"/p?sess={token(0)}&n=60",
    ),
    "deep folders": (lambda t: prose(t) + links("a/" if len(t) < 60 else "/a/"), "/a/", "/a" * 30 + "/"),
    "untranslated manual": (manual, "/docs/docs/", "/docs/docs/lang29/5.html"),
}
