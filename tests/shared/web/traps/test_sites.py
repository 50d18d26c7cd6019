"""A small breadth-first crawler, let loose on traps and on the honest sites that resemble them."""

from collections import defaultdict

import msgspec
import pytest

from hirsel.shared.web.links import find_links
from hirsel.shared.web.traps.addresses import address
from hirsel.shared.web.traps.families import Family, observe, pass_over, wants_sketch
from hirsel.shared.web.traps.shapes import family
from hirsel.shared.web.traps.sketches import sketch
from hirsel.shared.web.traps.surveys import survey, wants_survey
from hirsel.shared.web.traps.tallies import HostViews, Subject
from hirsel.shared.web.traps.views import judge_page
from tests.shared.web.traps.sites import HONEST, TRAPS, months, numbered, text_of
from tests.support.web import links

ROOT = "http://site.test"
HEADERS = [("content-type", "text/html")]


def crawl(site, start):
    """The targets that it takes, and why it stopped any links."""
    queue, via, stored = [ROOT + start], {ROOT + start: None}, {}
    views, subjects, reasons = HostViews(), defaultdict(Subject), []
    for url in queue:
        assert len(queue) < 6000, "the crawl is trapped"
        state = msgspec.msgpack.decode(stored.get(family(url), b"\x80"), type=Family)
        wanted = wants_sketch(state, url)
        body = b"" if url.endswith((".png", ".pdf")) else site(url.removeprefix(ROOT)).encode()
        found = find_links(url, 200, HEADERS, [body], want_text=wanted)
        stopped = set()
        if wanted and body:
            state, stopped = observe(state, sketch(url, 200, found))
            stored[family(url)] = msgspec.msgpack.encode(state)
        elif body and (state := pass_over(state, url)):
            stored[family(url)] = msgspec.msgpack.encode(state)
        seen = (
            body
            and wants_survey(url, found.links)
            and survey(url, HEADERS, body, found.links, ROOT + start, None)
        )
        if seen and seen.outline:
            subject = subjects[address(url).subject]
            mixes = set().union(
                *judge_page(views, subject, None, seen.outline, seen, via[url]).stopped.values()
            )
            stopped |= mixes
            reasons += ["combinations"] * bool(mixes)
        new = [link for link in found.links if link not in via and link not in stopped]
        queue += new
        via |= dict.fromkeys(new, url)
    assert all(len(state) < 40_000 for state in stored.values())
    states = [msgspec.msgpack.decode(state, type=Family) for state in stored.values()]
    reasons += [state.closed for state in states if state.closed and state.examples]
    return {url.removeprefix(ROOT) for url in via}, reasons


@pytest.mark.parametrize(("site", "start", "most"), TRAPS.values(), ids=TRAPS)
def test_a_trap_is_closed_with_examples(site, start, most):
    taken, closed = crawl(site, start)
    assert len(taken) < most
    assert closed


@pytest.mark.parametrize(("site", "start", "last"), HONEST.values(), ids=HONEST)
def test_an_honest_site_is_taken_whole(site, start, last):
    assert last in crawl(site, start)[0]


def test_a_long_list_outlasts_the_calendar_beside_it():
    def site(target):
        if target == "/":
            return links("/events?m=2030-01", "/p?n=1")
        return months(target) if target.startswith("/events") else numbered(text_of, 200)(target)

    taken, closed = crawl(site, "/")
    assert "/p?n=200" in taken
    assert len(taken) < 250
    assert ["calendar" in reason for reason in closed] == [True]
