"""Which hosts belong to one owner, by the Public Suffix List that ships with publicsuffixlist."""

from functools import cache, lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from publicsuffixlist import PublicSuffixList


@lru_cache(maxsize=8192)
def registered_domain(host: str) -> str:
    """`example.co.uk` for `www.example.co.uk`. An IP address, single label or public suffix is its own domain."""
    host = host.lower().removesuffix(".")
    if is_ip_address(host) or "." not in host:
        return host
    return _suffixes().privatesuffix(host) or host


def site_host(host: str) -> str:
    """The host without "www.", unless that is part of its registered domain, as in www.gov.uk."""
    host = host.removesuffix(".")
    return host[4:] if host.startswith("www.") and registered_domain(host) != host else host


def www_twin(host: str) -> str | None:
    """The site's other name, with or without "www.". None where that could be someone else's, as for www.github.io."""
    bare = host.removeprefix("www.")
    if is_ip_address(bare) or is_public_suffix(bare):
        return None
    return f"www.{host}" if bare == host else bare


def is_public_suffix(host: str) -> bool:
    """Whether anyone can register names under it. False for labels that the list lacks, such as `localhost`."""
    host = host.lower().removesuffix(".")
    return bool(host) and not is_ip_address(host) and _suffixes().publicsuffix(host, False) == host


def is_ip_address(host: str) -> bool:
    return ":" in host or host.rpartition(".")[2].isdigit()


@cache
def _suffixes() -> "PublicSuffixList":
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList()
