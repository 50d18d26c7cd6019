"""Real pages whose visible text is all alike, and what the verdict says of a trap."""

import json

import pytest

from tests.shared.web.traps.sites import months, numbered, token
from tests.shared.web.traps.test_crawling import serve
from tests.shared.web.traps.test_sites import crawl
from tests.support.web import links, prose


@pytest.mark.parametrize(
    "content",
    [
        lambda n: f"<script>show({json.dumps({'story': prose(str(n))})})</script>",
        lambda n: f'<svg><path d="M0 0 L{n * 37} 9"/></svg>',
    ],
    ids=["script", "drawing"],
)
def test_pages_that_differ_out_of_sight_are_taken(content):
    assert "/p?n=260" in crawl(numbered(content, 260), "/p?n=1")[0]


def test_a_script_with_a_new_token_does_not_keep_a_trap_open():
    def site(target):
        script = f'var csrf = "{token()}"; say("Please try again"); var now = {int(token()[:8], 16)}'
        return f"<script>{script}</script>{months(target)}"

    assert len(crawl(site, "/events?m=2030-01")[0]) < 60


def test_like_pages_under_a_real_repeated_folder_lead_on():
    def site(target):
        if target == "/docs/docs/":
            return links(*(f"part{number}/" for number in range(30)))
        return prose(target) if target.endswith("text/") else "Contents " + links("text/")

    taken, _ = crawl(site, "/docs/docs/")
    assert sum(url.endswith("text/") for url in taken) == 30


def test_the_verdict_says_what_was_left_as_a_trap(laptop, web):
    laptop.crawl([serve(web, months).url("/events?m=2030-01")])
    (seed,) = laptop.report()["seeds"]
    assert seed["outcome"] == "complete"
    assert "1 link was left as a likely trap" in seed["reason"]
    assert "hirsel job reopen" in seed["reason"]
