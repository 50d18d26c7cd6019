"""Asking an outside Wayback what it holds."""

import re
import ssl
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import urlencode

from hirsel.shared.base.errors import TransientError
from hirsel.shared.web.links.headers import Headers

if TYPE_CHECKING:
    import httpx

CONNECT_SECONDS = 3
SILENT_SECONDS = 15
WHOLE_SECONDS = 120
MAX_LISTING = 32 * 2**20
MAX_REDIRECTS = 5

_CAPTURE_DATE = re.compile(rb"<capturedate>\s*(\d{14})\d*\s*</capturedate>")


class WaybackReply(NamedTuple):
    headers: Headers
    body: bytes  # still content-coded


class Wayback:
    """A client for one Wayback. Any method may raise TransientError."""

    def __init__(self, url: str) -> None:
        import httpx

        self._url = url.rstrip("/")
        self._client = httpx.Client(
            timeout=httpx.Timeout(SILENT_SECONDS, connect=CONNECT_SECONDS),
            headers={"Accept-Encoding": "identity"},
            verify=ssl.create_default_context(),
            trust_env=False,
        )

    def close(self) -> None:
        self._client.close()

    def capture_times(self, url: str, earliest: str) -> list[str]:
        """A URL's 14-digit capture times since `earliest`, which keeps recent ones on the first page of results."""
        query = urlencode({"type": "urlquery", "url": url, "startdate": earliest})
        with self._get(f"{self._url}/xmlquery.jsp?{query}") as response:
            listing = _read(response, MAX_LISTING)
        # "No match" is an <error> inside <wayback>. Any other page is a failure, not proof that nothing is there.
        if response.status_code not in (200, 404) or b"<wayback" not in listing[:1000]:
            raise TransientError(
                f"{self._url}/xmlquery.jsp answered {response.status_code}, and not with a Wayback's XML. "
                "Check HIRSEL_WAYBACK_URL."
            )
        return [when for when in map(bytes.decode, _CAPTURE_DATE.findall(listing)) if when >= earliest]

    def replay(self, url: str, timestamp: str, limit: int) -> WaybackReply | None:
        """The unrewritten capture nearest to the time, cut at the limit."""
        address = f"{self._url}/{timestamp}id_/{url}"
        for _ in range(MAX_REDIRECTS):
            with self._get(address) as response:
                if response.status_code == 200:
                    return WaybackReply(response.headers.multi_items(), _read(response, limit))
            address = str(response.next_request.url) if response.next_request else ""
            # An archived redirect may point anywhere on the live web, so follow it only within this Wayback.
            if not address.startswith(f"{self._url}/"):
                break
        return None

    @contextmanager
    def _get(self, url: str) -> Iterator["httpx.Response"]:
        import httpx

        try:
            with self._client.stream("GET", url) as response:
                yield response
        except httpx.HTTPError as error:
            raise TransientError(f"Cannot reach the Wayback at {self._url} ({error}).") from error


def timestamp_at(seconds: float) -> str:
    return time.strftime("%Y%m%d%H%M%S", time.gmtime(max(seconds, 0)))


def _read(response: "httpx.Response", limit: int) -> bytes:
    import httpx

    body, deadline = bytearray(), time.monotonic() + WHOLE_SECONDS
    for piece in response.iter_raw():
        body += piece
        if len(body) >= limit:
            break
        if time.monotonic() > deadline:
            raise httpx.ReadTimeout(f"its answer took over {WHOLE_SECONDS} s")
    return bytes(body[:limit])
