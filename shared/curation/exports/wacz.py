"""Writes WACZ 1.1.1. The chosen records are copied into new WARCs, one for each launch."""

import calendar
import gzip
import hashlib
import json
import struct
import tempfile
import time
import uuid
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import groupby
from pathlib import Path
from typing import IO, BinaryIO

from msgspec import structs

from hirsel.shared.archive.cdx.store import Line
from hirsel.shared.base.errors import InputError
from hirsel.shared.base.version import VERSION
from hirsel.shared.curation.exports.captures import ExportedCapture
from hirsel.shared.curation.exports.entries import index_line, is_page, json_line
from hirsel.shared.curation.exports.plan import Plan, PlannedCapture
from hirsel.shared.curation.exports.stored import StoredRecords
from hirsel.shared.curation.exports.wacz_index import WaczIndex
from hirsel.shared.curation.exports.wacz_pages import PageList
from hirsel.shared.frontier import login_sites
from hirsel.shared.frontier.launch import launches
from hirsel.shared.runtime.services import Services
from hirsel.shared.web.warc.records import pack_warcinfo
from hirsel.shared.web.warc.request_keys import RecordedRequest

# A viewer loads a plain index whole, but a compressed index block by block.
MOST_LINES_PLAIN = 100_000
LINES_IN_A_BLOCK = 1000

_LEVEL = 3  # of deflate. The usual 6 takes twice as long over the pages' text
_SOFTWARE = f"Hirsel/{VERSION}"
_REVISIT_FIELDS = (
    "WARC-Date",
    "WARC-Target-URI",
    "WARC-Profile",
    "WARC-Refers-To",
    "WARC-Refers-To-Target-URI",
    "WARC-Refers-To-Date",
    "WARC-Payload-Digest",
)


class _Resource:
    """A file in the package, hashed and measured as it is written."""

    def __init__(self, stream: IO[bytes]) -> None:
        self.size = 0
        self.hash = hashlib.sha256()
        self._stream = stream

    def write(self, data: bytes) -> None:
        self._stream.write(data)
        self.hash.update(data)
        self.size += len(data)


class _Package:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.created = time.gmtime()
        self._archive = archive
        self._resources: list[dict[str, object]] = []

    @contextmanager
    def resource(self, path: str) -> Iterator[_Resource]:
        with self._archive.open(self._info(path), "w", force_zip64=True) as stream:
            yield (resource := _Resource(stream))
        digest = f"sha256:{resource.hash.hexdigest()}"
        name = path.rpartition("/")[2]
        self._resources.append({"name": name, "path": path, "hash": digest, "bytes": resource.size})

    def add(self, path: str, lines: Iterable[bytes]) -> None:
        with self.resource(path) as resource:
            for line in lines:
                resource.write(line)

    def describe(self, about: dict[str, object], main_page: ExportedCapture | None) -> None:
        description = {
            "profile": "data-package",
            "wacz_version": "1.1.1",
            **about,
            "created": time.strftime("%Y-%m-%dT%H:%M:%SZ", self.created),
            "software": _SOFTWARE,
            "resources": self._resources,
        }
        if main_page:
            description |= {"mainPageUrl": main_page.url, "mainPageDate": f"{main_page.date[:19]}Z"}
        data = json.dumps(description, indent=1).encode()
        self._archive.writestr(self._info("datapackage.json"), data)
        digest = {"path": "datapackage.json", "hash": _sha256(data)}
        self._archive.writestr(self._info("datapackage-digest.json"), json.dumps(digest))

    def _info(self, path: str) -> zipfile.ZipInfo:
        info = zipfile.ZipInfo(path, self.created[:6])
        info.external_attr = 0o100644 << 16
        # The time in UTC. Unless the directory shows some extra field, ReplayWeb.page assumes that the
        # member's own header has none either, and takes its ZIP64 sizes for content.
        info.extra = struct.pack("<HHBI", 0x5455, 5, 1, calendar.timegm(self.created))
        # Replay reads gzip members by their offsets, which only a stored file allows.
        info.compress_type = zipfile.ZIP_STORED if path.endswith(".gz") else zipfile.ZIP_DEFLATED
        info._compresslevel = _LEVEL  # type: ignore[attr-defined]  # public only from Python 3.13
        return info


