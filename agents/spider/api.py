"""What a spider's author sees. It is exported by `hirsel`, so nothing here may be removed or renamed."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Link:
    """A link on a page: its absolute URL, and the text of its anchor if it has one."""

    url: str
    text: str = ""


@dataclass(frozen=True)
class Follow:
    """Asks for a URL to be crawled, if it is in scope. A relative one is resolved against the page's URL."""

    url: str


@dataclass(frozen=True, kw_only=True)
class Response:
    """A captured page. Header names are in lower case, and repeated headers are joined by commas."""

    url: str
    status: int = 200
    headers: Mapping[str, str] = field(default_factory=dict)
    body: bytes = field(default=b"", repr=False)
    text: str = field(default="", repr=False)
    links: Sequence[Link] = field(default=(), repr=False)
    attrs: Mapping[str, Any] = field(default_factory=dict)
    truncated: bool = False


class Spider(ABC):
    """Register a subclass in the entry-point group `hirsel.spiders`. It is made with no arguments."""

    @abstractmethod
    def parse(self, response: Response) -> Iterable[dict[str, Any] | Follow] | None:
        """Yields the page's items and the URLs to follow. A page may be parsed more than once."""
