"""A reply that is too large for the disk, never ends or drips costs that one URL."""

import os
import shutil
import socketserver
import subprocess
import threading
import time
from contextlib import suppress
from dataclasses import replace
from itertools import chain, repeat

import pytest

from hirsel.shared.web.http.pace import TransferProgress, is_too_slow
from tests.support.running import Hirsel
from tests.support.web import links, response

MIB = 2**20
HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: application/octet-stream\r\n"


@pytest.fixture
def small_disk(tmp_path):
    folder = tmp_path / "disk"
    folder.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=96m", "tmpfs", folder]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("a tmpfs cannot be mounted here")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


def test_what_the_disk_cannot_hold_is_given_up_once(small_disk, embedded_settings, tmp_path, web):
    hirsel, site, noise = (
        Hirsel(replace(embedded_settings, dir=small_disk), tmp_path),
        web.site(),
        os.urandom(MIB),
    )
    hirsel.env["HIRSEL_MIN_FREE_DISK"] = "32 MiB"

    def of_size(size):
        return lambda hit: chain([HEAD + b"Content-Length: %d\r\n\r\n" % (size * MIB)], repeat(noise, size))

    site.routes = {"/large": of_size(60), "/fits": of_size(12)}
    site.routes["/endless"] = lambda hit: chain([HEAD + b"\r\n"], repeat(noise))
    site.page("/", links(*site.routes, *site.pages("/a", "/b")))

    hirsel.run("crawl", hirsel.job([site.url()]), timeout=40)

    assert hirsel.archive().holds(site, "/fits", "/a", "/b")
    for path in ("/large", "/endless"):
        assert site.asked(path) == 1
        assert "the disk has no room for it" in hirsel.run("why", "job", site.url(path)).stdout
    assert hirsel.outcomes() == ["partial"]


class Dripping(socketserver.StreamRequestHandler):
    def handle(self):
        path = self.rfile.readline().split()[1].decode()
        while self.rfile.readline().strip():
            pass
        self.server.asked.append(path)
        if path not in ("/drip", "/slow"):
            body = links("/drip", "/slow", "/a", "/b") if path == "/" else path
            self.wfile.write(response(body, headers=["Connection: close"]))
            return
        with suppress(OSError):
            for piece in chain([HEAD + b"\r\n"], repeat(b".") if path == "/drip" else repeat(b".", 20)):
                self.wfile.write(piece)
                time.sleep(0.04)


def test_a_drip_gives_way_to_the_other_pages_and_is_then_cut(laptop):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Dripping) as server:
        server.asked, server.daemon_threads = [], True
        threading.Thread(target=server.serve_forever, daemon=True).start()
        root = f"http://127.0.0.1:{server.server_address[1]}"
        try:
            laptop.run("crawl", laptop.job([f"{root}/"], idle_timeout=0.6), timeout=40)
        finally:
            server.shutdown()

    assert server.asked[-2:] == ["/drip", "/slow"]
    assert {"/a", "/b"} <= set(server.asked)
    cuts = {
        path: [r.fields.get("warc-truncated") for r in laptop.archive().of(root + path)]
        for path in server.asked
    }
    assert (cuts["/drip"], cuts["/slow"]) == (["time", "time"], ["time", None])
    assert "too slowly" in laptop.run("why", "job", f"{root}/drip").stdout


@pytest.mark.parametrize(
    ("progress", "first", "last"),
    [
        pytest.param(
            TransferProgress(0.5, 10**6, 15), False, False, id="a large file that ends within minutes"
        ),
        pytest.param(TransferProgress(0.5, 10**5, 80), True, False, id="one that takes most of an hour"),
        pytest.param(TransferProgress(1, 16_000, None), False, False, id="a stream that may yet end"),
        pytest.param(TransferProgress(4, 16_000, None), True, False, id="a radio station"),
        pytest.param(TransferProgress(0.5, 100, 1), False, False, id="a small file on a poor line"),
        pytest.param(TransferProgress(4, 1, 9000), True, True, id="a drip that claims an end"),
    ],
)
def test_pace(progress, first, last):
    assert (is_too_slow(progress, last_try=False), is_too_slow(progress, last_try=True)) == (first, last)