def write_wacz(
    services: Services, plan: Plan, about: dict[str, object], output: BinaryIO, scratch: Path
) -> None:
    if not plan.selected:
        cause = "Access rules withhold every capture" if plan.withheld else "No capture matches"
        raise InputError(f"{cause}, and a WACZ cannot be empty.")
    with (
        zipfile.ZipFile(output, "w") as archive,
        closing(StoredRecords(services)) as stored,
        closing(WaczIndex(scratch)) as index,
        tempfile.TemporaryFile(dir=scratch) as seeds,
        tempfile.TemporaryFile(dir=scratch) as others,
    ):
        package, pages = _Package(archive), PageList(seeds, others)
        for launch_id, entries in groupby(plan.entries(), lambda entry: entry.capture.launch_id):
            name = f"export-{time.strftime('%Y%m%d%H%M%S', package.created)}-{launch_id:05}.warc.gz"
            with package.resource(f"archive/{name}") as warc:
                warc.write(pack_warcinfo(name, _warcinfo(services, launch_id)))
                for entry in entries:
                    if indexed := _copy(stored, entry, warc, name, pages):
                        index.add(*indexed)
        _add_index(package, index, scratch)
        package.add("pages/pages.jsonl", pages.lines(services))
        package.describe(about, pages.main)


def _warcinfo(services: Services, launch_id: int) -> dict[str, str]:
    with services.db.read() as tx:
        launch = launches.load(tx, [launch_id]).get(launch_id)
        sites = login_sites.of_launch(tx, launch_id)
    info = {"software": _SOFTWARE} | ({login_sites.WARCINFO_FIELD: " ".join(sites)} if sites else {})
    if launch is None:  # an original can outlive its job
        return info
    description = f"Records copied from launch {launch.number}"
    return info | {"isPartOf": launch.job_id, "description": description}


def _copy(
    stored: StoredRecords, entry: PlannedCapture, warc: _Resource, name: str, pages: PageList
) -> tuple[Line, RecordedRequest | None] | None:
    """Returns the capture's index line and its request, unless it is superseded."""
    capture, start = entry.capture, warc.size
    fields = stored.copy(capture, warc.write)
    length = warc.size - start
    members, request = stored.companions(capture)
    warc.write(members)
    if entry.is_superseded:
        return None
    if entry.selected and is_page(capture, request):
        pages.add(capture)
    line = structs.replace(index_line(capture, request), start=start, length=length, filename=name)
    if original := entry.stands_in_for:
        # The original is not indexed, so it is copied again under the revisit's date.
        start, changes = warc.size, {"WARC-Record-ID": f"<{uuid.uuid4().urn}>", "WARC-Date": capture.date}
        stored.copy_as(original, changes | {"WARC-Concurrent-To": capture.record_id}, warc.write)
        line = structs.replace(line, mime=original.mime, start=start, length=warc.size - start)
    elif capture.is_not_modified:
        stand_in = _revisit_without_headers(fields)
        line = structs.replace(line, start=warc.size, length=len(stand_in))
        warc.write(stand_in)
    if entry.has_rival:
        # ReplayWeb.page takes the first response at or after the millisecond that a revisit names.
        # Filed under the start of its second, the original would lose to the later one.
        line = structs.replace(line, timestamp=line.timestamp + capture.date[20:23])
    return line, request


def _revisit_without_headers(fields: dict[str, str]) -> bytes:
    """A revisit to index in place of a 304, whose own headers (no Content-Type) ReplayWeb.page would serve."""
    header = {
        "WARC-Type": "revisit",
        "WARC-Record-ID": f"<{uuid.uuid4().urn}>",
        "WARC-Concurrent-To": fields["warc-record-id"],
        **{name: fields[name.lower()] for name in _REVISIT_FIELDS},
        "Content-Length": "0",
    }
    lines = "".join(f"{name}: {value}\r\n" for name, value in header.items())
    return gzip.compress(f"WARC/1.1\r\n{lines}\r\n\r\n\r\n".encode(), mtime=0)


def _add_index(package: _Package, index: WaczIndex, scratch: Path) -> None:
    if index.captures <= MOST_LINES_PLAIN:
        package.add("indexes/index.cdxj", index.plain())
        return
    with tempfile.TemporaryFile(dir=scratch) as summary:
        summary.write(b'!meta 0 {"format": "cdxj-gzip-1.0", "filename": "index.cdx.gz"}\n')
        with package.resource("indexes/index.cdx.gz") as blocks:
            for block in index.blocks(LINES_IN_A_BLOCK):
                data = gzip.compress(b"".join(block), compresslevel=6, mtime=0)
                where = {"offset": blocks.size, "length": len(data), "digest": _sha256(data)}
                summary.write(b" ".join([*block[0].split(b" ", 2)[:2], json_line(where)]))
                blocks.write(data)
        summary.seek(0)
        package.add("indexes/index.idx", summary)


def _sha256(data: bytes) -> str:
    return f"sha256:{hashlib.sha256(data).hexdigest()}"
