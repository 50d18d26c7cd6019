"""Heritrix's crawl-log messages, as lines of the index."""

import re
from datetime import datetime

from hirsel.shared.archive.cdx.store import Line
from hirsel.shared.base.errors import InputError
from hirsel.shared.runtime.messages import LogEntry
from hirsel.shared.web.urls import cdx_key, resolve

MAX_FIELD = 16_384
REVISIT_NOTES = frozenset({"duplicate:digest", "duplicate:server-not-modified"})


def line_for(entry: LogEntry) -> Line | None:
    """The index line, or None if there is nothing to replay: a failure, a DNS look-up or an unwritten reply."""
    is_web = entry.url[:8].lower().startswith(("http://", "https://"))
    if not is_web or entry.status_code <= 0 or not entry.warc_filename:
        return None
    if not resolve(entry.url):
        raise InputError(f"{entry.url[:200]!r} is not a URL that can be indexed.")
    if entry.status_code > 999:
        raise _unusable("Its status_code is not an HTTP status.")
    if entry.warc_offset is None or not 0 <= entry.warc_offset < 2**63:
        raise _unusable("It names a WARC, but its warc_offset is not a place in one.")
    url = _checked("url", entry.url)
    is_revisit = not REVISIT_NOTES.isdisjoint((entry.annotations or "").split(","))
    mime = _checked("mimetype", (entry.mimetype or "").partition(";")[0].strip())
    return Line(
        key=cdx_key(url),
        timestamp=_capture_time(entry.start_time_plus_duration or ""),
        url=url,
        mime="warc/revisit" if is_revisit else mime or None,
        status=entry.status_code,
        digest=_checked("content_digest", entry.content_digest or "") or None,
        redirect=_checked("redirecturl", entry.redirecturl or "") or None,
        length=None,
        start=entry.warc_offset,
        filename=_checked("warc_filename", entry.warc_filename).removesuffix(".open"),
    )


def _capture_time(start: str) -> str:
    """When the fetch was made. The message's `timestamp` is only when the line was logged."""
    try:
        if re.match(r"[0-9]{14}", start) and datetime.strptime(start[:14], "%Y%m%d%H%M%S"):
            return start[:14]
    except ValueError:
        pass
    raise _unusable("Its start_time_plus_duration does not begin with the 14 digits of a capture time.")


def _unusable(details: str) -> InputError:
    return InputError(f"Another crawler's record of a capture is incomplete or wrong.\n{details}")


def _checked(name: str, text: str) -> str:
    if len(text) > MAX_FIELD:
        raise _unusable(f"Its {name} has more than {MAX_FIELD:,} characters.")
    return re.sub(r"[\x00-\x20\x7f]", lambda found: f"%{ord(found[0]):02X}", text)
