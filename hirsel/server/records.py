"""/warcs/NAME: the bytes of WARCs that the database knows, wherever they are. A name is never a path."""

from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from tempfile import SpooledTemporaryFile
from typing import Annotated, Any, BinaryIO, cast

from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response

from hirsel.server.auth import Clearance, Context, Here, one_of
from hirsel.server.roles import needs
from hirsel.server.streams import PIECE, ClosingAnswer
from hirsel.shared.archive.warc_bytes import OnAnotherNode, Quarantined, Unreachable, open_warc
from hirsel.shared.archive.warcs import named
from hirsel.shared.base.errors import HirselError
from hirsel.shared.web.twin_requests import digests_of
from hirsel.shared.web.warc.masked_copies import masked_copy
from hirsel.shared.web.warc.member import DamagedRecord, Member
from hirsel.shared.web.warc.ranges import BadRange, ByteRange, OpenRange, read_range
from hirsel.shared.web.warc.request_keys import read_request, request_key

router = APIRouter(tags=["records"])


@router.head("/warcs/{name:path}", include_in_schema=False)
@router.get("/warcs/{name:path}")
@needs("viewer")
def read_warc(
    name: str, request: Request, context: Here, clearance: Annotated[Clearance, Depends(one_of(*Clearance))]
) -> Response:
    """A WARC, or one range of its bytes. A read-only key gets at most one record at a time."""
    with context.services.db.read() as tx:
        warc = None if "\x00" in name else named(tx, name)
        needs_mask = warc and tx.value("SELECT needs_mask FROM warcs WHERE id = :id", id=warc.id)
    if warc is None:
        raise HTTPException(404, "No WARC has that name.")
    header = request.headers.get("range")
    wanted = ByteRange(0, None) if header is None else read_range(header)
    if clearance is Clearance.READER:
        wanted = _within_an_open_record(context, warc, wanted if header else None)
    with ExitStack() as source:
        masked = _masked(source, context, warc, wanted, clearance) if needs_mask and header else None
        opened = masked or source.enter_context(
            _open(context, warc, wanted, for_node=clearance is Clearance.NODE)
        )
        status, headers = 200 if header is None else 206, _headers(opened, partial=header is not None)
        if request.method == "HEAD":
            return Response(None, status, headers)
        if opened.length <= PIECE:
            return Response(b"".join(_pieces(opened, name)), status, headers)
        return ClosingAnswer(_pieces(opened, name), source.pop_all(), status, headers)


@router.get("/cdx/request-digests", include_in_schema=False, dependencies=[Depends(one_of(*Clearance))])
@needs("viewer")
def read_request_digests(
    filename: str, offset: Annotated[int, Query(ge=0, lt=2**62)], context: Here
) -> list[str]:
    """Lets replay tell apart long POSTs that share a key, without letting it read requests.

    Empty unless the record is followed by its request, as in Hirsel's own WARCs.
    """
    with context.services.db.read() as tx:
        warc = named(tx, filename)
    hit = warc and context.index().record_at(warc.name, offset)
    if not (warc and hit and hit.start == offset and hit.length):
        return []
    after = offset + hit.length
    with (
        suppress(BadRange, DamagedRecord),
        _open(context, warc, ByteRange(after, None), for_node=False) as rest,
    ):
        member = Member(rest.stream, rest.length, f"{warc.name} at offset {after}")
        if (member.fields.get("warc-type"), member.fields.get("warc-target-uri")) == ("request", hit.url):
            asked = read_request(member.block, whole=True)
            return digests_of(request_key(hit.url, asked.method, asked.query))
    return []


def _within_an_open_record(context: Context, warc: Any, wanted: ByteRange | None) -> ByteRange:
    """Limits a range to one record that is not withheld. OpenWayback sends ranges with no end."""
    if wanted and wanted.first is not None and (hit := context.index().record_at(warc.name, wanted.first)):
        last = hit.start + (hit.length or _measure(context, warc, hit.start)) - 1
        if wanted.first <= last:
            return ByteRange(wanted.first, last if wanted.last is None else min(wanted.last, last))
    raise HTTPException(403, "A read-only key can read only ranges that the index lists.")


def _masked(
    source: ExitStack, context: Context, warc: Any, wanted: ByteRange, clearance: Clearance
) -> OpenRange | None:
    """A copy of the record with login cookies masked, if it has any. It is never shorter than the stored one.

    Other nodes always get the stored bytes. So does the owner, except with a Wayback's kind of request.
    """
    if clearance is Clearance.NODE or wanted.first is None:
        return None
    if not (hit := context.index().record_at(warc.name, wanted.first)):
        return None
    length = hit.length or _measure(context, warc, hit.start)
    record = ByteRange(hit.start, hit.start + length - 1)
    if clearance is Clearance.OWNER and wanted != record:
        return None
    with _open(context, warc, record, for_node=False) as stored:
        member = Member(stored.stream, length, f"{warc.name} at offset {hit.start}")
        copy = masked_copy(member, context.services.settings.dir / "spool", pad_to=length)
    if copy is None:
        return None
    file = source.enter_context(SpooledTemporaryFile(PIECE))  # noqa: SIM115
    with closing(copy):
        for piece in copy:
            file.write(piece)
    skipped = file.seek(wanted.first - hit.start)
    end = copy.size if wanted.last in (None, record.last) else (wanted.last or 0) - hit.start + 1
    return OpenRange(cast(BinaryIO, file), wanted.first, end - skipped, stored.total)


def _measure(context: Context, warc: Any, start: int) -> int:
    """Finds a record's length by reading it, since Heritrix's messages do not give it."""
    with _open(context, warc, ByteRange(start, None), for_node=False) as opened:
        member = Member(opened.stream, opened.length, f"{warc.name} at offset {start}")
        deque(member.block, maxlen=0)
        return member.length


@contextmanager
def _open(context: Context, warc: Any, wanted: ByteRange, *, for_node: bool) -> Iterator[OpenRange]:
    try:
        with open_warc(
            context.services,
            warc,
            wanted,
            committed=None if warc.state == "sealed" else warc.size,
            ask_others=not for_node,  # or two nodes with mixed-up URLs would ask each other without end
            viral_too=for_node,  # to find an infected page's links
        ) as opened:
            yield opened
    except Quarantined as error:
        raise HTTPException(403, str(error)) from error
    except OnAnotherNode as error:
        raise HTTPException(421, str(error)) from error
    except Unreachable as error:
        if error.gone:
            raise HTTPException(410, f"{error} Restore it from a copy.") from error
        raise HTTPException(503, str(error)) from error


def _headers(opened: OpenRange, *, partial: bool) -> dict[str, str]:
    headers = {
        "Content-Type": "application/octet-stream",
        "Content-Length": str(opened.length),
        "Accept-Ranges": "bytes",
    }
    if partial:
        last = opened.first + opened.length - 1
        headers["Content-Range"] = f"bytes {opened.first}-{last}/{opened.total or '*'}"
    return headers


def _pieces(opened: OpenRange, name: str) -> Iterator[bytes]:
    left = opened.length
    while left:
        piece = opened.stream.read(min(left, PIECE))
        if not piece:
            raise HirselError(f"{name} became shorter while it was read.")
        left -= len(piece)
        yield piece
