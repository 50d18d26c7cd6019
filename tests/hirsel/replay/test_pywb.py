"""Real pywb against the live index. The sites named here were never served: their WARCs are made by hand."""

import gzip
import json
import os
import signal
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest

from hirsel.replay import process
from hirsel.replay.process import Replay
from hirsel.server.sockets import listen
from hirsel.shared.archive.cdx.query import Index
from hirsel.shared.runtime.services import open_services
from hirsel.shared.runtime.settings import Settings
from tests.hirsel.server.archive.support import Shelf, client_of, serving, withhold
from tests.hirsel.server.archive.test_nodes import as_node
from tests.support.waiting import eventually
from tests.support.web import response

FIRST, SECOND, THIRD = "20240101000000", "20250101000000", "20250102000000"


def chunked(body):
    head = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nTransfer-Encoding: chunked\r\n\r\n"
    return head + b"%x\r\n%s\r\n0\r\n\r\n" % (len(body), body.encode())


@contextmanager
def replaying(python, folder, served, **options):
    listener = listen("127.0.0.1", 0, "--replay-port")
    with Replay(
        python, listener, folder, server_url=served.url, key=served.keyring.replay_key, **options
    ) as replay:
        yield replay


@pytest.fixture(scope="module")
def archive(pywb, tmp_path_factory):
    with ExitStack() as stack:
        services = stack.enter_context(open_services(Settings(dir=tmp_path_factory.mktemp("archive"))))
        served = stack.enter_context(serving(services))
        replay = stack.enter_context(replaying(pywb, services.settings.dir / "replay", served))
        shelf, later = Shelf(services), Shelf(services, "two.warc.gz")
        stack.callback(shelf.seal)
        stack.callback(later.seal)
        client = stack.enter_context(client_of(replay.url))
        yield SimpleNamespace(
            services=services, served=served, replay=replay, shelf=shelf, later=later, client=client
        )


def view(archive, url, when=SECOND, modifier="id_", **options):
    return archive.client.get(f"/{when}{modifier}/{url}", **options)


def test_the_closest_capture_replays_from_an_open_warc(archive):
    url = "http://site.test/news?a=1%2B2&b=%C3%A9"
    assert view(archive, url).status_code == 404
    archive.shelf.add(url, FIRST, response("old"))
    archive.shelf.add(url, THIRD, response("new"))
    assert [view(archive, url, when).text for when in (FIRST, "2023", SECOND, "")] == [
        "old",
        "old",
        "new",
        "new",
    ]
    assert archive.client.get(f"/timemap/link/{url}").text.count('rel="memento"') == 2
    assert len(archive.client.get("/cdx?url=site.test/news*").text.splitlines()) == 2


