"""The small syntaxes that markup and headers share: link relations, refreshes and source sets."""

import re
from collections.abc import Iterator
from functools import lru_cache

from hirsel.shared.web.links.found import Hop

MAX_REDIRECT_WAIT = 5
MAX_NOTICE_WAIT = 60  # a "we have moved" page leaves time to read it

_EMBEDS = frozenset(
    {
        "apple-touch-icon",
        "apple-touch-icon-precomposed",
        "apple-touch-startup-image",
        "fluid-icon",
        "icon",
        "image_src",
        "import",
        "manifest",
        "mask-icon",
        "modulepreload",
        "preload",
        "stylesheet",
        "stylesheet/less",
    }
)
# Hosts to warm up, vocabularies, and endpoints for other programs: none is a document to fetch.
_NOT_DOCUMENTS = frozenset(
    {
        "authorization_endpoint",
        "dns-prefetch",
        "hub",
        "micropub",
        "pingback",
        "preconnect",
        "profile",
        "token_endpoint",
        "webmention",
    }
)
_REFRESH = re.compile(
    r"\s*+(?=[\d.])(\d*+)[\d.]*+(?=[\s;,])\s*+[;,]?\s*+(?:url\s*+=\s*+)?(.*)",
    re.IGNORECASE | re.DOTALL | re.ASCII,
)
_CANDIDATE_URL = re.compile(r"[\t\n\f\r ,]*+([^\t\n\f\r ]++)")
_DESCRIPTORS = re.compile(r"(?:[^,(]++|\([^)]*+\)?)*+")


@lru_cache(maxsize=256)
def hop_for_relation(rel: str, destination: str = "") -> Hop | None:
    """`destination` is the `as` attribute. None means that the link is not to be fetched."""
    relations = set(rel.lower().split())
    if relations & _EMBEDS or ("prefetch" in relations and destination.lower() not in ("", "document")):
        return Hop.EMBED
    if relations and all(
        name in _NOT_DOCUMENTS or name.startswith(("schema.", "openid")) for name in relations
    ):
        return None
    return Hop.LINK


def parse_refresh(content: str, patience: int = MAX_REDIRECT_WAIT) -> tuple[str, Hop] | None:
    """Where a refresh leads, if it names a URL. A short wait makes it a redirect."""
    refresh = _REFRESH.match(content)
    if refresh is None:
        return None
    seconds, reference = refresh[1].lstrip("0") or "0", refresh[2]
    if reference.startswith(("'", '"')):
        reference = reference[1:].partition(reference[0])[0]
    if not reference.strip():
        return None
    is_prompt = len(seconds) < 4 and int(seconds) <= patience
    return reference, Hop.REDIRECT if is_prompt else Hop.LINK


def notice_target(content: str) -> str | None:
    refresh = parse_refresh(content, MAX_NOTICE_WAIT)
    return refresh[0] if refresh and refresh[1] is Hop.REDIRECT else None


def split_srcset(srcset: str) -> Iterator[str]:
    """As the HTML standard splits it: only white space ends a URL, so URLs keep their commas."""
    position = 0
    while candidate := _CANDIDATE_URL.match(srcset, position):
        yield candidate[1].rstrip(",")
        position = candidate.end()
        if not candidate[1].endswith(",") and (descriptors := _DESCRIPTORS.match(srcset, position)):
            position = descriptors.end()
