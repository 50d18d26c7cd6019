"""Scanning with real ClamAV, and what becomes of infected captures."""

import gzip
import json
import shutil
import socket
import threading
import zipfile
from contextlib import closing

import brotli
import pytest

from hirsel.agents.indexer.agent import index_captures
from hirsel.shared.archive.stored_warcs import scans
from hirsel.shared.capture.browser.executable import find_chromium
from hirsel.shared.capture.fetcher.open_warcs import OpenWarcs
from hirsel.shared.capture.fetcher.salvage import salvage
from hirsel.shared.frontier.launch import launches
from hirsel.shared.runtime.messages import Captures
from hirsel.shared.runtime.services import open_services
from hirsel.shared.web.viruses.clamd import Clamd, ScannerDown
from hirsel.shared.web.viruses.scanner import Scanner
from hirsel.shared.web.viruses.verdicts import NOT_SCANNED, VirusVerdict
from hirsel.shared.web.warc.records import pack_exchange
from tests.hirsel.replay.conftest import missing
from tests.hirsel.server.archive.support import serving
from tests.support.clamd import MARKER, VIRUS, ClamAV
from tests.support.exchanges import exchange_of
from tests.support.quickly import patiently
from tests.support.web import links, prose, response

BINARY = "application/octet-stream"


def exchange(reply, folder):
    return exchange_of("http://farm.test/a", reply, b"GET /a HTTP/1.1\r\n\r\n", 1e9, folder)[0]


def test_verdicts(tmp_path):
    chunks = b"".join(b"%x\r\n%b\r\n" % (len(part), part) for part in (MARKER[:9], MARKER[9:], b""))
    text = prose("text").encode()
    with closing(ClamAV("StreamMaxLength 1M", "MaxFileSize 300K", "AlertExceedsMax yes")) as clamav:
        clamav.start()
        version = Clamd(clamav.tcp).version()
        clean, infected = VirusVerdict(version), VirusVerdict(version, VIRUS)
        cases = [
            (response(text), clean),
            (response(b""), clean),
            (response(text + MARKER), infected),
            (b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n" + chunks, infected),
            (response(brotli.compress(MARKER * 9), headers=["Content-Encoding: br"]), infected),
            (response(gzip.compress(text) + MARKER, headers=["Content-Encoding: gzip"]), infected),
            (response(brotli.compress(bytes(9**7)), headers=["Content-Encoding: br"]), NOT_SCANNED),
            (response(bytes(400_000)), NOT_SCANNED),  # past clamd's limit on files
            (response(bytes(3_000_000)), NOT_SCANNED),  # and on streams
        ]
        for address in (clamav.socket, clamav.tcp):
            verdicts = Scanner(address, 4 * 10**6).judge([exchange(reply, tmp_path) for reply, _ in cases])
            assert verdicts == [expected for _, expected in cases]
        large = [response(bytes(1000)), response(bytes(1001)), response(MARKER + bytes(5000))]
        verdicts = Scanner(clamav.socket, 1000).judge([exchange(reply, tmp_path) for reply in large])
        assert verdicts == [clean, NOT_SCANNED, infected]
        clamav.stop()
        with pytest.raises(ScannerDown):
            Scanner(clamav.socket, 1000).judge([exchange(response(text), tmp_path)])


@pytest.mark.parametrize("answer", [b"", b"stream: OK", b"stream: Can't allocate memory ERROR\0", b"OK\0"])
def test_no_other_answer_means_clean(answer):
    def reply():
        with server.accept()[0] as client, client.makefile("rb") as asked:
            asked.read(len(b"zINSTREAM\0") + 4 + 1 + 4)
            client.sendall(answer)

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=reply, daemon=True).start()
        with pytest.raises(ScannerDown):
            Clamd(f"127.0.0.1:{server.getsockname()[1]}").scan([b"x"])


