"""Hirsel, a web-archiving crawler. These names are its public Python API."""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = [
    "Capture",
    "Client",
    "Crawl",
    "Follow",
    "HirselError",
    "InputError",
    "Job",
    "Link",
    "Response",
    "SearchHit",
    "ServerError",
    "Spider",
    "TransientError",
    "crawl",
]

_HOMES = {
    "hirsel.library.capture": ("Capture",),
    "hirsel.library.client": ("Client", "Job"),
    "hirsel.library.crawls": ("Crawl", "crawl"),
    "hirsel.library.errors": ("ServerError",),
    "hirsel.shared.base.errors": ("HirselError", "InputError", "TransientError"),
    "hirsel.shared.curation.search.model": ("SearchHit",),
    "hirsel.agents.spider.api": ("Follow", "Link", "Response", "Spider"),
}

if TYPE_CHECKING:
    from hirsel.agents.spider.api import Follow, Link, Response, Spider
    from hirsel.library.capture import Capture
    from hirsel.library.client import Client, Job
    from hirsel.library.crawls import Crawl, crawl
    from hirsel.library.errors import ServerError
    from hirsel.shared.base.errors import HirselError, InputError, TransientError
    from hirsel.shared.curation.search.model import SearchHit
else:  # hidden from type checkers, which would then accept any misspelt name

    def __getattr__(name: str) -> object:
        """Lazily, since every command imports this module."""
        for home, names in _HOMES.items():
            if name in names:
                return getattr(import_module(home), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__]
