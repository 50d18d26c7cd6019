"""Which addresses a crawl may connect to. Pure: nothing here looks a name up."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address, ip_network

_LOOPBACK = ("127.0.0.0/8", "::1/128")
_KINDS = {
    "loopback": _LOOPBACK,
    "private": ("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "fc00::/7", "fec0::/10", "64:ff9b:1::/48"),
    "link-local": ("169.254.0.0/16", "fe80::/10"),
    "carrier-grade NAT": ("100.64.0.0/10",),
    "unspecified": ("0.0.0.0/8", "::/128"),
    "multicast": ("224.0.0.0/4", "ff00::/8"),
    "reserved": ("192.0.0.0/24", "198.18.0.0/15", "240.0.0.0/4", "100::/64", "2001::/32"),
}
_GUARDED = [(ip_network(cidr), kind) for kind, cidrs in _KINDS.items() for cidr in cidrs]
# IPv6 forms that wrap an IPv4 address in their last 32 bits: mapped, translated, NAT64 and compatible.
_WRAPPERS = [IPv6Network(cidr) for cidr in ("::ffff:0:0/96", "::ffff:0:0:0/96", "64:ff9b::/96", "::/96")]


@lru_cache(8192)
def literal_address(host: str) -> str | None:
    """The address of a host that is an IP literal or localhost, else None."""
    name = host.lower().removesuffix(".")
    if name == "localhost" or name.endswith(".localhost"):
        return "127.0.0.1"
    try:
        return str(ip_address(name.strip("[]")))
    except ValueError:
        return None


def fixed_address(host: str, resolve: Mapping[str, str]) -> str | None:
    """The host's address if it needs no DNS: from the job's `resolve`, or from `literal_address`."""
    given = resolve.get(host) or resolve.get(host.removesuffix("."))
    return (literal_address(given) or given) if given else literal_address(host)


@lru_cache(8192)
def range_of(address: str) -> tuple[str, ...]:
    """The private ranges that a seed at this address may reach without `allow_private`."""
    guarded = _guarded_range(_destination(address))
    if guarded is None:
        return ()
    cidr, kind = guarded
    return _LOOPBACK if kind == "loopback" else (cidr,)


def refusal(address: str, allowed: Sequence[str]) -> str | None:
    """Why this address is out of bounds, or None if it may be used."""
    return _refusal(address, tuple(allowed))


@lru_cache(8192)
def _refusal(address: str, allowed: tuple[str, ...]) -> str | None:
    try:
        destination = _destination(address)
    except ValueError:
        return f"{address!r} is not an IP address"
    guarded = _guarded_range(destination)
    if guarded is None or any(destination in ip_network(cidr, strict=False) for cidr in allowed):
        return None
    cidr, kind = guarded
    return f"{address} is in the {kind} range {cidr}, which the job may not reach"


def _destination(address: str) -> IPv4Address | IPv6Address:
    parsed = ip_address(address.strip("[]"))
    if isinstance(parsed, IPv4Address) or int(parsed) <= 1:
        return parsed
    if any(parsed in wrapper for wrapper in _WRAPPERS):
        return IPv4Address(parsed.packed[-4:])
    return parsed.sixtofour or parsed


def _guarded_range(address: IPv4Address | IPv6Address) -> tuple[str, str] | None:
    return next(((str(network), kind) for network, kind in _GUARDED if address in network), None)