def test_infected_captures_are_packaged_and_never_given_out(hirsel, web, tmp_path):
    site = web.site()
    site.page("/", links("/bad.html", "/bad.bin", "/large.bin"))
    site.page("/bad.html", MARKER.decode() + links("/behind"))
    site.page("/behind")
    site.file("/bad.bin", MARKER + b"\0", BINARY)
    site.file("/large.bin", bytes(1_500_000), BINARY)
    bad = {site.url("/bad.html"), site.url("/bad.bin")}
    with closing(ClamAV()) as clamav:
        hirsel.env |= {"HIRSEL_CLAMD": clamav.socket, "HIRSEL_CLAMD_MAX_SIZE": "1 MB"}
        with hirsel.started("crawl", hirsel.job([site.url()])) as crawl:
            patiently(lambda: "virus scanner" in hirsel.output_of(crawl)[1])
            assert not list(hirsel.settings.dir.rglob("*.warc.gz*"))
            assert not site.asked("/bad.html")
            clamav.start()
            assert crawl.wait(200) == 0
        assert "Viruses: 2 infected captures" in hirsel.output_of(crawl)[0]
        assert {site.asked(path) for path in site.routes} == {1}
        first = hirsel.report()
        archive = hirsel.crawl([site.url()])

    viral = [each for each in archive.records if each.path.name.endswith(".viral.warc.gz")]
    assert sorted(each.url for each in viral if each.type == "response") == sorted([*bad, *bad])
    assert not any(MARKER in each.block for each in archive.records if each not in viral)
    assert [each.type for each in archive.of(site.url("/behind"))] == ["response", "revisit"]
    assert first["viruses"]["too_large_to_scan"] == 1
    assert {(each["url"], each["virus"]) for each in first["viruses"]["captures"]} == {
        (u, VIRUS) for u in bad
    }
    log = next(hirsel.settings.dir.rglob("crawl.log")).read_text()
    assert (log.count(f"virus:{VIRUS}"), log.count("unscanned:tooLarge")) == (2, 1)
    assert f"infected with {VIRUS}" in hirsel.run("why", "job", site.url("/bad.bin")).stdout

    def indexed():
        return {row.url for row in hirsel.query("SELECT url FROM cdx")}

    assert indexed() == {site.url(path) for path in ("/robots.txt", "/", "/behind", "/large.bin")}
    with open_services(hirsel.settings) as services, serving(services) as served:
        assert served.owner.get(f"/warcs/{viral[0].path.name}").status_code == 403
        with services.db.read() as tx:
            facts = scans(tx, {each.path.name for each in archive.records})
    for record in archive.records:
        fact = facts.get(record.path.name)
        if record.url:
            assert (fact and fact.viral) == (None if record.url.endswith("large.bin") else record.url in bad)
    for name in ("out.wacz", "out.jsonl", "out.cdxj"):
        assert "leaves out 2 infected captures" in hirsel.run("export", "job", "-o", name).stdout
    with zipfile.ZipFile(tmp_path / "out.wacz") as wacz:
        assert not any(MARKER in gzip.decompress(wacz.read(n)) for n in wacz.namelist() if ".warc" in n)
    assert MARKER not in (tmp_path / "out.jsonl").read_bytes()
    assert "bad.bin" not in (tmp_path / "out.cdxj").read_text()

    shutil.copy(viral[0].path, tmp_path / "renamed.warc.gz")
    store = tmp_path / "store"
    with hirsel.started("preserve", "job", "--store", store, "--delete-local") as preserving:
        assert preserving.wait(200) == 0, hirsel.output_of(preserving)
    assert {path.name for path in (store / "viral").rglob("*.gz")} == {each.path.name for each in viral}
    assert not any("bad." in path.read_text() for path in store.rglob("*.cdx"))
    hirsel.run("index", "--rebuild", store, "renamed.warc.gz")
    assert not indexed() & bad
    assert json.loads(hirsel.run("audit", "--store", store, "--json").stdout)["ok"]


def test_recovery_keeps_an_infected_capture_out_of_the_index(laptop, web):
    laptop.run("crawl", "--detach", laptop.job([web.site().url()]))
    with open_services(laptop.settings) as services:
        with services.db.read() as tx:
            launch = launches.latest(tx, "job")
        shelf, folder = OpenWarcs(services), laptop.settings.dir
        for verdict in (VirusVerdict("ClamAV"), VirusVerdict("ClamAV", VIRUS)):
            packed = pack_exchange(exchange(response(verdict.virus or "fine"), folder), folder)
            shelf.warc_for(launch, None, verdict).writer.append_all([packed])
        shelf.abandon()

        index_captures(services, [Captures(1, salvage(services, ()))])

    captures = laptop.query("SELECT notes, reusable, to_index FROM captures ORDER BY id")
    assert list(map(tuple, captures)) == [
        ("recovered", True, False),
        ("recovered,virus:unknown", False, False),
    ]
    assert [".viral." in row.filename for row in laptop.query("SELECT filename FROM cdx")] == [False]


def test_the_render_agent_scans_what_it_loads_and_what_it_makes(laptop, web):
    if not find_chromium(laptop.settings):
        missing("Chromium")
    site = web.site()
    script = "fetch(['', 'part'].join('/')).then(r => r.text()).then(text => document.body.append(text))"
    site.page("/", f"<script>{script}</script>{links('/bad')}")
    site.file("/part", MARKER, "text/plain")
    site.page("/bad", MARKER.decode())
    with closing(ClamAV()) as clamav:
        laptop.env["HIRSEL_CLAMD"] = clamav.start().tcp
        records = laptop.crawl([site.url()], render="always").records

    viral = {each.url for each in records if ".viral." in each.path.name and each.url}
    assert viral == {site.url("/part"), site.url("/bad"), f"urn:dom:{site.url()}", f"urn:text:{site.url()}"}
    assert viral == {each.url for each in records if MARKER in each.block}
    assert not viral & {row.url for row in laptop.query("SELECT url FROM cdx")}
    assert all(warc["scanner"] for warc in laptop.report()["warcs"])
