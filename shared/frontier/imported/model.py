"""A capture that has been read from a file, and is ready to be given rows."""

from msgspec import Struct

from hirsel.shared.archive.cdx.store import Line
from hirsel.shared.frontier.captures import Archived


class RevisitReference(Struct, kw_only=True):
    """What a revisit says of its original. Tools give different parts of it, and the others are empty."""

    url: str
    record_id: str = ""
    date: str = ""  # to the second
    digest: str = ""  # as it was written
    sha1: str = ""  # the same, as Hirsel spells it, if it is a SHA-1
    etag: str = ""
    is_not_modified: bool = False
    needs_original: bool = True  # not so if it has headers, and its payload is empty


class ImportedCapture(Struct, kw_only=True):
    url: str
    status: int  # 0 for a revisit that has no headers, until it has an original
    line: Line
    record: Archived
    notes: str
    kind: str = "other"
    title: str | None = None
    reference: RevisitReference | None = None
    request_start: int | None = None
    request_length: int | None = None
    seed_id: int = 0
    path: str = ""
    via: str | None = None
