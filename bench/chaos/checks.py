"""Judging a run by what it left, with warcio, the standard library and plain SQL. No reader is Hirsel's."""

import base64
import gzip
import hashlib
import io
import tarfile
import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from warcio.archiveiterator import ArchiveIterator
from warcio.exceptions import ArchiveLoadFailed

from bench.chaos import malformed
from bench.chaos.sites import DELAY

_METS, _HREF = "{http://www.loc.gov/METS/}", "{http://www.w3.org/1999/xlink}href"


class Line(NamedTuple):
    """What an index says of a record."""

    warc: str
    offset: int
    length: int
    url: str
    digest: str


@dataclass
class Evidence:
    files: dict[Path, bytes]  # each copy of each WARC, on the nodes and in the store
    store: Path
    sips: dict[str, bytes] = field(default_factory=dict)
    indexes: dict[str, list[Line]] = field(default_factory=dict)
    rests: list[tuple[float, str]] = field(default_factory=list)
    unfinished: list[str] = field(default_factory=list)
    parked: list[tuple[str, bytes]] = field(default_factory=list)
    deaths: list[str] = field(default_factory=list)

    def warcs(self) -> dict[str, bytes]:
        return {path.name: data for path, data in self.files.items()}


class Record(NamedTuple):
    line: Line
    type: str
    id: str
    refers_to: str | None
    status: str | None


def warcs_under(*folders: Path) -> dict[Path, bytes]:
    return {path: path.read_bytes() for folder in folders for path in folder.rglob("*.warc.gz*")}


def lines_of_cdx(path: Path) -> list[Line]:
    rows = [line.split() for line in path.read_text().splitlines()] if path.exists() else []
    return [Line(row[10], int(row[9]), int(row[8]), row[2], row[5]) for row in rows if row[0] != "CDX"]


def captures_in(warcs: dict[str, bytes]) -> set[tuple[str, str | None, str]]:
    """Each URL with its status and payload's digest. Pictures of pages differ, so only their names count."""
    return {
        (record.line.url, record.status, "" if record.type == "resource" else record.line.digest)
        for record in _captures(warcs)
    }


def judge(evidence: Evidence, unbroken: set[tuple[str, str | None, str]]) -> dict[str, list[str]]:
    """The complaints of each check."""
    captured = captures_in(evidence.warcs())
    return {
        "urls": [
            *(f"missing: {each}" for each in sorted(unbroken - captured, key=str)),
            *(f"extra: {each}" for each in sorted(captured - unbroken, key=str)),
        ],
        "warcs": list(_invalid_warcs(evidence)),
        "index": list(_wrong_lines(evidence)),
        "packages": list(_misplaced_warcs(evidence)),
        "delay": [f"{url} came after {rest:.3f} s" for rest, url in evidence.rests if rest < DELAY],
        "unattended": [
            *evidence.unfinished,
            *evidence.deaths,
            *(
                f"{queue} holds {body[:200]!r}"
                for queue, body in evidence.parked
                if not malformed.is_ours(body)
            ),
        ],
    }


def _records(name: str, data: bytes) -> Iterator[Record]:
    records = ArchiveIterator(io.BytesIO(data), check_digests="raise")
    for record in records:
        fields, payload = record.rec_headers, record.raw_stream.read()
        digest = fields.get_header("WARC-Payload-Digest") or ""
        if record.rec_type != "revisit":
            digest = base64.b32encode(hashlib.sha1(payload).digest()).decode()
        place = records.get_record_offset(), records.get_record_length()
        yield Record(
            Line(name, *place, fields.get_header("WARC-Target-URI"), digest.removeprefix("sha1:")),
            record.rec_type,
            fields.get_header("WARC-Record-ID"),
            fields.get_header("WARC-Refers-To"),
            record.http_headers and record.http_headers.get_statuscode(),
        )


def _captures(warcs: dict[str, bytes]) -> list[Record]:
    whole = (name for name, data in warcs.items() if not _damage(name, data))
    records = (record for name in whole for record in _records(name, warcs[name]))
    return [record for record in records if record.type in ("response", "revisit", "resource")]


def _damage(name: str, data: bytes) -> str | None:
    try:
        gzip.decompress(data)
        types = [record.type for record in _records(name, data)]
    except (OSError, EOFError, zlib.error, ArchiveLoadFailed) as error:
        return repr(error)
    return None if types[:1] == ["warcinfo"] else "it does not begin with a warcinfo record"


def _invalid_warcs(evidence: Evidence) -> Iterator[str]:
    warcs = evidence.warcs()
    for path, data in evidence.files.items():
        if not path.name.endswith(".warc.gz"):
            yield f"{path} was left unsealed"
        elif damage := _damage(path.name, data):
            yield f"{path}: {damage}"
        elif data != warcs[path.name]:
            yield f"{path} differs from its other copy"
    records = _captures(warcs)
    originals = {record.id: record.line.digest for record in records if record.type == "response"}
    for record in records:
        if record.type == "revisit" and originals.get(str(record.refers_to)) != record.line.digest:
            yield f"the revisit of {record.line.url} has no original"


def _wrong_lines(evidence: Evidence) -> Iterator[str]:
    held = Counter(record.line for record in _captures(evidence.warcs()))
    for name, lines in evidence.indexes.items():
        yield from (f"{name} lacks {line}" for line in held - Counter(lines))
        yield from (f"{name} has no record for {line}" for line in Counter(lines) - held)


def _misplaced_warcs(evidence: Evidence) -> Iterator[str]:
    listed = [entry for sip in evidence.sips.values() for entry in _warcs_in_mets(sip)]
    times = Counter(name for name, _ in listed)
    for name in evidence.warcs():
        if times[name] != 1:
            yield f"{name} is in {times[name]} packages"
    stored = {path.name: data for path, data in evidence.files.items() if evidence.store in path.parents}
    for name, sha512 in listed:
        if name not in stored or hashlib.sha512(stored[name]).hexdigest() != sha512:
            yield f"the store does not hold {name} as its package describes it"


def _warcs_in_mets(sip: bytes) -> Iterator[tuple[str, str]]:
    with tarfile.open(fileobj=io.BytesIO(sip)) as bag:
        (mets,) = filter(None, (bag.extractfile(each) for each in bag if each.name.endswith(".xml")))
        for file in ElementTree.parse(mets).iterfind(f".//{_METS}file[@MIMETYPE='application/warc']"):
            for place in file.iter(f"{_METS}FLocat"):
                yield place.attrib[_HREF].rpartition("/")[2], file.attrib["CHECKSUM"]
