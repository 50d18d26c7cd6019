"""The client's calls for collections."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

if TYPE_CHECKING:
    from hirsel.library.client import Client

_ALL = "/api/curated-collections"

Value = str | Sequence[str] | None


class CollectionCalls:
    """`client.collections`. A collection is named by its id or title. Keywords are elements of Dublin Core."""

    def __init__(self, client: "Client") -> None:
        self._client = client

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return self._client.pages(_ALL)

    def get(self, name: str) -> dict[str, Any]:
        return dict(self._client.request("GET", _path(name)))

    def create(self, title: Value, **elements: Value) -> dict[str, Any]:
        return dict(self._client.request("POST", _ALL, {"description": {"title": title, **elements}}))

    def describe(self, name: str, /, **elements: Value) -> dict[str, Any]:
        """Replaces the elements that are given. None clears one."""
        return dict(self._client.request("PATCH", _path(name), {"description": elements}))

    def describe_seed(self, job: str, url: str, /, **elements: Value) -> None:
        path = f"/api/jobs/{quote(job, safe='')}/seed-description"
        self._client.request("PATCH", path, {"description": elements}, seed=url)

    def sites(self, name: str, *, waiting: bool = False) -> Iterator[dict[str, Any]]:
        return self._client.pages(f"{_path(name)}/sites", waiting=waiting)

    def add(self, name: str, job: str | None = None, *, seeds: Sequence[str] | None = None) -> str:
        """Adds a whole job, or seeds that have been crawled. Returns what was done, in words."""
        body = {"job": job, "seeds": [seeds] if isinstance(seeds, str) else seeds}
        return str(self._client.request("POST", f"{_path(name)}/members", body)["detail"])

    def remove(self, name: str, job: str | None = None, *, seed: str | None = None) -> None:
        self._client.request("DELETE", f"{_path(name)}/members", job=job, seed=seed)

    def publish(self, name: str) -> None:
        self._client.request("POST", f"{_path(name)}/publish")

    def unpublish(self, name: str) -> None:
        self._client.request("POST", f"{_path(name)}/unpublish")

    def delete(self, name: str) -> None:
        self._client.request("DELETE", _path(name))


def _path(name: str) -> str:
    return f"{_ALL}/{quote(name, safe='')}"
