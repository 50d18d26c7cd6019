"""clamd fails on one file. The real one cannot be made to, so a stand-in speaks its protocol here."""

import socketserver
import threading

import pytest

from hirsel.shared.web.viruses.clamd import ScannerDown
from hirsel.shared.web.viruses.scanner import Scanner
from tests.shared.runtime.stores.test_viruses import BINARY, exchange
from tests.support.web import links, response


class Fussy(socketserver.StreamRequestHandler):
    def handle(self):
        if self.rfile.read(9) == b"zVERSION\0":
            self.wfile.write(b"ClamAV 1.0/1\0")
            return
        self.rfile.read(1)
        data = b""
        while size := int.from_bytes(self.rfile.read(4)):
            data += self.rfile.read(size)
        if b"awkward" in data or self.server.is_broken:
            self.wfile.write(b"stream: Can't allocate memory ERROR\0")
        elif b"deadly" not in data:
            self.wfile.write(b"stream: OK\0")


@pytest.fixture
def clamd():
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Fussy) as server:
        server.is_broken, server.address = False, f"127.0.0.1:{server.server_address[1]}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


def test_such_a_file_is_neither_clean_nor_the_end_of_the_crawl(laptop, web, clamd):
    site = web.site()
    site.file("/errs", b"\0awkward", BINARY)
    site.file("/hangs-up", b"\0deadly", BINARY)
    site.page("/", links("/errs", "/hangs-up", *site.pages("/after")))
    laptop.env["HIRSEL_CLAMD"] = clamd.address

    said = laptop.run("crawl", laptop.job([site.url()]), timeout=30).stdout

    failed = [site.url("/errs"), site.url("/hangs-up")]
    report = laptop.report()
    assert (report["viruses"]["scan_failed"], report["viruses"]["too_large_to_scan"]) == (failed, 0)
    assert f"the scanner failed on it: {failed[1]}" in said
    scanned = {warc["path"]: bool(warc["scanner"]) for warc in report["warcs"]}
    records = [record for record in laptop.archive().records if record.url]
    assert site.url("/after") in {record.url for record in records}
    assert all(scanned[str(record.path)] == (record.url not in failed) for record in records)


def test_a_scanner_that_fails_on_everything_is_waited_for(clamd, tmp_path):
    scanner, replies = Scanner(clamd.address, 1000), [exchange(response("plain"), tmp_path)]
    clamd.is_broken = True
    for _ in range(4):
        with pytest.raises(ScannerDown):
            scanner.judge(replies)
    clamd.is_broken = False
    assert scanner.judge(replies)[0].scanner
