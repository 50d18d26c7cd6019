"""Asks a server what has changed between two launches."""

import time
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hirsel.library.client import Client

_LISTS = ("new", "gone", "changed", "unchecked")
_ASK_EVERY = 0.5  # seconds


def changes_at(client: "Client", path: str, url: str | None, **launches: int | None) -> dict[str, Any]:
    while (summary := client.request("GET", path, **launches))["counts"] is None:
        time.sleep(_ASK_EVERY)
    # By number, since another launch may start meanwhile.
    which = {name: summary[name] for name in ("launch", "against") if summary[name]}
    if url:
        return dict(client.request("GET", f"{path}/page", url=url, **which))
    head = {name: value for name, value in summary.items() if not name.startswith("pages_")}
    return head | {fate: list(client.pages(f"{path}/pages", fate=fate, **which)) for fate in _LISTS}
