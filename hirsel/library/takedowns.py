"""The client's calls for takedowns."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hirsel.library.client import Client


class TakedownCalls:
    """`client.takedowns`."""

    def __init__(self, client: "Client") -> None:
        self._client = client

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return self._client.pages("/api/takedowns")

    def copies(self, url: str, *, text: list[str] | None = None) -> dict[str, Any]:
        """The other captures that hold a page's text or pictures. It withholds nothing."""
        return dict(self._client.request("GET", "/api/copies", url=url, text=text))

    def create(self, url: str, **options: Any) -> dict[str, Any]:
        """Withholds a page and its copies. The options are `reason`, `text`, `spare`, `also` and `with_titles`."""
        return dict(self._client.request("POST", "/api/takedowns", {"url": url, **options})["takedown"])

    def undo(self, number: int) -> None:
        self._client.request("DELETE", f"/api/takedowns/{number:d}")
