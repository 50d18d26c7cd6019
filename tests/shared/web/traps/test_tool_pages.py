"""Tools that every page offers, and embeds that are stamped with the time, on a site with no ready rule."""

from collections import defaultdict, deque
from email.utils import formatdate
from itertools import count

import pytest

from hirsel.shared.web.links import find_links
from hirsel.shared.web.traps.addresses import address
from hirsel.shared.web.traps.sketches import sketch, without_clock
from hirsel.shared.web.traps.surveys import survey
from hirsel.shared.web.traps.tallies import HostViews, Subject
from hirsel.shared.web.traps.views import judge_page
from tests.shared.web.traps.view_sites import NAMES, query_of
from tests.support.web import links, prose

ROOT = "http://site.test"
NOW = 1_800_000_000
HEADERS = [("content-type", "text/html; charset=utf-8"), ("date", formatdate(NOW, usegmt=True))]
INDEX = "".join(f"<p>{prose(f'entry {n}')}" for n in range(8))


def pages_with_tool_taken(pattern, tool, *, is_stamped=False, is_first_followed=False):
    """Crawls a chain of pages, each with a link to `tool`. Returns the names of those whose tool was fetched."""
    seconds = count(NOW)

    def page(name, is_tool):
        onward = links(pattern.format(NAMES[min(NAMES.index(name) + 1, len(NAMES) - 1)]))
        rel = "" if is_first_followed and name == NAMES[0] else "nofollow"
        own = pattern.format(name)
        offer = f'<a rel="{rel}" href="{own}{"&" if "?" in own else "?"}tu=zeigen">Werkzeug</a>'
        pixel = f'<img src="/puls.gif?von={name}&{next(seconds)}">' * is_stamped
        return f"{tool(name) if is_tool else f'<p>{prose(name)}<p>{onward}'}<p>{offer}{pixel}".encode()

    start = ROOT + pattern.format(NAMES[0])
    site, subjects = HostViews(), defaultdict(Subject)
    queue, via, taken = deque([start]), {start: None}, defaultdict(set)
    while queue:
        url = queue.popleft()
        name, is_tool = query_of(url).get("id") or address(url).path[1:], "tu" in query_of(url)
        taken[is_tool].add(name)
        body = page(name, is_tool)
        found = find_links(url, 200, HEADERS, [body]).links
        seen = survey(url, HEADERS, body, found, start, None)
        wasted = judge_page(site, subjects[address(url).subject], None, seen.outline, seen, via[url]).stopped
        for link in sorted(set(found).difference(via, *wasted.values()), key=lambda each: "tu=" not in each):
            if "puls" not in link:
                via[link] = url
                queue.append(link)
    assert taken[False] == set(NAMES)
    return taken[True]


@pytest.mark.parametrize("pattern", ["/{}", "/wiki.php?id={}"])
@pytest.mark.parametrize("quirk", [{}, {"is_stamped": True}, {"is_first_followed": True}], ids=str)
def test_a_tool_that_is_the_same_on_every_page_is_taken_from_a_few(pattern, quirk):
    assert 1 <= len(pages_with_tool_taken(pattern, lambda name: INDEX, **quirk)) <= 10


@pytest.mark.parametrize("pattern", ["/{}", "/wiki.php?id={}"])
def test_a_tool_with_words_of_its_own_is_taken_from_every_page(pattern):
    taken = pages_with_tool_taken(
        pattern, lambda name: f"{INDEX}<p>{prose(f'about {name}')}", is_stamped=True
    )
    assert taken == set(NAMES)


def test_a_short_notice_does_not_hide_what_later_pages_have_in_its_place():
    def comments(name):
        return "<h2>Kommentare</h2><p>" + (prose(f"on {name}") if name in NAMES[20:] else "Noch keine")

    assert pages_with_tool_taken("/{}", comments) == set(NAMES)


@pytest.mark.parametrize(
    ("query", "left"),
    [
        (f"id=a&{NOW + 3}", "id=a&"),
        (f"t={NOW - 3}123&id=a", "t=&id=a"),
        (f"time={NOW - 3600}", f"time={NOW - 3600}"),
        (f"file={NOW}.png", f"file={NOW}.png"),
    ],
)
def test_only_the_present_time_is_dropped_from_an_embed(query, left):
    assert without_clock(f"{ROOT}/a?{query}", NOW) == f"{ROOT}/a?{left}"


def test_a_stamped_pixel_adds_nothing_to_an_empty_month():
    def features(stamp):
        url, body = f"{ROOT}/termine?m=2030-01", f'<p>Keine Termine<img src="/puls.gif?{stamp}">'.encode()
        return sketch(url, 200, find_links(url, 200, HEADERS, [body], want_text=True), NOW).features

    assert features(NOW) == features(NOW + 1) != features(NOW - 86_400)
