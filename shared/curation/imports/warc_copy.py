"""Reads one WARC, and copies its sound records into a WARC for the launch, less the captures that the job has."""

import os
import re
import secrets
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import BinaryIO, NamedTuple

from msgspec import structs

from hirsel.shared.archive.cdx.file_lines import (
    FileRecord,
    RecordReader,
    are_a_pair,
    line_for,
    why_not_indexed,
)
from hirsel.shared.base.stored_text import storable
from hirsel.shared.curation.imports import duplicates
from hirsel.shared.curation.imports.entries import (
    MAX_PAGE_READ,
    ImportEntry,
    changes_for,
    entry_for,
    is_wanted,
)
from hirsel.shared.curation.imports.journal import Journal, identity_of
from hirsel.shared.curation.imports.limits import TooMuchContent, UnpackLimit
from hirsel.shared.curation.imports.model import ImportedFile, ImportFault, KeptWarc
from hirsel.shared.frontier.login_sites import WARCINFO_FIELD
from hirsel.shared.runtime.db.database import Database
from hirsel.shared.web.warc.inflation import is_corrupt
from hirsel.shared.web.warc.repacked import Changes, as_member, is_copied_as_it_is
from hirsel.shared.web.warc.scanner import Framed, WarcFault, frame_records

_BATCH, _BATCH_BYTES = 500, 8 * 2**20
_LARGEST_GROUP = 8
_MOST_SOFTWARE = 10
_SUFFIX = re.compile(r"(\.(w?arc|gz|open|wacz|zip))+$", re.IGNORECASE)

Records = list[Framed[FileRecord]]


class Misframed(Exception):
    """The gzip members are not one to a record, so the file must be uncompressed first."""


@dataclass
class SourceReading:
    """What the reading of one of the user's files needs, and what it has found."""

    db: Database
    job_id: str
    journal: Journal
    limit: UnpackLimit
    report: ImportedFile
    on_batch: Callable[[int, float], None]  # given the captures read, and the share of a WARC that is done


class WarcPart(NamedTuple):
    """A WARC to read: the user's file itself, or something unpacked from it."""

    file: BinaryIO
    member: str | None = None
    is_uncompressed: bool = (
        False  # it was gzipped, or an ARC, so its offsets are not those of the user's file
    )
    needs_digests: bool = False  # it came out of corrupt gzip, so only a digest shows that a record is sound

    @property
    def size(self) -> int:
        return os.fstat(self.file.fileno()).st_size


class _RecordGroup(NamedTuple):
    """Records that are kept or left out together, such as a response, its request and its metadata."""

    records: Sequence[tuple[Framed[None], Changes]]
    entry: ImportEntry | None = None
    reply: int = 0  # the place of the capture's own record
    lone_request: int | None = None  # that of its request, if an export would not find it


