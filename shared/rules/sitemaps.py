"""Recognizes sitemap and feed seeds, by hop path or by name."""

import re

from hirsel.shared.web.links import Hop

_FROM_THE_SEEDS_LISTING = re.compile(rf"(?:\d+\+)?R*+(?:{Hop.SEEDS_SITEMAP}[MR]*+)?[IR]*+")
_SITEMAP_NAME = re.compile(r"site-?_?map|/url(?:s|list)\.txt$", re.IGNORECASE)
_LISTING_NAME = re.compile(
    r"\.(?:xml|rss|atom|rdf)(?:\.gz)?$|/(?:feeds?|rss|atom|feed\.json)/?$", re.IGNORECASE
)


def is_seeds_own(path: str) -> bool:
    """Whether the hop path leads from the seed only through redirects and sitemap or feed entries."""
    return _FROM_THE_SEEDS_LISTING.fullmatch(path) is not None


def has_sitemap_name(url: str) -> bool:
    return _SITEMAP_NAME.search(_target(url)) is not None


def has_listing_name(url: str) -> bool:
    """Whether the URL is named like a sitemap or a feed. Only its content can confirm that."""
    return has_sitemap_name(url) or _LISTING_NAME.search(_target(url).partition("?")[0]) is not None


def _target(url: str) -> str:
    return "/" + url.partition("://")[2].partition("/")[2]
