"""Launches filled through the real WARC writer, so that a test can choose their dates and size."""

import gzip
import hashlib
import json
import subprocess
import sys
import zipfile
from datetime import datetime
from io import BytesIO

from warcio.archiveiterator import ArchiveIterator

from hirsel.shared.archive import warcs
from hirsel.shared.frontier.launch import new_launches
from hirsel.shared.rules.job_model import JobSettings, JobSpec, Seed, SeedSettings
from hirsel.shared.web.links import find_links, media_type
from hirsel.shared.web.warc.records import Original, pack_exchange
from hirsel.shared.web.warc.writer import WarcWriter
from tests.support.exchanges import exchange_of

SITE = "http://flock.test"


class Filling:
    """One launch. Leaving the `with` block seals its WARC and ends it."""

    def __init__(
        self, services, job="flock", date="2026-01-10T12:00:00Z", tags=(), metadata=None, attrs=None
    ):
        self.services = services
        self.clock = datetime.fromisoformat(date).timestamp()
        seed = Seed(f"{SITE}/", f"{SITE}/", SeedSettings(), metadata or {})
        definition = JobSpec(job, job.title(), (seed,), tags, JobSettings(attrs=attrs))
        with services.db.write(durable=False) as tx:
            self.launch, _ = new_launches.start_or_join(tx, definition)
            self.seed_id = tx.value("SELECT id FROM seeds WHERE launch_id = :id", id=self.launch.id)
            name = f"{job}-{self.launch.number}.warc.gz"
            self.warc_id = warcs.register(tx, services.settings, self.launch.id, self.launch.folder, name)
            tx.run("UPDATE launches SET started_at = :at WHERE id = :id", at=self.clock, id=self.launch.id)
        self.writer = WarcWriter(services.settings.dir / self.launch.folder, name, {})
        self.path = self.writer.path

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.writer.seal()
        with self.services.db.write(durable=False) as tx:
            warcs.close(tx, self.warc_id, self.writer.size)
            sql = "UPDATE launches SET state = 'finished', ended_at = :at WHERE id = :id"
            tx.run(sql, at=self.clock, id=self.launch.id)

    def add(self, target, reply, hops="L", request=None, revisit_of=None):
        """Returns the capture's row."""
        self.clock += 0.123
        url = SITE + target
        request = request or f"GET {target} HTTP/1.1\r\nHost: flock.test\r\n\r\n".encode()
        exchange, payload = exchange_of(url, reply, request, self.clock, self.services.settings.dir)
        original = revisit_of and Original(*(revisit_of[key] for key in Original.__struct_fields__))
        packed = pack_exchange(
            exchange, self.services.settings.dir, original=original, not_modified=exchange.status == 304
        )
        found = find_links(url, exchange.status, exchange.headers, [payload])
        row = {
            "launch_id": self.launch.id,
            "seed_id": self.seed_id,
            "url_key": 0,
            "url": url,
            "path": hops,
            "logged_at": self.clock,
            "status": exchange.status,
            "notes": "",
            "warc_id": self.warc_id,
            "start": self.writer.append_all([packed])[0],
            "length": packed.length,
            "record_id": packed.record_id,
            "date": packed.date,
            "mime": media_type(exchange.headers) or None,
            "digest": original.digest if original else exchange.payload_digest,
            "original_id": revisit_of and revisit_of["id"],
            "kind": None if original else found.kind,
            "title": None if original else found.title,
        }
        packed.close()
        exchange.close()
        with self.services.db.write(durable=False) as tx:
            tx.run("UPDATE warcs SET size = :size WHERE id = :id", size=self.writer.size, id=self.warc_id)
            return row | {"id": tx.insert("captures", [row])[0]}


def command(settings, *arguments):
    """Runs `hirsel` on an embedded installation."""
    line = [sys.executable, "-m", "hirsel", *map(str, arguments), "--dir", str(settings.dir)]
    return subprocess.run(line, capture_output=True, text=True, timeout=60)


def parse_cdxj(data):
    lines = data.splitlines()
    assert lines == sorted(lines)
    parts = (line.decode().split(" ", 2) for line in lines)
    return [json.loads(fields) | {"key": key, "timestamp": timestamp} for key, timestamp, fields in parts]


def record_at(warc, entry):
    """The one record that an index entry points at, as warcio reads it, and its payload."""
    offset = int(entry["offset"])
    records = ArchiveIterator(BytesIO(warc[offset : offset + int(entry["length"])]))
    record = next(records)
    payload = record.content_stream().read()
    assert records.get_record_length() == int(entry["length"])
    assert record.rec_headers["WARC-Target-URI"] == entry["url"]
    assert "".join(filter(str.isdigit, record.rec_headers["WARC-Date"])).startswith(entry["timestamp"])
    assert record.rec_headers["WARC-Payload-Digest"] == f"sha1:{entry['digest']}"
    assert (record.rec_type == "revisit") == (entry["mime"] == "warc/revisit")
    return record, payload


class Wacz:
    """Reading one checks its hashes, its index, and that it holds every revisit's original."""

    def __init__(self, path):
        with zipfile.ZipFile(path) as archive:
            self.files = {name: archive.read(name) for name in archive.namelist()}
            stored = {
                info.filename for info in archive.infolist() if info.compress_type == zipfile.ZIP_STORED
            }
        assert stored >= {name for name in self.files if name.endswith(".gz")}
        self.package = json.loads(self.files["datapackage.json"])
        self._check_hashes()
        index = self.files.get("indexes/index.cdxj") or gzip.decompress(self.files["indexes/index.cdx.gz"])
        self.index = parse_cdxj(index)
        self.pages = [json.loads(line) for line in self.files["pages/pages.jsonl"].splitlines()][1:]
        self.records = [record_at(self.files[f"archive/{each['filename']}"], each)[0] for each in self.index]
        originals = {
            each.rec_headers["WARC-Record-ID"] for each in self.records if each.rec_type == "response"
        }
        assert originals >= {each.rec_headers["WARC-Refers-To"] for each in self.records} - {None}
        self.content = b"".join(gzip.decompress(data) for name, data in self.files.items() if ".warc" in name)

    def _check_hashes(self):
        hashes = {name: f"sha256:{hashlib.sha256(data).hexdigest()}" for name, data in self.files.items()}
        assert json.loads(self.files["datapackage-digest.json"])["hash"] == hashes.pop("datapackage.json")
        del hashes["datapackage-digest.json"]
        assert {each["path"]: each["hash"] for each in self.package["resources"]} == hashes
        assert all(each["bytes"] == len(self.files[each["path"]]) for each in self.package["resources"])
