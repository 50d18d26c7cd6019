"""Stored data folders that every later Hirsel must open: python -m tests.upgrading.sample [NAME] makes one.

Once a version is released its sample is never made again. A change of format gets one more.
"""

import shutil
import signal
import sqlite3
import sys
import tempfile
import threading
from base64 import b64encode
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from shared.settings import Settings
from shared.version import VERSION
from tests.support.running import Hirsel
from tests.support.waiting import eventually

SAMPLES = Path(__file__).with_name("samples")
ADDRESS = "127.77.0.1", 18471  # fixed, so that the unfinished launch can be resumed
SITE = "http://{}:{}".format(*ADDRESS)
LOGIN = "reader:a-sample-password"
ENVIRONMENT = {"HIRSEL_NODE": "sample", "HIRSEL_SECRET_KEY": "the key of the sample"}
PLACE = "@PLACE@"  # stands for the folder that holds data/ and store/
PAGES = {
    "/done/": ["a", "missing"],
    "/done/a": [],
    "/members/": ["a"],
    "/members/a": ["b", "c"],
    "/members/b": [],
    "/members/c": [],
    "/injected": [],
}


@contextmanager
def site(stuck=()):
    """Gives the paths that were asked for. Those that are `stuck` get no answer."""
    asked, over = [], threading.Event()

    class Page(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            if self.path in stuck:
                over.wait()
                return
            known = self.headers["Authorization"] == f"Basic {b64encode(LOGIN.encode()).decode()}"
            status = 404 if self.path not in PAGES else 200 if known or "members" not in self.path else 401
            links = "".join(f'<a href="{link}">on</a>' for link in PAGES.get(self.path, ()))
            head = f"HTTP/1.0 {status} -\r\nContent-Type: text/html\r\n"
            head += "WWW-Authenticate: Basic realm=sample\r\n" * (status == 401)
            self.wfile.write(f"{head}\r\n<title>{self.path}</title>{links}".encode())

    with ThreadingHTTPServer(ADDRESS, Page) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield asked
        finally:
            over.set()
            server.shutdown()


def _moved(sql, old, new):
    """Messages are blobs, which are dumped in hexadecimal."""
    return sql.replace(old, new).replace(old.encode().hex().upper(), new.encode().hex().upper())


def unpack(sample, place):
    shutil.copytree(sample, place / "data")
    (place / "store").mkdir()
    for dump in (place / "data").glob("*.sql"):
        with closing(sqlite3.connect(dump.with_suffix(".sqlite"))) as database:
            database.execute("PRAGMA synchronous = OFF")
            database.executescript(_moved(dump.read_text(), PLACE, str(place)))
        dump.unlink()


def _use(place):
    hirsel = Hirsel(Settings(place / "data"), place)
    hirsel.env |= ENVIRONMENT
    hirsel.job([f"{SITE}/done/"], "done")
    hirsel.job([f"{SITE}/members/".replace("//", f"//{LOGIN}@")], "unfinished")
    with site(stuck=("/members/b", "/members/c")) as asked:
        hirsel.run("crawl", "done.yaml")
        with hirsel.started("crawl", "unfinished.yaml") as crawl:
            eventually(lambda: "/members/b" in asked or "/members/c" in asked, 90)
            crawl.send_signal(signal.SIGINT)
            crawl.wait(90)
    hirsel.run("preserve", "done", "--store", place / "store", "--detach")
    hirsel.run("inject", "uris-to-crawl", f"{SITE}/injected")


def _pack(place, sample):
    shutil.rmtree(sample, ignore_errors=True)
    shutil.copytree(place / "data", sample, ignore=shutil.ignore_patterns("run", "*.sqlite*"))
    for path in (place / "data").glob("*.sqlite"):
        with closing(sqlite3.connect(path)) as database:
            version = database.execute("PRAGMA user_version").fetchone()[0]
            text = "\n".join([*database.iterdump(), f"PRAGMA user_version = {version};\n"])
        (sample / f"{path.stem}.sql").write_text(_moved(text, str(place), PLACE))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        _use(Path(folder))
        _pack(Path(folder), SAMPLES / (sys.argv[1] if len(sys.argv) > 1 else VERSION))
