"""When pages of one host may be in the browser at once."""

from itertools import pairwise

import pytest

from tests.support.web import links, response

# Each page stays until it has heard that the other is open too, or has asked often enough.
WAITS = """<img src=/shared><script>(async () => {
  for (let n = 0; n < %d && await (await fetch(`/here?${location.pathname}&${n}`)).text() == "alone"; n++)
    await new Promise((done) => setTimeout(done, 100));
})()</script>"""


def two_pages(web, patience):
    site, heard = web.site(), []

    def here(hit):
        if not hit.target.startswith("/here"):
            return response("", status=404)
        heard.append(hit.target.partition("&")[0])
        return response("alone" if len(set(heard)) < 2 else "together", "text/plain")

    site.fallback = here
    for path in ("/a", "/b"):
        script = "<script>new Image().src = '/by' + '-script'</script>"
        site.page(path, script + WAITS % patience)
    site.images("/shared", "/by-script")
    site.page("/", links("/a", "/b"))
    return site, heard


def turns(heard):
    return 1 + sum(one != other for one, other in pairwise(heard))


def test_with_no_delay_two_pages_render_at_once_and_share_their_parts(chromium, laptop, web):
    site, heard = two_pages(web, patience=300)
    laptop.crawl([site.url()], render="always", delay=0).holds(site, "/by-script")
    assert turns(heard) >= 3
    assert site.asked("/by-script") == site.asked("/shared") == 1


@pytest.mark.parametrize("manners", ["delay", "crawl-delay", "login"])
def test_pages_take_turns_under_a_delay_or_a_login(chromium, laptop, web, manners):
    site, heard = two_pages(web, patience=10)
    if manners == "crawl-delay":
        site.file("/robots.txt", "User-agent: *\nCrawl-delay: 0.05", "text/plain")
    seed = site.url().replace("//", "//ewe:lamb-pen@") if manners == "login" else site.url()
    laptop.crawl([seed], render="always", delay=0.05 if manners == "delay" else 0)
    assert turns(heard) == 2