@pytest.mark.parametrize("modifier", ["id_", "mp_"])
@pytest.mark.parametrize(
    ("name", "first", "again"),
    [
        ("plain", response("the body"), response("the body")),
        ("was-chunked", chunked("the body"), response("the body")),
        ("now-chunked", response("the body"), chunked("the body")),
        ("unmodified", chunked("the body"), b"HTTP/1.1 304 Not Modified\r\n\r\n"),
        ("zipped", *[response(gzip.compress(b"the body"), headers=["Content-Encoding: gzip"])] * 2),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_revisit_replays_its_original_from_another_warc(archive, name, first, again, modifier):
    url = f"http://site.test/{name}/{modifier}"
    original = archive.shelf.add(url, FIRST, first)
    archive.later.add(url, SECOND, again, revisit_of=original)
    archive.later.add(url, THIRD, response("changed since"))
    answer = view(archive, url, modifier=modifier)
    assert answer.status_code == 200
    assert "the body" in answer.text and "8\r\n" not in answer.text


@pytest.fixture
def listed(monkeypatch):
    """The times of the captures that the index lists."""
    times, usual = [], Index.search

    def search(*arguments, **options):
        for hit in usual(*arguments, **options):
            times.append(hit.timestamp)
            yield hit

    monkeypatch.setattr(Index, "search", search)
    return times


def test_a_missing_url_does_not_list_all_that_lie_below_it(archive, listed):
    for number in range(110):
        archive.shelf.add(f"http://site.test/many/{number}", FIRST, response("one of many"))
    assert view(archive, "http://site.test/many").status_code == 404
    assert len(listed) == 100


def test_only_the_nearest_of_many_captures_is_looked_up(archive, listed):
    url = "http://site.test/daily"
    original = archive.shelf.add(url, FIRST, response("the same"))
    for day in range(1, 29):
        archive.later.add(url, f"202502{day:02}000000", response("the same"), revisit_of=original)
    assert view(archive, url, "20250214010000").text == "the same"
    assert listed == ["20250214000000", FIRST]


def test_a_redirect_to_https_within_one_second_does_not_loop(archive):
    archive.shelf.add(
        "http://tls.test/", FIRST, response("", status=301, headers=["Location: https://tls.test/"])
    )
    archive.shelf.add("https://tls.test/", FIRST, response("secure"))
    assert view(archive, "http://tls.test/", follow_redirects=True).text == "secure"


def test_a_post_is_told_from_a_get_of_the_same_url(archive):
    url = "http://site.test/api"
    archive.shelf.add(url, FIRST, response("got"))
    for word in ("cat", "dog"):
        archive.shelf.add(url, FIRST, response(word), key=f"test,site)/api?__wb_method=post&q={word}")
    assert archive.client.post(f"/{FIRST}id_/{url}", data={"q": "dog"}).text == "dog"
    assert view(archive, url).text == "got"


@pytest.mark.parametrize("status", [200, 304])
def test_a_withheld_capture_does_not_replay_even_through_a_revisit(archive, status):
    url = f"http://site.test/secret-{status}"
    original = archive.shelf.add(url, FIRST, response("the secret"))
    archive.later.add(url, SECOND, response("", status=status), revisit_of=original)
    archive.later.add(f"{url}-copy", SECOND, response(""), revisit_of=original)
    assert view(archive, url).text == view(archive, f"{url}-copy").text == "the secret"
    withhold(archive.services, url, latest="2024")
    assert [view(archive, url, when).status_code for when in (FIRST, SECOND)] == [404, 404]
    copy = view(archive, f"{url}-copy")
    assert copy.is_error and "the secret" not in copy.text
    assert archive.served.keyring.replay_key not in copy.text


def test_a_warc_on_another_node_replays(archive):
    far = as_node(archive.services, "far")
    shelf = Shelf(far, "far.warc.gz")
    shelf.add("http://site.test/far", FIRST, response("from afar"))
    with far.db.write() as tx:
        tx.run("UPDATE warcs SET root = root || '-not-mounted' WHERE node = 'far'")
    with serving(far):
        assert view(archive, "http://site.test/far").text == "from afar"
    assert view(archive, "http://site.test/far").status_code == 503
    shelf.seal()


def test_what_is_not_archived_is_not_fetched(archive, web):
    site = web.site()
    site.page("/")
    origin = archive.replay.url.removesuffix("archive/")
    for prefix in ("archive/mp_/", "archive/vi_/", "archive/record/mp_/", "live/mp_/", "proxy-fetch/"):
        assert archive.client.get(origin + prefix + site.url()).is_error
    assert not site.hits


def test_pywb_can_connect_only_to_the_server(pywb, web):
    server, other = web.site(), web.site()
    server.page("/")
    script = """if True:
        import runpy, sys
        inside = runpy.run_path(sys.argv[1])
        inside["confine_to"](int(sys.argv[2]))
        for url in sys.argv[3:]:
            inside["ArchiveClient"]("", "", "").get(url)"""
    inside = Path(process.__file__).with_name("inside_pywb.py")
    done = subprocess.run(
        [pywb, "-I", "-c", script, inside, str(server.port), server.url(), other.url()],
        input=json.dumps({"key": "", "server": server.url("")}),
        capture_output=True,
        text=True,
    )
    assert "PermissionError: Replay" in done.stderr
    assert (len(server.hits), len(other.hits)) == (1, 0)


def test_replay_serves_no_file_of_the_data_folder(archive):
    static = archive.replay.url.replace("/archive/", "/static/")
    assert archive.client.get(static + "wombat.js").status_code == 200
    for path in ("..%2F..%2Fstate.sqlite", f"{archive.services.settings.dir}/state.sqlite"):
        assert archive.client.get(static + path).status_code == 403


def test_an_archived_script_reaches_neither_the_api_nor_a_live_site(archive, chromium, web):
    site = web.site()
    site.file("/", "live", "text/plain", ["Access-Control-Allow-Origin: *"])
    archive.shelf.add("http://site.test/script", FIRST, response("<p>archived"))
    targets = [site.url(), f"{archive.served.url}/wayback/{archive.served.read_key}/cdx?url=*"]
    page = chromium.new_page()
    # Unrewritten, so that pywb's own wrappers play no part.
    page.goto(f"{archive.replay.url}{FIRST}id_/http://site.test/script")
    outcomes = page.evaluate(
        """async ([urls, socket]) => [
            ...(await Promise.allSettled(urls.map(url => fetch(url)))).map(outcome => outcome.status),
            await new Promise(done => { new WebSocket(socket).onerror = () => done("rejected") })]""",
        [targets, site.url().replace("http", "ws")],
    )
    assert outcomes == ["rejected"] * 3
    assert not site.hits


def test_replay_answers_to_no_name_that_a_live_site_could_own(archive):
    assert archive.client.get("/", headers={"Host": "localhost:1"}).status_code == 200
    assert archive.client.get("/", headers={"Host": "rebound.test"}).status_code == 403


def test_replay_opens_to_named_ranges_and_is_restarted(archive, pywb, tmp_path):
    def status_from(address):
        with httpx.Client(transport=httpx.HTTPTransport(local_address=address), timeout=30) as client:
            return client.get(
                replay.url, headers={"Host": "wayback.test", "X-Forwarded-For": "127.0.0.1"}
            ).status_code

    with replaying(pywb, tmp_path, archive.served, allowed=["127.0.9.0/24"]) as replay:
        first = replay._process
        os.kill(first.pid, signal.SIGKILL)
        first.wait()
        replay.tend()
        assert [status_from(each) for each in ("127.0.0.1", "127.0.9.7", "127.0.10.7")] == [200, 200, 403]


def test_a_broken_pywb_is_given_up_on(archive, tmp_path, caplog):
    with replaying(Path(sys.executable), tmp_path, archive.served) as replay:
        eventually(lambda: replay.tend() or "Replay is off" in caplog.text)
    assert "ModuleNotFoundError" in (tmp_path / "pywb.log").read_text()
