"""Posting lines to an outside tinycdxserver or OutbackCDX."""

import logging
import re
from base64 import b32encode
from collections.abc import Sequence
from urllib.parse import quote

import httpx
from more_itertools import chunked

from hirsel.shared.archive.cdx.store import METHOD, REVISIT, Line
from hirsel.shared.base.errors import InputError, TransientError
from hirsel.shared.web.urls import cdx_key, resolve

LINES_AT_ONCE = 2000
MAX_ANSWER = 16_384
TIMEOUT = httpx.Timeout(30, connect=3)

log = logging.getLogger(__name__)


class OutsideIndex:
    """Raises InputError when a line is refused, and TransientError for anything else that goes wrong."""

    def __init__(self, url: str) -> None:
        self._url = url.rstrip("/")
        self._client = httpx.Client(timeout=TIMEOUT, trust_env=False, headers={"Accept-Encoding": "identity"})

    def close(self) -> None:
        self._client.close()

    def add(self, lines: Sequence[Line]) -> None:
        # The server keeps one line for each key and second, the last that came. That must be the page itself.
        ordered = sorted(lines, key=lambda line: (not line.redirect, line.mime != REVISIT))
        wanted = [line for line in ordered if not self._would_hide_its_target(line)]
        for batch in chunked(wanted, LINES_AT_ONCE):
            self._post(batch)

    def remove(self, lines: Sequence[Line]) -> None:
        """Deletes lines. The server identifies one by key and second, so any other that shares those goes too."""
        for batch in chunked(lines, LINES_AT_ONCE):
            body = "".join(map(format_line, batch)).encode()
            status, answer = self._ask("POST", body=body, path="/delete")
            if status >= 500:
                raise TransientError(
                    f"The index at {self._url} answered {status} when asked to delete lines."
                )
            if not answer.startswith("Deleted"):  # tinycdxserver cannot, and that must not stop the rest
                log.warning("The index at %s keeps superseded captures: it answered %d.", self._url, status)

    def _would_hide_its_target(self, line: Line) -> bool:
        """Whether the line is a redirect that would overwrite the page it leads to, as from http to https."""
        if not line.redirect or not resolve(line.redirect) or cdx_key(line.redirect) != line.key:
            return False
        query = {"url": line.url, "from": line.timestamp, "to": line.timestamp, "limit": "1"}
        status, answer = self._ask("GET", query=query)
        return status == 200 and f" {line.timestamp} " in answer

    def _post(self, lines: Sequence[Line]) -> None:
        status, answer = self._ask("POST", body="".join(map(format_line, lines)).encode())
        if status == 200 and answer.startswith("Added"):
            return
        said = " ".join(answer[:300].split())
        if status == 413 or (status == 400 and "At line" in answer):
            raise InputError(f"The index at {self._url} refused the line: {said!r}.")
        raise TransientError(
            f"The index at {self._url} answered {status} {said!r}. Check it, and that HIRSEL_CDX_URL "
            "ends in the name of a collection that can be written to."
        )

    def _ask(
        self, method: str, query: dict[str, str] | None = None, body: bytes = b"", path: str = ""
    ) -> tuple[int, str]:
        try:
            with self._client.stream(method, self._url + path, params=query, content=body) as response:
                answer = b""
                for piece in response.iter_raw():
                    if len(answer := answer + piece) >= MAX_ANSWER:
                        break
        except httpx.InvalidURL:  # a query that is too long to send
            return 414, ""
        except httpx.HTTPError as error:
            raise TransientError(f"Cannot reach the index at {self._url} ({error}).") from error
        return response.status_code, answer.decode(errors="replace")


def format_line(line: Line) -> str:
    """A line of CDX11. The server computes the key itself, but takes the method and body from ours."""
    status = None if line.mime == REVISIT else line.status
    described = (line.timestamp, line.url, line.mime, status, _in_base32(line.digest), line.redirect)
    fields = (
        line.key if METHOD in line.key else None,
        *described,
        None,
        line.length,
        line.start,
        line.filename,
    )
    return " ".join("-" if field in (None, "") else one_word(str(field)) for field in fields) + "\n"


def one_word(text: str) -> str:
    """Escapes whatever could end a field or a line."""
    return re.sub(r"[\s\x00-\x1f\x7f-\x9f]", lambda found: quote(found[0]), text)


def _in_base32(digest: str | None) -> str | None:
    """The digest in base32. The server decodes every digest that way, and would garble one in hex."""
    value = (digest or "").rpartition(":")[2]
    if re.fullmatch(r"[0-9a-fA-F]{40}|[0-9a-fA-F]{64}", value):
        return b32encode(bytes.fromhex(value)).decode()
    return value.upper() if re.fullmatch(r"[A-Za-z2-7]+=*", value) else None
