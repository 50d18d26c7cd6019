"""Runs in pywb's Python: has pywb take its index and its records from Hirsel's server."""

from collections.abc import Iterator
from itertools import islice
from typing import Any
from urllib.parse import urlencode

import urllib3
from pywb.utils.io import StreamClosingReader, call_release_conn
from pywb.utils.loaders import BlockLoader
from pywb.warcserver.index import cdxops
from pywb.warcserver.index.cdxobject import CDXObject
from pywb.warcserver.index.indexsource import BaseIndexSource
from pywb.warcserver.warcserver import register_source
from warcio.timeutils import sec_to_timestamp, timestamp_to_sec

from hirsel.replay.pywb_queries import CLOSEST_CAPTURES, QueryMatcher, by_distance, keep_pages_apart

_TIMEOUT = 60
_KEPT_CONNECTIONS = 64
_PIECE = 64 * 1024


class ArchiveClient:
    """`index` is a path on the server."""

    def __init__(self, server: str, index: str, key: str) -> None:
        self._server, self._index = server, index
        self._pool = urllib3.PoolManager(maxsize=_KEPT_CONNECTIONS, timeout=_TIMEOUT, retries=False)
        self._key = {"Authorization": f"Bearer {key}"}  # in a URL, error pages would show it

    def get(self, url: str, headers: dict[str, str] | None = None, *, may_be_invalid: bool = False) -> Any:
        """The answer, with its body still to be read. None if the server refuses what `may_be_invalid`."""
        answer = self._pool.urlopen("GET", url, headers=self._key | (headers or {}), preload_content=False)
        if answer.status < 300:
            return answer
        answer.drain_conn()
        if may_be_invalid and answer.status == 400:
            return None
        raise OSError(f"The archive answered {answer.status} {answer.reason}.")

    def load(self, url: str, offset: int, length: int) -> Any:
        """Reads a record, as pywb's loaders do."""
        return StreamClosingReader(self.get(url, {"Range": BlockLoader._make_range_header(offset, length)}))

    def captures(self, query: dict[str, Any]) -> Iterator[Any]:
        # What a reader has typed may be no URL.
        answer = self.get(f"{self._server}{self._index}?{urlencode(query)}", may_be_invalid=True)
        return iter(()) if answer is None else _captures_in(answer)

    def nearest_captures(self, query: dict[str, Any]) -> Iterator[Any]:
        """The first nearly always serves, so a URL's other captures are looked up only if pywb reads on."""
        if first := list(self.captures(query | {"limit": 1})):
            line = str(first[0])  # pywb goes on to add fields
            yield first[0]
            others = list(self.captures(query | {"limit": CLOSEST_CAPTURES}))
            yield from (each for each in others if str(each) != line)

    def request_digests(self, warc: str, offset: str) -> list[str]:
        place = urlencode({"filename": warc, "offset": offset})
        return list(self.get(f"{self._server}/cdx/request-digests?{place}").json())


def _captures_in(answer: Any) -> Iterator[Any]:
    with call_release_conn(answer):
        rest = b""
        for piece in answer.stream(_PIECE):
            *lines, rest = (rest + piece).split(b"\n")
            yield from map(CDXObject, lines)


def _limit_of(params: dict[str, Any]) -> dict[str, Any]:
    """For a URL that is missing, pywb tries the first few that begin like it, of what may be a whole site."""
    takes_any = params.get("mode") == "resource" and params.get("filter") in (set(), {"urlkey:"})
    return {"limit": params["limit"]} if takes_any and "limit" in params else {}


def read_from(archive: ArchiveClient) -> None:
    matcher = QueryMatcher(archive.captures, archive.request_digests)

    class LiveIndex(BaseIndexSource):  # type: ignore[misc]
        """pywb's own remote index cannot find a POST, and treats a failure as no results."""

        @classmethod
        def init_from_string(cls, value: str) -> "LiveIndex":
            return cls()

        def load_index(self, params: dict[str, Any]) -> Iterator[Any]:
            match_type, closest = params.get("matchType") or "exact", params.get("closest")
            query = {"url": params.get("alt_url") or params["url"], "matchType": match_type}
            if not closest:
                return archive.captures(query | _limit_of(params))
            if match_type != "exact":
                return iter(by_distance(archive.captures(query), closest))
            query["closest"] = sec_to_timestamp(timestamp_to_sec(closest))
            return matcher.captures_for(params, archive.nearest_captures(query))

        def __str__(self) -> str:
            return "hirsel"

    register_source(LiveIndex)
    BlockLoader.loaders["http"] = lambda **_: archive
    # The index gives them nearest first. To sort them again, pywb would read them all.
    cdxops.cdx_sort_closest = lambda _, captures, limit: islice(captures, limit)
    keep_pages_apart(matcher)
