"""Real crawls, under `hirsel serve`."""

import asyncio
import io
import time
import zipfile
from contextlib import closing

import pytest

from hirsel.shared.jobs import saved
from hirsel.shared.runtime.services import open_services
from hirsel.shared.web.http import FetchError, Request
from hirsel.shared.web.http.client import HttpClient
from tests.hirsel.replay.conftest import pywb  # noqa: F401
from tests.hirsel.server.api.conftest import api_on, everything, ok
from tests.hirsel.server.archive.support import client_of, serve_command, withhold
from tests.shared.web.traps.sites import months
from tests.support.quickly import patiently
from tests.support.running import QUICK
from tests.support.waiting import eventually
from tests.support.web import links, response


def test_a_crawl_is_started_steered_searched_preserved_and_downloaded(laptop, web, tmp_path):
    site = web.site()
    site.page("/", links(*site.pages("/a", "/b"), "/gone"))
    site.file("/a", "<title>Sheep &lt;b&gt;</title>", "text/html")
    laptop.env |= {"HIRSEL_TOKEN": "secret", "HIRSEL_STORE": str(tmp_path / "store")}
    laptop.env["HIRSEL_REPLAY_URL"] = "https://replay.test/archive"
    with (
        serve_command(laptop, "--no-replay", "--allow-private", "127.0.0.0/8") as (_, said),
        client_of(said["Console"], "secret") as api,
        client_of(said["Console"]) as stranger,
    ):

        def outcomes(job):
            patiently(lambda: api.get(f"/api/jobs/{job}").json().get("state") == "finished")
            return [seed["outcome"] for seed in everything(api, f"/api/jobs/{job}/seeds")]

        ok(api.put("/api/policies/Tiny", json={"limits": {"max_items": 1}}))
        ok(api.post("/api/jobs", json={"id": "job", "seeds": [site.url()], "policy": "tiny", **QUICK}), 201)
        later = {"seeds": [site.url("/b")], "scope": "page", "schedule": "every 1 day", **QUICK}
        ok(api.put("/api/schedules/later", json=later))
        assert outcomes("job") == ["limit"]
        ok(api.post("/api/jobs/job/budget", json={"items": 50}))
        assert outcomes("job") == outcomes("later") == ["complete"]

        [found] = everything(api, "/api/jobs/job/items", q="SHEEP", type="html", status="2xx")
        assert (found["url"], found["title"]) == (site.url("/a"), "Sheep <b>")
        assert found["replay_url"] == f"https://replay.test/archive/{found['timestamp']}/{site.url('/a')}"
        assert everything(api, "/api/jobs/job/items", url=site.url("/a")) == [found]
        assert "Sheep" in ok(api.get(f"/api/jobs/job/items/{found['id']}"))["body"]
        ok(api.get(f"/api/jobs/later/items/{found['id']}"), 404)
        ok(api.get(f"/api/jobs/job/pictures/{found['id']}"), 404)
        assert ok(api.get("/api/jobs/job/report"))["urls"] == {"fetched": 4}
        assert site.url() in api.get("/api/jobs/job/report.csv").text

        site.pages("/gone", "/extra")
        ok(api.post("/api/jobs/job/retry", json={"url": site.url("/gone")}))
        ok(api.post("/api/inject", json={"urls": [site.url("/extra")], "job": "job"}), 202)
        assert outcomes("job") == ["complete", "complete"]
        assert (site.asked("/gone"), site.asked("/extra")) == (2, 1)

        ticket = ok(api.get("/api/ticket?path=/api/jobs/job/export"))["ticket"]
        download = stranger.get(f"/api/jobs/job/export?ticket={ticket}")
        assert download.headers["content-disposition"] == 'attachment; filename="job-1.wacz"'
        assert site.url().encode() in zipfile.ZipFile(io.BytesIO(download.content)).read("pages/pages.jsonl")
        assert not list(laptop.settings.dir.glob(".export*"))

        ok(api.post("/api/jobs/job/packages"), 202)
        package = patiently(lambda: [p for p in everything(api, "/api/packages", job="job") if p["sip"]])[0]
        assert "warc" in {file["kind"] for file in everything(api, f"/api/packages/{package['name']}/files")}

        with open_services(laptop.settings) as services:
            withhold(services, site.url("/a"))
        ok(api.get(f"/api/jobs/job/items/{found['id']}"), 404)


def test_a_trap_is_reopened_and_a_gap_is_patched(laptop, web, pywb):  # noqa: F811
    site, last = web.site(), "/events?m=2033-06"
    site.page("/", "<script>fetch('/' + 'late'.toUpperCase())</script>" + links("/events?m=2030-01"))
    site.file("/LATE", "more", "text/plain")
    site.fallback = lambda hit: response(
        months(hit.target) if hit.target.startswith("/events") and hit.target != last else links()
    )
    laptop.env["HIRSEL_TOKEN"] = "secret"
    with (
        serve_command(laptop, "--no-replay", "--allow-private", "127.0.0.0/8") as (_, said),
        client_of(said["Console"], "secret") as api,
    ):

        def ended(path):
            eventually(lambda: time.sleep(0.2) or ok(api.get(path))["state"] != "running", 280)
            return ok(api.get(path))

        ok(api.post("/api/jobs", json={"id": "job", "seeds": [site.url()], **QUICK, "render": "never"}), 201)
        ended("/api/jobs/job")
        [trap] = everything(api, "/api/jobs/job/traps")
        assert not site.asked(last)
        ok(api.post("/api/jobs/job/traps/reopen", json={"family": trap["family"]}))
        ended("/api/jobs/job")
        assert (site.asked(last), everything(api, "/api/jobs/job/traps")) == (1, [])

        run = ok(api.post("/api/jobs/job/qa", json={"patch": True, "urls": [site.url()]}), 202)
        run = ended(f"/api/jobs/job/qa/{run['id']}")
        assert (run["state"], run["patched"], run["gaps"], site.asked("/LATE")) == ("finished", 1, 0, 1)
        [page] = everything(api, f"/api/jobs/job/qa/{run['id']}/pages")
        assert api.get(page["screenshot"]).headers["content-type"] == "image/jpeg"


def test_a_saved_policys_proxy_stays_fenced_in_a_job_file(laptop, web):
    site, proxy = web.site(), web.site()
    with api_on(laptop.settings, api_allow_private=("127.0.0.0/8",)) as api:
        ok(api.put("/api/policies/Relayed", json={"proxy_rules": [{"proxy_url": proxy.url("")}]}))
        with api.services.db.write() as tx:
            saved.allow_ranges(tx, ())  # as when the server is started again without the range
    laptop.crawl([site.url()], policy="Relayed")
    assert "a private address that this server does not allow" in laptop.report()["seeds"][0]["reason"]
    assert proxy.hits == site.hits == []


def test_a_fenced_proxy_is_not_dialled_at_a_private_address(web, tmp_path):
    proxy = web.site()

    async def fetch(ranges):
        with closing(HttpClient(tmp_path)) as client:
            request = Request("http://one.test/", proxy=proxy.url(""), proxy_ranges=ranges)
            (await client.fetch(request)).close()

    with pytest.raises(FetchError, match="a private address that this server does not allow"):
        asyncio.run(fetch(()))
    assert proxy.hits == []
    asyncio.run(fetch(("127.0.0.0/8",)))
    assert len(proxy.hits) == 1
