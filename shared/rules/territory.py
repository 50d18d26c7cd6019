"""The automatic rule: what a seed covers before any `accepts` are added."""

from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import urlsplit

from hirsel.shared.rules.conditions import is_under
from hirsel.shared.rules.home_pages import account_parameter, account_path, folder_of_index, is_new_home
from hirsel.shared.web.urls import canonical, site_host
from hirsel.shared.web.urls.domains import is_ip_address


class _Address(NamedTuple):
    """A canonical URL in parts."""

    scheme: str
    host: str
    port: str  # with its colon; empty if it is the scheme's usual one
    target: str

    @classmethod
    def of(cls, url: str) -> "_Address":
        form = canonical(url)
        scheme, _, rest = form.url.partition("://")
        authority, _, target = rest.partition("/")
        return cls(scheme, form.host, authority.rpartition("@")[2][len(form.host) :], f"/{target}")

    def is_on_site_of(self, other: "_Address") -> bool:
        """A site is the same over http and https, and with and without www. Another port is another site."""
        if self.host.removeprefix("www.") != other.host.removeprefix("www."):
            return False
        # One port cannot serve both schemes, so two non-default ports with different schemes count as one site.
        return self.port == other.port or (self.scheme != other.scheme and bool(self.port and other.port))


class _Prefix(NamedTuple):
    start: _Address
    whole_name: bool = False  # so that /ann does not cover /anna
    parameter: str | None = None  # a name=value pair that the query must contain

    def holds(self, address: _Address) -> bool:
        start, target = self.start.target, address.target
        return (
            target.startswith(start)
            and address.is_on_site_of(self.start)
            and (not self.whole_name or target[len(start) : len(start) + 1] in ("", "/", "?", ";"))
            and (self.parameter is None or self.parameter in target.partition("?")[2].split("&"))
        )

    def describe(self) -> str:
        url = "{}://{}{}{}".format(*self.start)
        if self.parameter:
            return f"starts with {url} and has {self.parameter}"
        return f"is {url} or lies under it" if self.whole_name else f"starts with {url}"


class Territory:
    """The URL prefixes, hosts and domains that a seed and its redirect targets cover."""

    def __init__(self, covers: str, seed_url: str, landings: Sequence[str]) -> None:
        self._prefixes: list[_Prefix] = []
        self._hosts: list[str] = []
        self._domains: list[str] = []
        if covers not in ("page", "plus1"):
            self._add(covers, seed_url, folder_of_index(seed_url) or urlsplit(seed_url).path)
            for landing in landings:
                self._add_landing(covers, seed_url, landing)

    def holds(self, url: str) -> bool:
        address = _Address.of(url)
        return (
            any(prefix.holds(address) for prefix in self._prefixes)
            or address.host in self._hosts
            or any(is_under(address.host, domain) for domain in self._domains)
        )

    def describe(self) -> str:
        places = [f"everything on {domain} and its subdomains" for domain in self._domains]
        if self._hosts:
            places.append(f"everything on {' and '.join(self._hosts)}")
        if self._prefixes:
            named = any(not is_ip_address(prefix.start.host) for prefix in self._prefixes)
            twins = "over http or https" + (", with or without www" if named else "")
            places.append(f"every URL that {' or '.join(map(_Prefix.describe, self._prefixes))} ({twins})")
        return ", and ".join(places)

    def _add_landing(self, covers: str, seed_url: str, landing: str) -> None:
        if is_new_home(seed_url, landing):
            self._add(covers, landing, "/")
            return
        # Cover only the account: a seed that redirects to a page on a platform must not admit the whole platform.
        there, path = _Address.of(landing), account_path(landing)
        start = _at(landing, path)
        parameter = account_parameter(canonical(landing).url)
        if there.host not in self._hosts and not any(is_under(there.host, each) for each in self._domains):
            # If the account has its own folder, the path identifies it and the query parameter is not needed.
            is_shared = path == "/" or "." in path.rpartition("/")[2] or path.count("/") == 1
            self._add_prefix(_Prefix(start, not path.endswith("/"), parameter if is_shared else None))
        seed = _Address.of(seed_url)
        if covers == "prefix" and seed.host == there.host and seed.scheme != there.scheme:
            self._add_prefix(_Prefix(there._replace(target=self._prefixes[0].start.target)))

    def _add(self, covers: str, url: str, path: str) -> None:
        start = _at(url, path)
        if covers == "prefix":
            self._add_prefix(_Prefix(start))
        elif covers == "host":
            self._hosts += [host for host in _with_and_without_www(start.host) if host not in self._hosts]
        elif (domain := site_host(start.host)) not in self._domains:
            self._domains.append(domain)

    def _add_prefix(self, new: _Prefix) -> None:
        if not any(prefix.holds(new.start) for prefix in self._prefixes):
            self._prefixes.append(new)


def _at(url: str, path: str) -> _Address:
    parts = urlsplit(url)
    return _Address.of(f"{parts.scheme}://{parts.netloc}{path or '/'}")


def _with_and_without_www(host: str) -> tuple[str, ...]:
    bare = host.removeprefix("www.")
    return (host,) if is_ip_address(host) else (bare, f"www.{bare}")
