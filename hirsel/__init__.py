"""Hirsel, a web-archiving crawler. These names, for writing spiders, are its public Python API."""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = ["Follow", "Link", "Response", "Spider"]

if TYPE_CHECKING:
    from shared.spiders.api import Follow, Link, Response, Spider
else:  # hidden from type checkers, which would then accept any misspelt name

    def __getattr__(name: str) -> object:
        """Lazily, since every command imports this module."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module("shared.spiders.api"), name)

    def __dir__() -> list[str]:
        return [*__all__]
