"""The console on a cluster: through an outage of PostgreSQL and of RabbitMQ, and with real HDFS and S3."""

from dataclasses import replace

import pytest
from playwright.sync_api import expect

from tests.hirsel.console.conftest import chromium, curator  # noqa: F401
from tests.hirsel.console.test_journey import LOOPBACK, sign_in
from tests.hirsel.server.archive.support import serve_command
from tests.peers import stores
from tests.support.relay import Relay
from tests.support.running import Hirsel
from tests.support.web import links

pytestmark = [pytest.mark.peers, pytest.mark.timeout(900)]


def start_a_crawl(curator, site):  # noqa: F811
    site.page("/", links(*site.pages("/a", "/b")))
    curator.visit("new/jobs")
    curator.main.get_by_text("More settings").click()
    curator.fill(
        {"Web addresses": site.url(), "Rest between requests": "0", "Use a browser": "Never (fastest)"}
    )
    curator.press("Start the crawl")


def test_it_says_what_is_down_and_recovers(curator, cluster_settings, web, tmp_path):  # noqa: F811
    banner = curator.page.get_by_role("alert").filter(has_text="is not answering")
    with Relay(cluster_settings.amqp_url) as broker, Relay(cluster_settings.database_url) as database:
        hirsel = Hirsel(replace(cluster_settings, amqp_url=broker.url, database_url=database.url), tmp_path)
        with serve_command(hirsel, *LOOPBACK, "--no-replay") as (_, said):
            sign_in(curator, hirsel, said)

            broker.cut()
            expect(banner).to_contain_text("The message broker is not answering")
            start_a_crawl(curator, site := web.site())
            curator.sees("Run 1")
            job = curator.page.url.partition("#/")[2]
            curator.visit("pipeline")
            curator.sees("Cannot use RabbitMQ")
            curator.visit(job)
            assert not site.hits
            broker.mend()
            expect(banner).to_have_count(0)
            expect(curator.row(site.url())).to_contain_text("Complete")

            database.cut()
            expect(banner).to_contain_text("The database is not answering")
            curator.page.get_by_role("link", name="Jobs", exact=True).click()
            curator.sees("This could not be loaded")
            database.mend()
            expect(banner).to_have_count(0)
            curator.main.get_by_role("row").get_by_role(
                "link"
            ).first.click()  # with no reload, and still signed in
            curator.press("Crawl again")
            curator.sees("Run 2")
            expect(curator.main.locator(".lead .badge").first).to_have_text("Finished")
            assert site.asked("/a") == 2


@pytest.mark.parametrize("server", [stores.hdfs, stores.s3], ids=["hdfs", "s3"])
def test_a_package_reaches_the_store(server, curator, cluster_settings, web, tmp_path):  # noqa: F811
    hirsel = Hirsel(cluster_settings, tmp_path)
    (folder := tmp_path / "store").mkdir()
    with server(folder) as peer:
        (store := peer.open("kept")).create()
        hirsel.env |= peer.env | {"HIRSEL_STORE": peer.address("kept")}
        with serve_command(hirsel, *LOOPBACK, "--no-replay") as (_, said):
            sign_in(curator, hirsel, said)
            start_a_crawl(curator, site := web.site())
            expect(curator.row(site.url())).to_contain_text("Complete")
            expect(curator.main.locator(".lead .badge").first).to_have_text("Finished")
            curator.visit("packages")
            curator.answer("Preserve a job…", {}, "Preserve")
            curator.row("Preserved").first.get_by_role("link").first.click()
            expect(curator.row(".warc.gz").first).to_contain_text("Stored")
        local = {path.name for path in cluster_settings.dir.rglob("*.warc.gz")}
        assert local and {entry.key.rpartition("/")[2] for entry in store.entries("warcs")} == local
        assert list(store.entries("sips"))
