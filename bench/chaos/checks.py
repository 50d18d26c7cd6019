"""Judging a run by what it left, with warcio, the standard library and plain SQL. No reader is Hirsel's."""

import gzip
import hashlib
import io
import tarfile
import zlib
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree import ElementTree

from warcio.archiveiterator import ArchiveIterator
from warcio.exceptions import ArchiveLoadFailed

from bench.chaos import malformed
from bench.chaos.evidence import Copy, Evidence, Line
from bench.chaos.plans import REQUIRED
from bench.chaos.sites import DELAY, digest_of

_METS, _HREF = "{http://www.loc.gov/METS/}", "{http://www.w3.org/1999/xlink}href"
_CUSTOMARY = ("/favicon.ico", "/sitemap.xml")  # asked for unbidden


class Record(NamedTuple):
    line: Line
    type: str
    id: str
    refers_to: str | None
    status: str | None


def judge(evidence: Evidence) -> dict[str, list[str]]:
    """The complaints of each check."""
    return {
        "faults": list(_missing_faults(evidence)),
        "urls": list(_wrong_answers(evidence)),
        "warcs": list(_invalid_warcs(evidence)),
        "index": list(_wrong_lines(evidence)),
        "packages": list(_misplaced_warcs(evidence)),
        **{check: list(_differences(copies)) for check, copies in evidence.copies.items()},
        **evidence.broken_rules,
        "delay": [f"{url} came after {rest:.3f} s" for rest, url in evidence.rests if rest < DELAY],
        "unattended": [
            *evidence.troubles,
            *(
                f"{queue} holds {body[:200]!r}"
                for queue, body in evidence.parked
                if not malformed.is_ours(body)
            ),
        ],
    }


def _missing_faults(evidence: Evidence) -> Iterator[str]:
    if len(evidence.landed) < evidence.faults_asked:
        yield f"only {len(evidence.landed)} of {evidence.faults_asked} landed"
    yield from (f"{' '.join(sort)} never landed" for sort in REQUIRED if sort not in evidence.landed)


def _wrong_answers(evidence: Evidence) -> Iterator[str]:
    captured = {
        (record.line.url, record.status, "" if record.type == "resource" else record.line.digest)
        for record in _captures(evidence.warcs())
    }
    for url, *rest in sorted(evidence.served - captured, key=str):
        if url not in evidence.optional:
            yield f"missing: {url} {rest}"
    for url, status, digest in sorted(captured - evidence.served, key=str):
        if digest and not (status == "404" and url.endswith(_CUSTOMARY)):
            yield f"extra: {url} {status} {digest}"


def _differences(copies: dict[str, Copy]) -> Iterator[str]:
    for name, copy in copies.items():
        got, wanted = Counter(copy.got), Counter(copy.wanted)
        yield from (f"{name} lacks {each}" for each in wanted - got)
        yield from (f"{name} has one too many of {each}" for each in got - wanted)


def _records(name: str, data: bytes) -> Iterator[Record]:
    records = ArchiveIterator(io.BytesIO(data), check_digests="raise")
    for record in records:
        fields, payload = record.rec_headers, record.raw_stream.read()
        digest = fields.get_header("WARC-Payload-Digest") or ""
        if record.rec_type != "revisit":
            digest = digest_of(payload)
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
    held: list[object] = [record.line for record in _captures(evidence.warcs())]
    return _differences({name: Copy(list(lines), held) for name, lines in evidence.indexes.items()})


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
