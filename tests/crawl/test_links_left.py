"""Links that are left by their address are mentioned, and a job can ask for them."""

from tests.support.cases import Cases
from tests.support.web import links

case = Cases()


def test_links_left(laptop, web, subtests):
    case.crawl(laptop, web, subtests)


@case
def the_verdict_mentions_links_that_would_change_the_site(web):
    site = web.site()
    site.page("/", links(*site.pages("/vote/123", "/posts/7/delete", "/posts/8/delete")))
    crawl = yield {
        "url": site.url(),
        "scope": {"accepts": [{"substring": "/posts/"}, {"substring": "/vote/"}]},
    }
    assert crawl.holds(site, "/vote/123")
    assert not (site.asked("/posts/7/delete") or site.asked("/posts/8/delete"))
    assert crawl.seeds[0]["reason"] == "2 links were left as likely to delete, buy, vote or subscribe"


@case
def a_ready_rule_gives_way_only_to_an_accept_that_singles_its_links_out(web):
    site = web.site()
    old, form, special = site.pages("/w/a?oldid=4", "/w/a?action=edit", "/w/Special:Log")
    site.page("/", '<meta name="generator" content="MediaWiki 1.43">' + links(old, form, special))
    crawl = yield {"url": site.url(), "scope": {"accepts": [{"substring": "/w/"}, {"substring": "oldid="}]}}
    assert crawl.holds(site, old)
    assert not (site.asked(form) or site.asked(special))
