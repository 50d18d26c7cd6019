"""The automatic rule: what a seed covers before any `accepts` are added."""

from collections.abc import Sequence
from urllib.parse import urlsplit

from shared.rules.conditions import is_under
from shared.urls import canonical, registered_domain


class Territory:
    """The prefixes, hosts and domains that a seed and the places it redirected to stand for."""

    def __init__(self, covers: str, seed_url: str, landings: Sequence[str]) -> None:
        self._prefixes: dict[str, str] = {}  # SSURT to URL
        self._hosts: list[str] = []
        self._domains: list[str] = []
        if covers not in ("page", "plus1"):
            self._add(covers, seed_url)
            for landing in landings:
                self._add_landing(covers, seed_url, landing)

    def holds(self, url: str) -> bool:
        form = canonical(url)
        if form.ssurt.startswith(tuple(self._prefixes)) or form.host in self._hosts:
            return True
        return any(is_under(form.host, domain) for domain in self._domains)

    def describe(self) -> str:
        places = [f"everything on {domain} and its subdomains" for domain in self._domains]
        if self._hosts:
            places.append(f"everything on {' and '.join(self._hosts)}")
        if self._prefixes:
            places.append(f"every URL that starts with {' or '.join(self._prefixes.values())}")
        return ", and ".join(places)

    def _add_landing(self, covers: str, seed_url: str, landing: str) -> None:
        seed, there = urlsplit(seed_url), urlsplit(landing)
        if there.path in ("", "/"):
            self._add(covers, landing)  # the whole site has moved
        elif covers == "prefix" or not self.holds(landing):
            # The prefix alone: a seed that moves to a page of a platform must not open the platform.
            self._add("prefix", landing)
        if covers == "prefix" and seed.hostname == there.hostname and seed.scheme != there.scheme:
            self._add("prefix", f"{there.scheme}://{there.netloc}{seed.path}")

    def _add(self, covers: str, url: str) -> None:
        form = canonical(url.partition("#")[0].partition("?")[0])
        if covers == "prefix":
            self._prefixes[form.ssurt] = form.url
        elif covers == "host":
            self._hosts += [host for host in _with_and_without_www(form.host) if host not in self._hosts]
        elif (domain := _parent_of_www(form.host)) not in self._domains:
            self._domains.append(domain)


def _with_and_without_www(host: str) -> tuple[str, ...]:
    bare = host.removeprefix("www.")
    is_address = host.startswith("[") or host.rpartition(".")[2].isdigit()
    return (host,) if is_address else (bare, f"www.{bare}")


def _parent_of_www(host: str) -> str:
    # www.gov.uk is a registered domain in itself: without its www it would be a whole public suffix.
    return host[4:] if host.startswith("www.") and registered_domain(host) != host else host
