"""Packages that meet a fault: a mistyped store, and a WARC that is lost."""

import pytest
from playwright.sync_api import expect

from tests.hirsel.console.installation import BACK_ENDS, installed, running
from tests.hirsel.server.api.conftest import everything, ok
from tests.support.waiting import eventually
from tests.support.web import Web


def mistyped_store(hirsel):
    """Hirsel refuses a store among its own folders."""
    return str(hirsel.settings.dir / "jobs" / "store")


def packages_of(server, job):
    return [(each["state"], each["store"]) for each in everything(server.api, "/api/packages", job=job)]


def stopped(server, site, **settings):
    job = server.crawl(site.url(*site.pages("/")), **settings)
    eventually(lambda: packages_of(server, job) == [("stopped", mistyped_store(server.hirsel))], 120)
    return job


@pytest.fixture(scope="module", params=BACK_ENDS)
def corrected(request, tmp_path_factory):
    """A server whose store was mistyped while it crawled `whole` and `harmed`, which has since lost its WARC."""
    web = Web()
    request.addfinalizer(web.close)
    with installed(request, tmp_path_factory) as hirsel:
        hirsel.env["HIRSEL_STORE"] = mistyped_store(hirsel)
        with running(hirsel, "--no-replay") as server:
            stopped(server, web.site(), id="whole")
            stopped(server, web.site(), id="harmed")
        server.warcs_of("harmed")[0].unlink()
        hirsel.env["HIRSEL_STORE"] = str(hirsel.folder / "store")
        with running(hirsel, "--no-replay") as server:
            yield server


def test_a_package_follows_a_corrected_store(curator, corrected):
    corrected.show(curator, "jobs/whole")
    curator.press("Crawl again")
    curator.sees("Run 2")
    curator.visit("packages")
    expect(curator.row("whole").filter(has_text="Preserved")).to_have_count(2)
    assert packages_of(corrected, "whole") == [("done", corrected.hirsel.env["HIRSEL_STORE"])] * 2


def test_a_package_goes_on_without_a_lost_warc_once_that_is_accepted(curator, corrected):
    corrected.show(curator, "packages")
    curator.row("harmed").get_by_role("button", name="Accept the losses").click()
    curator.press("Accept the losses")
    curator.row("harmed").filter(has_text="Preserved").get_by_role("link").click()
    expect(curator.main.locator(".notice.warn")).to_contain_text("is missing")
    (package,) = everything(corrected.api, "/api/packages", job="harmed")
    ok(corrected.api.post(f"/api/packages/{package['name']}/accept-losses"), 409)
