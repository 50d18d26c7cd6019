"""Which hosts belong to one owner, by the Public Suffix List that ships with publicsuffixlist."""

from functools import cache, lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from publicsuffixlist import PublicSuffixList


@lru_cache(maxsize=8192)
def registered_domain(host: str) -> str:
    """`example.co.uk` for `www.example.co.uk`. An address, one label or a suffix is its own domain."""
    host = host.lower().removesuffix(".")
    if _is_address(host) or "." not in host:
        return host
    return _suffixes().privatesuffix(host) or host


def site_host(host: str) -> str:
    """The one name of a host and its www twin. www.gov.uk is a domain in itself, and keeps its own."""
    host = host.removesuffix(".")
    return host[4:] if host.startswith("www.") and registered_domain(host) != host else host


def is_public_suffix(host: str) -> bool:
    """Whether strangers can register names under it. A label that the list lacks (`localhost`) is not."""
    host = host.lower().removesuffix(".")
    return bool(host) and not _is_address(host) and _suffixes().publicsuffix(host, False) == host


def _is_address(host: str) -> bool:
    return ":" in host or host.rpartition(".")[2].isdigit()


@cache
def _suffixes() -> "PublicSuffixList":
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList()
