"""Settings that name hosts, addresses and proxies, or that end up in HTTP headers."""

import ipaddress
import re
from collections.abc import Mapping
from typing import Any

import ada_url

from hirsel.shared.base.problems import Mistake, SourcePosition, shown
from hirsel.shared.jobs.documents import line_of
from hirsel.shared.jobs.shapes import BAD, FREE_MAP, TEXT, Shape, optional, text, words_of

PROXY_SCHEMES = ("http", "https", "socks4", "socks4a", "socks5", "socks5h")


def host_name(written: str) -> str:
    """Normalizes a host name to lower-case ASCII. Drops a scheme, a leading `*.` or dot, and a trailing slash."""
    name = re.sub(r"^(https?://|\*?\.)", "", written, flags=re.IGNORECASE).removesuffix("/").removesuffix(".")
    if re.fullmatch(r"[^\s/\\:@?#*,;]+|\[[0-9a-fA-F:.]+\]", name):
        try:
            return ada_url.URL(f"http://{name}/").hostname
        except ValueError:
            pass
    raise Mistake(f"{shown(written)} is not a host name", "Write it like example.org, with no port or path.")


def _address(value: object) -> str:
    try:
        return str(ipaddress.ip_address(text(value).strip("[]")))
    except ValueError:
        raise Mistake(
            f"{shown(value)} is not an IP address", "Write it like 192.0.2.1, with no port."
        ) from None


def _network(written: str) -> str:
    try:
        return str(ipaddress.ip_network(written, strict=False))
    except ValueError:
        raise Mistake(f"{shown(written)} is not an address or range", "Write it like 10.1.0.0/16.") from None


def _curl_entry(written: str) -> tuple[str, str]:
    entry = re.fullmatch(r"([^:]+):(?:(?:\d+|\*):)?(.+)", written)
    if not entry:
        raise Mistake(f"{shown(written)} names no address", "Write 'host: address', or host:port:address.")
    return host_name(entry[1]), _address(entry[2])


def _resolve(value: Any, at: SourcePosition) -> dict[str, str | None]:
    if not isinstance(value, Mapping):
        return dict(words_of(TEXT.then(_curl_entry)).convert(value, at))
    addresses = {}
    for key, item in value.items():
        place = at.on(line_of(value, key))
        host, address = HOST.read(key, place), TEXT.then(_address).read(item, place)
        if host is not BAD and address is not BAD:
            addresses[host] = address
    return addresses


def _proxy(written: str) -> str:
    scheme, _, rest = written.partition("://") if "://" in written else ("http", "", written)
    # Only what follows the credentials is quoted: a malformed password would escape masking.
    quoted = shown(rest.rpartition("@")[2])
    if scheme.lower() not in PROXY_SCHEMES:
        raise Mistake(f"{shown(scheme)} is not a kind of proxy", f"Use one of: {', '.join(PROXY_SCHEMES)}.")
    rest = rest.removesuffix("/")
    has_port = re.search(r":\d+$", rest)
    if (
        re.search(r"[\s/?#\\]", rest)
        or not ada_url.check_url(f"http://{rest}")
        or not (has_port or "://" in written)
    ):
        remedy = "Write host:port or socks5://host:port, and percent-encode any password."
        raise Mistake(f"{quoted} is not a proxy's address", remedy)
    return f"{scheme.lower()}://{rest}"


def _warcprox_meta(meta: dict[str, Any]) -> dict[str, Any]:
    if meta.get("warc-prefix") is None:
        return meta
    try:
        prefix = text(meta["warc-prefix"])
    except Mistake as mistake:
        raise Mistake(f"warc-prefix {mistake.cause}", mistake.remedy) from None
    if re.search(r"[/\\]|^\.", prefix) or len(prefix.encode()) > 100:
        remedy = "Use at most 100 bytes, with no / or \\ and no dot in front."
        raise Mistake(f"warc-prefix {shown(prefix)} cannot start a file's name", remedy)
    return {**meta, "warc-prefix": prefix}


HOST = TEXT.then(host_name)
PROXY = optional(TEXT.then(_proxy))
NETWORKS = words_of(TEXT.then(_network))
RESOLVE = Shape(
    _resolve, {"type": ["object", "array", "string"], "additionalProperties": {"type": ["string", "null"]}}
)
WARCPROX_META = Shape(
    # brozzler documents `false` as this key's default.
    lambda value, at: None if value in (False, "false") else _warcprox_meta(FREE_MAP.convert(value, at)),
    {"type": ["object", "boolean"]},
)
