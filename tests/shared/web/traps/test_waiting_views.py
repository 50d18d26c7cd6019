"""Views that were queued before anything was known of them, and content that could be taken for them."""

from tests.shared.web.traps.test_crawling import branches
from tests.shared.web.traps.view_sites import NAMES, NOINDEX, query_of
from tests.support.web import links, prose, response

COLUMNS = ("name", "jahr", "ort", "preis")


def handbook(target, download=lambda name: f"= {name} =\n{prose(name)}"):
    """One index leads to every page, so all of their views are queued together."""
    name, asked = target.partition("?")[0][1:], query_of(target)
    if not name:
        return links(*NAMES)
    if "als" in asked:
        return download(name)
    if "quelle" in asked:
        return f"{NOINDEX}<table><tr><th>1<td>= {name} =<tr><th>2<td>{prose(name)}</table>"
    offers = '<a rel="nofollow" href="?als=txt">Text</a> <a href="?quelle=ja">Quelle</a>'
    return f"<h1>{name}</h1><p>{prose(name)}<p>{offers}"


def records(target):
    """Each download begins with what its page shows, and has more."""
    return handbook(target, lambda name: f"{prose(name)}\n{prose(f'notes on {name}', 20)}")


def manual(target):
    """An older version differs in one word of a few pages, and is noindex and canonical to the newest."""
    name, asked = target.partition("?")[0][1:], query_of(target)
    query = "?fassung=alt" * bool(asked)
    head = f'{NOINDEX * bool(asked)}<link rel="canonical" href="/{name}">'
    word = "nie" if asked and name in NAMES[-3:] else "stets"
    menu = links(*(f"/{each}{query}" for each in NAMES), f"/{name}?fassung=alt")
    return f"{head}<p>{prose(name)} {word}<p>{menu}"


def tables(target, most=None):
    """Many tables with the same sort orders. With `most`, each shows only its first rows."""
    name, order = target.partition("?")[0][1:], query_of(target).get("folge")
    if not name:
        return links(*NAMES[:24])
    rows = sorted((prose(f"{name} {n}", 3) for n in range(12)), key=lambda row: prose(f"{row} {order}", 2))
    controls = links(*(f"?folge={column}" for column in COLUMNS))
    return f"<p>{controls}<table>{''.join(f'<tr><td>{row}' for row in rows[:most])}</table>"


def serve(web, pages):
    def answer(hit):
        if "." in hit.target:
            return response("", "text/plain", 404)
        return response(pages(hit.target), "text/csv" if "als=" in hit.target else "text/html")

    site = web.site()
    site.fallback = answer
    return site


def count(site, word):
    return len({hit.target for hit in site.hits if word in hit.target})


def test_queued_views_are_left_once_they_are_known_and_can_be_reopened(hirsel, web):
    answers = (handbook, tables, records, manual, lambda target: tables(target, 3))
    sites = book, lists, catalogue, versions, top_three = [serve(web, each) for each in answers]
    job = hirsel.job([site.url() for site in sites], render="never")
    hirsel.run("crawl", job)

    assert count(catalogue, "als=") == len(NAMES)
    assert count(versions, "fassung=") == len(NAMES) + 1
    assert count(top_three, "folge=") == 24 * len(COLUMNS)
    assert count(book, "als=") < 30 > count(book, "quelle=")
    assert 16 <= count(lists, "folge=") <= 72
    seeds = hirsel.report()["seeds"]
    assert [seed["outcome"] for seed in seeds] == ["complete"] * len(sites)
    left = [each for each in branches(hirsel) if each["family"].endswith("als=txt")]
    assert [each["links_stopped"] for each in left] == [len(NAMES) - count(book, "als=")]

    missing = next(name for name in NAMES if not book.asked(f"/{name}?als=txt"))
    said = " ".join(hirsel.run("why", "job", book.url(f"/{missing}?als=txt")).stdout.split())
    assert f"{book.url(f'/{missing}')} was not followed" in said
    hirsel.run("job", "reopen", "job", left[0]["family"])
    hirsel.run("crawl", job)
    assert count(book, "als=") == len(NAMES)
