"""Settings of the API."""

from dataclasses import dataclass
from ipaddress import ip_network
from typing import ClassVar

from hirsel.shared.runtime.settings.readers import Readers, matching, size


def _ranges(text: str) -> tuple[str, ...]:
    try:
        return tuple(str(ip_network(each, strict=False)) for each in text.replace(",", " ").split())
    except ValueError:
        raise ValueError("expected address ranges such as 127.0.0.0/8,10.1.0.0/16") from None


def _origins(text: str) -> tuple[str, ...]:
    read = matching(
        r"https?://([\w.-]+|\[[0-9a-f:]+\])(:\d{1,5})?/?", "URLs such as https://crawl.example.org"
    )
    return tuple(read(each).removesuffix("/") for each in text.lower().replace(",", " ").split())


@dataclass(frozen=True)
class ServerSettings:
    api_allow_private: tuple[str, ...] = ()
    api_max_body: int = 16 * 2**20
    public_url: tuple[str, ...] = ()
    replay_url: str | None = None

    READERS: ClassVar[Readers] = {
        "api_allow_private": _ranges,
        "api_max_body": size,
        "public_url": _origins,
        "replay_url": matching(r"https?://[^\s@?#]+", "a URL such as https://replay.example.org/archive/"),
    }
