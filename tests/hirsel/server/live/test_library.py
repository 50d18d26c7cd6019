import asyncio
import gzip
import os
import socket
import subprocess
import sys
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

import hirsel as library
from hirsel.shared.runtime.services import open_services
from tests.hirsel.server.archive.support import TOKEN, serve_command, serving, withhold
from tests.support.running import QUICK
from tests.support.waiting import eventually
from tests.support.web import links, response

UNGUARDED = f"""import hirsel, sys
print("top")
for capture in hirsel.crawl(sys.argv[1], id="job", **{QUICK | {"delay": 0.3}!r}):
    if capture.ok:
        print(capture.url)
        break
"""


def small_site(web, pages=5):
    site = web.site()
    site.page("/", links(*site.pages(*(f"/{n}" for n in range(pages))), "/packed", "/missing"))
    packed = gzip.compress("café".encode("latin-1"))
    site.routes["/packed"] = response(
        packed, "text/plain; charset=iso-8859-1", headers=["Content-Encoding: gzip"]
    )
    return site


def test_a_script_leaves_early_and_a_notebook_carries_on_in_a_thread(hirsel, web, monkeypatch):
    site, script = small_site(web), hirsel.folder / "script.py"
    script.write_text(UNGUARDED)
    has_left = threading.Event()

    def onward(hit):
        """The crawl cannot end until the script has left it."""
        if not hit.target.startswith("/on/"):
            return response("", status=404)
        after = "/last" if has_left.is_set() else f"/on/{int(hit.target.removeprefix('/on/')) + 1}"
        return response(site.html(hit.target, links(after)))

    site.fallback = onward
    site.page("/4", links("/on/0"))
    site.page("/last")
    with hirsel.program(sys.executable, script, site.url()) as process:
        assert process.wait(120) == 0
        assert hirsel.output_of(process) == (f"top\n{site.url()}\n", "")
    assert [row.state for row in hirsel.query("SELECT state FROM launches")] == ["interrupted"]
    assert not list(hirsel.settings.dir.rglob("*.open"))
    has_left.set()
    monkeypatch.setattr(os, "environ", hirsel.env)
    monkeypatch.setattr("hirsel.library.crawls.load_settings", lambda folder: hirsel.settings)

    async def cell():
        with library.crawl([site.url()], id="job", **QUICK | {"delay": 0.3}) as crawl:
            return crawl.launch, list(crawl), crawl.report()

    with ThreadPoolExecutor(1) as thread:
        number, captures, report = thread.submit(asyncio.run, cell()).result(120)
    assert (number, report.state) == (1, "finished")
    by_url = {capture.url: capture for capture in captures}
    assert by_url[site.url("/packed")].text == "café" and not by_url[site.url("/missing")].ok
    assert by_url[site.url("/last")].body == site.html("/last").encode()
    children = [child.as_dict(["cmdline"], ad_value=[]) for child in psutil.Process().children()]
    assert not [child for child in children if "hirsel.library.crawl_process" in child["cmdline"]]

    with (
        open_services(hirsel.settings) as services,
        serving(services) as served,
        library.Client(served.url, TOKEN) as client,
    ):
        assert list(client.sync("job", bodies=True)) == captures
        withhold(services, site.url("/1"))
        again = client.sync("job", bodies=True, max_body=99)  # the same request might share the last read
        assert [each.url for each in again if each.body_error] == [site.url("/1")]
        for warc in hirsel.settings.dir.rglob("*.warc.gz"):
            warc.unlink()
        assert all(capture.body_error for capture in client.sync("job", bodies=True, max_body=9))


def test_the_client_starts_follows_and_exports_a_crawl(laptop, web, tmp_path):
    site = small_site(web)
    laptop.env |= {"HIRSEL_TOKEN": TOKEN, "HIRSEL_API_ALLOW_PRIVATE": "127.0.0.0/8"}
    with (
        serve_command(laptop, "--no-replay") as (_, said),
        library.Client(said["Index"].removesuffix("/cdx"), TOKEN) as client,
    ):
        with pytest.raises(library.ServerError) as refusal:
            client.start(site.url(), delay="soon")
        assert (refusal.value.status, refusal.value.field) == (422, "delay")
        assert client.start(site.url(), id="a/b", **QUICK).state == "running"
        cut = {each.url: each for each in client.sync("a/b", bodies=True, max_body=9)}[site.url()]
        assert (cut.body, cut.body_cut) == (b"<!doctype", True)
        assert client.wait("a/b").state == "finished"
        assert [job.id for job in client.jobs()] == ["a/b"]
        guesses = site.asked("/favicon.ico") + site.asked("/sitemap.xml")
        assert len(list(client.items("a/b", limit=2))) == len(site.hits) - guesses
        assert client.report("a/b")["seeds"][0]["outcome"] == "complete"
        assert "datapackage.json" in zipfile.ZipFile(client.export("a/b", tmp_path / "b.wacz")).namelist()
        wanted = {"server", "rate-limiter", "crawl-fetcher", "extractor", "indexer", "receiver"}
        eventually(lambda: wanted <= {agent["name"] for agent in client.pages("/api/agents", limit=3)}, 60)
        client.delete("a/b")
        with pytest.raises(library.ServerError, match="a/b"):
            list(client.sync("a/b"))


def test_mistakes_are_raised_at_the_call(tmp_path, monkeypatch):
    for sources, options in [
        ((), {}),
        (("http://127.0.0.1:9/",), {"dealy": 1}),
        (("http://127.0.0.1:9/",), {"after": "x"}),
        ((tmp_path / "absent.yaml",), {}),
        (("http://127.0.0.1:9/",), {"dir": "/dev/null/data"}),
    ]:
        with pytest.raises(library.InputError):
            library.crawl(*sources, **{"dir": tmp_path / "data", **options})
    assert not (tmp_path / "data").exists()
    with socket.socket() as unheard, pytest.raises(library.TransientError):  # met by the agents' process
        unheard.bind(("127.0.0.1", 0))
        monkeypatch.setenv("HIRSEL_AMQP_URL", f"amqp://127.0.0.1:{unheard.getsockname()[1]}/")
        library.crawl("http://127.0.0.1:9/", dir=tmp_path / "data")


def test_importing_it_imports_nothing_else():
    check = "import hirsel, sys; assert not {'hirsel.shared', 'msgspec', 'httpx'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)
    assert all(getattr(library, name) for name in library.__all__)
