"""Looking up an address says where it was found and which rule decided, in a librarian's words."""

import pytest
from playwright.sync_api import expect

from tests.hirsel.server.api.conftest import api_on
from tests.support.web import links


@pytest.fixture
def look_up(curator, laptop, web):
    site = web.site()
    site.page("/", links("/about"))
    site.page("/about", links("/private/a"))
    laptop.run("crawl", laptop.job([site.url()], scope={"blocks": [{"substring": "/private/"}]}))

    def ask(path):
        curator.fill({"Address": site.url(path)})
        curator.press("Look up")
        return curator.dialog

    ask.site = site
    with api_on(laptop.settings) as api:
        curator.sign_in(api.base_url)
        curator.visit("jobs/job?tab=queue")
        curator.press("Look up an address…")
        yield ask


def test_a_refused_address_names_the_page_that_linked_to_it_and_the_rule(look_up):
    answer = look_up("/private/a")
    expect(answer).to_contain_text(f"It was found on {look_up.site.url('/about')}")
    expect(answer).to_contain_text("that contain “/private/”")


def test_the_way_to_a_page_is_told_in_words(look_up):
    expect(look_up("/about")).to_contain_text("as a link, 1 hop from the seed")
