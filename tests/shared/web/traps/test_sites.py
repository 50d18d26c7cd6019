"""A small breadth-first crawler, let loose on traps and on the honest sites that resemble them."""

import msgspec
import pytest

from hirsel.shared.web.links import find_links
from hirsel.shared.web.traps.families import Family, observe, pass_over, wants_sketch
from hirsel.shared.web.traps.shapes import family
from hirsel.shared.web.traps.sketches import sketch
from tests.shared.web.traps.sites import HONEST, TRAPS, months, numbered, text_of
from tests.support.web import links

ROOT = "http://site.test"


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
        elif body and (state := pass_over(state, url)):
            stored[family(url)] = msgspec.msgpack.encode(state)
        queue += [link for link in found.links if link not in seen and link not in stopped]
        seen.update(link for link in found.links if link not in stopped)
    assert all(len(state) < 40_000 for state in stored.values())
    states = [msgspec.msgpack.decode(state, type=Family) for state in stored.values()]
    return {url.removeprefix(ROOT) for url in seen}, [state for state in states if state.closed]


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
        return months(target) if target.startswith("/events") else numbered(text_of, 200)(target)

    taken, closed = crawl(site, "/")
    assert "/p?n=200" in taken
    assert len(taken) < 250
    assert ["calendar" in state.closed for state in closed] == [True]
