"""An archive filled by hand, so that a test can choose each capture's time, and a server in front of it."""

import re
from contextlib import contextmanager
from dataclasses import dataclass

import httpx

from hirsel.server import read_keys
from hirsel.server.auth import ServerKeys
from hirsel.server.sockets import listen
from hirsel.server.thread import running_server
from hirsel.shared.archive import access_rules, warcs
from hirsel.shared.archive.cdx import store
from hirsel.shared.archive.cdx.query_terms import moment
from hirsel.shared.web.urls import cdx_key
from hirsel.shared.web.warc.records import Original, pack_exchange
from hirsel.shared.web.warc.writer import WarcWriter
from tests.support.exchanges import exchange_of
from tests.support.waiting import eventually

TOKEN = "the-token"


@dataclass
class Capture:
    line: store.Line
    original: Original

    @property
    def range(self):
        return {"Range": f"bytes={self.line.start}-{self.line.start + self.line.length - 1}"}

    @property
    def path(self):
        return f"/warcs/{self.line.filename}"


class Shelf:
    """One WARC, open until it is sealed."""

    def __init__(self, services, name="one.warc.gz"):
        self.services = services
        self.writer = WarcWriter(services.settings.dir / "warcs", name, {})
        with services.db.write() as tx:
            self.id = warcs.register(tx, services.settings, 1, "warcs", name)

    def add(self, url, timestamp, reply, *, revisit_of=None, key=None, request=b"GET / HTTP/1.1\r\n\r\n"):
        started = moment(timestamp).timestamp()
        exchange, _ = exchange_of(url, reply, request, started, self.services.settings.dir)
        original = revisit_of and revisit_of.original
        packed = pack_exchange(
            exchange, self.services.settings.dir, original=original, not_modified=exchange.status == 304
        )
        start = self.writer.append_all([packed])[0]
        mime = "warc/revisit" if original else exchange.header("content-type")
        digest = original.digest if original else exchange.payload_digest
        place = packed.length, start, self.writer.name
        line = store.Line(key or cdx_key(url), timestamp, url, mime, exchange.status, digest, None, *place)
        with self.services.db.write(durable=False) as tx:
            store.add(tx, [line])
            tx.run("UPDATE warcs SET size = :size WHERE id = :id", size=self.writer.size, id=self.id)
        return Capture(line, Original(packed.record_id, url, packed.date, digest))

    def bytes_of(self, capture):
        (path,) = self.writer.path.parent.glob(self.writer.name + "*")
        return path.read_bytes()[capture.line.start :][: capture.line.length]

    def seal(self):
        self.writer.seal()
        with self.services.db.write() as tx:
            warcs.close(tx, self.id, self.writer.size)


def withhold(services, pattern, **dates):
    with services.db.write() as tx:
        return access_rules.add_rule(tx, access_rules.read_rule(pattern, **dates))


def client_of(url, secret=None):
    headers = {"Authorization": f"Bearer {secret}"} if secret else {}
    return httpx.Client(base_url=url, headers=headers, trust_env=False, verify=False, timeout=30)


class Served:
    def __init__(self, services, url, keyring):
        self.url, self.keyring = url, keyring
        with services.db.write() as tx:
            self.read_key = read_keys.grant(tx, services.settings.node)
        self.owner = client_of(url, TOKEN)
        self.wayback = client_of(f"{url}/wayback/{self.read_key}")
        self.stranger = client_of(url)


@contextmanager
def serving(services):
    keyring = ServerKeys(TOKEN)
    with listen("127.0.0.1", 0, "--port") as listener, running_server(services, keyring, listener) as server:
        served = Served(services, server.url, keyring)
        with served.owner, served.wayback, served.stranger:
            yield served


@contextmanager
def serve_command(hirsel, *options):
    """Gives the process, and what it printed by label, such as `Index`."""
    with hirsel.started("serve", "--port", "0", *options) as process:
        eventually(lambda: process.poll() is not None or "Ready" in hirsel.output_of(process)[0], 60)
        output, errors = hirsel.output_of(process)
        assert process.poll() is None, errors
        yield process, dict(re.findall(r"(?m)^(\w+): +(.*)", output))