class WarcCopy:
    """Nothing is noted in the report or the journal unless `run` ends well."""

    def __init__(self, reading: SourceReading, part: WarcPart) -> None:
        stem = _SUFFIX.sub("", PurePosixPath(part.member or reading.report.name).name)
        plain = re.sub(r"[^A-Za-z0-9_.-]+", "-", stem).strip(".-")[:120] or "import"
        self._name = f"{plain}-{secrets.token_hex(5)}.warc.gz"  # the index knows a file by its name alone
        self._reading, self._part = reading, part
        report = reading.report
        self._report = structs.replace(
            report, faults=[*report.faults], software=[*report.software], warcs=[*report.warcs]
        )
        self._reader = RecordReader(glance=MAX_PAGE_READ)
        self._records = self._written = self._copied_as_it_was = 0

    def run(self, *, as_gzip: bool, may_uncompress: bool = False) -> bool:
        """Returns false if it finds no record at all. With `may_uncompress`, it may raise Misframed."""
        reading, path = self._reading, self._reading.journal.copy_of(self._name)
        has_news = False
        try:
            with reading.journal.step(), path.open("xb") as output:
                for batch in self._batches(as_gzip, may_uncompress):
                    self._write(batch, output)
                if has_news := self._report.captures > reading.report.captures:
                    output.flush()
                    os.fsync(output.fileno())
                    is_same = self._copied_as_it_was == self._written == self._part.size
                    is_same &= not self._part.is_uncompressed
                    self._report.warcs.append(KeptWarc(self._name, self._written, is_same))
        finally:
            if not has_news:
                path.unlink(missing_ok=True)
        if self._records:
            self._report.is_archive = True
            reading.report = self._report
        return bool(self._records)

    def _batches(self, as_gzip: bool, may_uncompress: bool) -> Iterator[list[_RecordGroup]]:
        batch: list[_RecordGroup] = []
        size = 0
        for records in self._related_records(as_gzip, may_uncompress):
            if group := self._group(records):
                batch.append(group)
                size += sum(len(each.header) for each in records)
            if len(batch) == _BATCH or size > _BATCH_BYTES:
                yield batch
                batch, size = [], 0
        yield batch

    def _related_records(self, as_gzip: bool, may_uncompress: bool) -> Iterator[Records]:
        file, size = self._part.file, self._part.size
        held: Records = []
        for found in frame_records(file, size, self._reader.read, compressed=as_gzip):
            if isinstance(found, WarcFault):
                if may_uncompress and found.is_misframed and not is_corrupt(file, found.offset, size):
                    raise Misframed
                yield held
                held = []
                self._fault(found.offset, found.cause)
                continue
            self._note(found.content)
            if not _belongs_with(found.content, [each.content for each in held]):
                yield held
                held = []
            held.append(found)
            try:
                self._reading.limit.read(found.block_size)
            except TooMuchContent as error:
                self._fault(found.offset + found.length, str(error))
                break
        yield held

    def _note(self, record: FileRecord) -> None:
        self._records += 1
        report = self._report
        report.first_record = report.first_record or storable(record.id, 200)
        if record.kind == "warcinfo":
            text = b"".join(record.start).decode(errors="replace")
            for sites in re.findall(rf"(?m)^{WARCINFO_FIELD}: (.*)$", text):
                self._reading.journal.add_login_sites(filter(None, (storable(s, 255) for s in sites.split())))
            named = re.search(r"(?im)^software:[ \t]*(\S.*)$", text)
            if named and (software := storable(named[1].strip(), 200)) and software not in report.software:
                report.software = [*report.software, software][:_MOST_SOFTWARE]

    def _group(self, records: Records) -> _RecordGroup | None:
        sound = [each for each in records if self._is_sound(each)]
        contents = [each.content for each in sound]
        request = next((each for each in contents if each.request), None)
        kept = [(_without_content(each), changes_for(each.content)) for each in sound]
        reply = next((n for n, each in enumerate(contents) if is_wanted(each)), None)
        if reply is None:
            return _RecordGroup(kept) if kept else None
        record, asked = contents[reply], request.request if request else None
        if not asked and any(
            each.content.request and each.content.request.method != "GET" for each in records
        ):
            return None  # without its request, it would pass for the answer to a GET
        line = line_for(self._name, sound[reply], asked)
        if record.wrong_digest:
            line = structs.replace(line, digest=record.sha1)
        others = [each for each in contents if each is not record]
        entry, links, signs = entry_for(record, line, others, is_ours=self._reader.is_ours)
        if entry.address and links:
            self._reading.journal.add_links(entry.address, links)
        self._reading.journal.add_signs(signs)
        place = contents.index(request) if request else None
        follows = request and place == reply + 1 and request.concurrent_to == entry.capture.record.record_id
        return _RecordGroup(kept, entry, reply, None if follows else place)

    def _is_sound(self, found: Framed[FileRecord]) -> bool:
        record = found.content
        if record.wrong_digest and record.block_is_right:
            cause = "the record has a wrong payload digest, but was kept, as its block digest is right"
            self._fault(found.offset, cause, record.url, is_loss=False)
        if objection := _objection_to(found, needs_digests=self._part.needs_digests):
            self._fault(found.offset, objection, record.url)
        return objection is None

    def _fault(self, offset: int, cause: str, url: str = "", *, is_loss: bool = True) -> None:
        part = self._part
        fault = ImportFault(cause, part.member, offset, part.is_uncompressed, storable(url, 500), is_loss)
        self._report.add_fault(fault)

    def _write(self, batch: list[_RecordGroup], output: BinaryIO) -> None:
        reading = self._reading
        identities = {n: identity_of(group.entry) for n, group in enumerate(batch) if group.entry}
        with reading.db.read() as tx:
            held = duplicates.held_by_job(
                tx, reading.job_id, [*identities.values()], is_ours=self._reader.is_ours
            )
        for number, group in enumerate(batch):
            if (entry := group.entry) is None:
                self._copy(group, output)
                continue
            identity = identities[number]
            repeats = duplicates.same_among(identity, entry.concurrent_to, reading.journal.alike(identity))
            had = duplicates.same_among(
                identity, entry.concurrent_to, held[identity.url_key, identity.second]
            )
            if repeats or had:
                self._report.duplicates += 1
                if not repeats:
                    reading.journal.add_holders(had)
                    reading.journal.add_entry(entry, identity, is_new=False)
                continue
            places, capture = self._copy(group, output), entry.capture
            capture.record.start, capture.record.length = start, length = places[group.reply]
            capture.line = structs.replace(capture.line, start=start, length=length)
            if group.lone_request is not None:
                capture.request_start, capture.request_length = places[group.lone_request]
            reading.journal.add_entry(entry, identity, is_new=True)
            self._report.captures += 1
        if batch:
            reading.on_batch(len(identities), batch[-1].records[-1][0].offset / self._part.size)

    def _copy(self, group: _RecordGroup, output: BinaryIO) -> list[tuple[int, int]]:
        """Returns the offset and length of each record in the copy."""
        places = []
        for record, changes in group.records:
            self._reading.limit.write(record.length)
            length = sum(map(output.write, as_member(self._part.file, record, changes)))
            places.append((self._written, length))
            self._written += length
            self._copied_as_it_was += length * is_copied_as_it_is(record, changes)
        return places


def _without_content(found: Framed[FileRecord]) -> Framed[None]:
    """A batch must not keep its pages' bodies in memory."""
    return Framed(
        found.offset, found.length, None, found.header, found.block_size, found.ending, found.is_gzip
    )


def _belongs_with(record: FileRecord, held: list[FileRecord]) -> bool:
    if len(held) == 1 and are_a_pair(held[0], record):
        return True
    describes = record.kind == "metadata" and not is_wanted(record) and len(held) < _LARGEST_GROUP
    return describes and any(each.id and each.id == record.concurrent_to for each in held)


def _objection_to(found: Framed[FileRecord], *, needs_digests: bool) -> str | None:
    """Why the record must be left out, if it must."""
    record = found.content
    if record.kind == "infected":
        return "the record is from a WARC of infected captures"
    if record.wrong_digest and not record.block_is_right:
        return f"the record has a wrong {record.wrong_digest}"
    if "warc-segment-number" in record.fields:
        return "the record is split into segments, which cannot be imported"
    if is_wanted(record) and record.sha1 is None:
        return "the record does not hold a reply that a browser could read"
    if needs_digests and not record.fields.keys() & {"warc-block-digest", "warc-payload-digest"}:
        return "the record has no digest to show that it escaped the damage"
    return why_not_indexed(record)
