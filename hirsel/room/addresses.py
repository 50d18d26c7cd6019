"""The room's own addresses. Citations hold them, so they must last."""

import re
from typing import NamedTuple
from urllib.parse import quote, urlencode

from hirsel.replay.process import COLLECTION
from hirsel.shared.archive.cdx.query import Hit
from hirsel.shared.web.urls import resolve

ARCHIVE = f"/{COLLECTION}/"
FRAMED = "mp_"  # pywb's modifier for a page under a banner
UNCHANGED = "id_"  # and for the bytes as they were captured
WITHOUT_SCRIPTS = "ns_"  # ours: framed, for a browser that runs no scripts

_PLACE = re.compile(r"(?:(\d{0,14}|\*)([a-z]{2,4}_)?/)?(.*)", re.DOTALL)
_SCHEME = re.compile(r"(https?):/+", re.IGNORECASE)
_IN_A_URL = "!#$%&'()*+,/:;=?@[]^`{|}~\\"


class ArchiveAddress(NamedTuple):
    """What follows /archive/, as in 20260131120000mp_/https://example.org/"""

    timestamp: str  # its first digits, none, or * for all
    modifier: str
    url: str  # as it was written

    @classmethod
    def read(cls, target: str) -> "ArchiveAddress":
        found = _PLACE.fullmatch(target.removeprefix(ARCHIVE))
        assert found
        return cls(*found.groups(""))

    def path(self, modifier: str) -> str:
        between = self.timestamp + modifier
        return f"{ARCHIVE}{between and f'{between}/'}{quote(self.url, safe=_IN_A_URL)}"


def web_address(written: str) -> str | None:
    """The URL that a reader means. It may lack its scheme, and a proxy may have merged its slashes."""
    written = written.strip()
    scheme = _SCHEME.match(written)
    return resolve(f"{scheme[1]}://{written[scheme.end() :]}" if scheme else f"http://{written.lstrip('/')}")


def capture_path(line: Hit, modifier: str = "") -> str:
    return ArchiveAddress(line.timestamp, "", line.url).path(modifier)


def collection_path(collection_id: str, below: str = "", **query: str | None) -> str:
    return path_with(f"/collections/{quote(collection_id, safe='')}{below}", **query)


def path_with(path: str, **query: str | int | None) -> str:
    given = urlencode({name: value for name, value in query.items() if value})
    return f"{path}?{given}" if given else path
