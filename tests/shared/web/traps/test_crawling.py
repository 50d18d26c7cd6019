"""Traps and honest sites in one real crawl, with batches in flight."""

import json

from tests.shared.web.traps.sites import HONEST, TRAPS, catch_all, months
from tests.support.web import links, response

NEAR_RELATIVES = {
    "catch-all": "deep folders",
    "echoing soft 404": "untranslated manual",
    "catch-all that answers for its own embeds": "events that only their addresses name",
    "empty months": "sparse calendar",
    "empty days": "a list within one session",
    "facets of one whole list": "filters that each list something",
    "sessions": "a gallery named by tokens",
    "sessions in the path": "pages named by tokens",
}


# Each of their pages takes a round trip through every agent, which on a cluster adds time and nothing else.
LONG_CHAINS = {"empty months", "empty days", "sessions", "sessions in the path"}


def serve(web, pages):
    def answer(hit):
        if hit.target == "/robots.txt" or hit.target.endswith((".png", ".pdf")) or len(site.hits) > 2000:
            return response("", "text/plain", 404)
        return response(pages(hit.target))

    site = web.site()
    site.fallback = answer
    return site


def branches(hirsel):
    return json.loads(hirsel.run("job", "branches", "job", "--json").stdout)["branches"]


def test_traps_are_left_and_their_honest_relatives_taken_whole(hirsel, web):
    names = [name for name in NEAR_RELATIVES if not (hirsel.settings.amqp_url and name in LONG_CHAINS)]
    traps = [(serve(web, pages), start, most) for pages, start, most in map(TRAPS.get, names)]
    relatives = (HONEST[NEAR_RELATIVES[name]] for name in names)
    honest = [(serve(web, pages), start, last) for pages, start, last in relatives]
    hirsel.crawl([site.url(start) for site, start, _ in traps + honest], scope="host")

    assert [(start, len(site.hits)) for site, start, most in traps if len(site.hits) >= most] == []
    assert [last for site, _, last in honest if not site.asked(last)] == []
    closed = {branch["seed"] for branch in branches(hirsel) if branch["examples"]}
    calendars = [each for each in honest if each[1].startswith("/events")]  # they too end in empty months
    assert closed == {site.url(start) for site, start, _ in traps + calendars}
    # The gallery's pictures are all answered with 404.
    short = [
        (seed["url"], seed["causes"]) for seed in hirsel.report()["seeds"] if seed["outcome"] != "complete"
    ]
    gallery = [
        site.url(start) for site, start, _ in honest if start == HONEST["a gallery named by tokens"][1]
    ]
    assert short == [(url, ["embeds_lost"]) for url in gallery]


def test_a_closed_branch_is_explained_and_can_be_reopened(laptop, web):
    def calendar(target):
        return links() if target.endswith("2036-01") else months(target)

    site, unwatched = serve(web, calendar), serve(web, calendar)
    start = "/events?m=2030-01"
    job = laptop.job([site.url(start), {"url": unwatched.url(start), "detect_traps": False}])
    laptop.run("crawl", job)
    assert unwatched.asked("/events?m=2036-01")
    (branch,) = branches(laptop)
    assert (branch["examples"], branch["links_stopped"]) == ([site.url("/events?m=2033-02")], 1)
    assert "a calendar has nothing new" in laptop.run("why", "job", site.url("/events?m=2033-03")).stdout
    assert "closed branch" in laptop.run("why", "job", site.url("/events?m=2035-03")).stdout

    assert "has no closed branch" in laptop.run("job", "reopen", "job", "other.test/x", status=2).stderr
    laptop.run("job", "reopen", "job", branch["family"])
    assert "Resuming launch 1" in laptop.run("crawl", job).stdout
    assert sorted(hit.target for hit in site.hits) == sorted(hit.target for hit in unwatched.hits)
    assert branches(laptop) == []


def test_overlapping_seeds_leave_a_trap_together(laptop, web):
    site = serve(web, catch_all("more/", "help/"))
    site.page("/", links("/gone/"))
    site.page("/other", links("/gone/"))
    laptop.crawl(
        [site.url(), site.url("/other"), site.url("/gone/")], scope={"covers": "host", "max_hops": 40}
    )
    assert len(site.hits) < 300
