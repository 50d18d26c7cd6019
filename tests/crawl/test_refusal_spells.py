"""A site that refuses for a while loses no page."""

import time

import pytest

from hirsel.shared.rules.refusals import section_of
from tests.shared.curation.reports.test_rules import CHALLENGES
from tests.support.web import links, response

FORBIDDEN = response("no", status=403)
RETRY_DELAY = 0.15


def moody(web, refuses, pages=40, reply=FORBIDDEN, pattern="/topic/{}"):
    """`refuses` is told how many requests have come."""
    site = web.site()
    paths = site.pages(*map(pattern.format, range(pages)))
    site.page("/", links(*paths))
    site.page(paths[0], "".join(f'<img src="{path}">' for path in site.images("/i/a.png", "/i/b.png")))
    for path, page in list(site.routes.items()):
        site.routes[path] = lambda hit, page=page: reply if refuses(len(site.hits)) else page
    return site


def for_a_time(start, seconds):
    began = []

    def refuses(count):
        if count >= start and not began:
            began.append(time.monotonic())
        return bool(began) and time.monotonic() < began[0] + seconds

    return refuses


def test_no_page_is_lost_to_a_spell(hirsel, web):
    long = 6 * RETRY_DELAY  # as 30 s are to the default
    sites = {
        "one request": moody(web, lambda count: count == 10),
        "six requests": moody(web, lambda count: 10 <= count < 16),
        "again and again": moody(web, lambda count: count % 16 > 12),
        "like a wall": moody(web, for_a_time(10, long), pages=90),
        "to the end of the queue": moody(web, for_a_time(10, long), pages=20),
        "the last page": moody(web, for_a_time(9, long), pages=5),
        "from the start": moody(web, for_a_time(1, long)),
        "all but the front": moody(web, for_a_time(4, long), pages=6),
        "challenge": moody(web, for_a_time(10, long), reply=response(CHALLENGES["Cloudflare"])),
        "many sections": moody(web, for_a_time(6, long), pages=12, pattern="/s{0:x<{0}}/page"),
    }
    unlucky = sites["the probe meets a second spell"] = moody(web, lambda count: False, pages=9)
    for path, refusals in {"/topic/3": 2, "/topic/4": 1, "/topic/5": 1}.items():
        page = unlucky.routes[path]
        unlucky.routes[path] = lambda hit, page=page, n=refusals: (
            FORBIDDEN if unlucky.asked(hit.target) <= n else page(hit)
        )
    seeds = [site.url() for site in sites.values()]

    archive = hirsel.crawl(seeds, retry_delay=RETRY_DELAY)

    for name, site in sites.items():
        given = {
            path
            for path in site.routes
            for record in archive.of(site.url(path))
            if record.status == 200 and b"Just a moment" not in record.block
        }
        assert given == set(site.routes), name
        assert len(site.hits) < len(site.routes) + 45, name
    assert {(seed["outcome"], seed["reason"]) for seed in hirsel.report()["seeds"]} == {("complete", None)}


def test_a_page_that_is_asked_for_again_is_one_item(laptop, web):
    site = moody(web, lambda count: 10 <= count < 16, pages=20)
    archive = laptop.crawl([site.url()], policy={"limits": {"max_items": 24}})
    assert all(any(r.status == 200 for r in archive.of(site.url(path))) for path in site.routes)
    assert laptop.query("SELECT items FROM seeds")[0].items == 23


@pytest.mark.parametrize(
    ("one", "other", "alike"),
    [
        ("/a", "/b/", True),
        ("/private/a", "/private/b/c", True),
        ("/2019/a", "/2020/b", True),
        ("/private/a", "/public/a", False),
        ("/w.php?title=A", "/w.php?title=A&action=edit", False),
    ],
)
def test_sections(one, other, alike):
    assert (section_of(f"http://h{one}") == section_of(f"http://h{other}")) == alike
