"""Which attributes of which HTML and SVG elements name something to fetch."""

import re
from collections.abc import Mapping
from functools import lru_cache
from itertools import chain

from hirsel.shared.web.links.css import css_references
from hirsel.shared.web.links.found import Hop, References
from hirsel.shared.web.links.relations import hop_for_relation, split_srcset

Attributes = Mapping[str, str | None]

_MAX_REMEMBERED_LENGTH = 1000

_SOURCED = frozenset(
    {
        "audio",
        "bgsound",
        "embed",
        "frame",
        "iframe",
        "ilayer",
        "img",
        "layer",
        "script",
        "source",
        "track",
        "video",
    }
)
_SVG_EMBEDS = frozenset(
    {
        "cursor",
        "feimage",
        "filter",
        "font-face-uri",
        "image",
        "lineargradient",
        "mpath",
        "pattern",
        "radialgradient",
        "script",
        "textpath",
        "tref",
        "use",
    }
)
_WITH_BACKGROUND = frozenset({"body", "table", "tbody", "td", "tfoot", "th", "thead", "tr", "wbr"})
_EMBEDDING_TAGS = {
    "src": _SOURCED,
    "href": _SVG_EMBEDS,
    "xlink:href": _SVG_EMBEDS,
    "background": _WITH_BACKGROUND,  # slices.py turns table parts into wbr
    "poster": frozenset({"video"}),
    "data": frozenset({"object"}),
    "lowsrc": frozenset({"img"}),
}
_SOURCE_SETS = frozenset({"srcset", "imagesrcset", "data-srcset", "data-lazy-srcset", "data-bgset"})
# Lazy-loading scripts copy these into src or style. They are only conventions, so the value must look like a URL.
_LAZY = frozenset(
    {
        "data-background",
        "data-background-image",
        "data-bg",
        "data-lazy",
        "data-lazy-src",
        "data-original",
        "data-original-src",
        "data-poster",
        "data-src",
    }
)
_STYLES = frozenset(
    {"style", "fill", "stroke", "filter", "mask", "clip-path", "marker-start", "marker-mid", "marker-end"}
)
# markup.py finds the data-* names here by itself. Any other must also be matched by its `_selector`.
URL_ATTRIBUTES = frozenset({*_EMBEDDING_TAGS, *_SOURCE_SETS, *_LAZY, *_STYLES})

_META_EMBEDS = re.compile(
    r"og:(?:image|audio|video)(?::url|:secure_url)?|twitter:image(?::src)?|twitter:player:stream"
    r"|msapplication-(?:tileimage|\w+logo)|thumbnail(?:url)?|image"
)
_MEDIA_PARAMETERS = frozenset({"movie", "src", "filename", "url"})
_URL_LIKE = re.compile(r"(?=.*(?:/|\.[a-z]|\?))[^{}<>\"\n]+", re.IGNORECASE)


def add_element(references: References, tag: str, attributes: Attributes) -> None:
    """Adds the URLs that an element's attributes name. `tag` must be in lower case."""
    items = tuple(attributes.items())
    if sum(map(len, filter(None, chain.from_iterable(items)))) > _MAX_REMEMBERED_LENGTH:
        add_attributes(references, tag, attributes)
        return
    for reference, hop in _named_by(tag, items):
        references.add(reference, hop)


@lru_cache(maxsize=4096)  # a site's pages repeat most of their elements
def _named_by(tag: str, items: tuple[tuple[str, str | None], ...]) -> tuple[tuple[str, Hop], ...]:
    references = References()
    add_attributes(references, tag, dict(items))
    return tuple(references.hops.items())


def add_attributes(references: References, tag: str, attributes: Attributes) -> None:
    """`add_element` without its cache."""
    for name, value in attributes.items():
        if name not in URL_ATTRIBUTES or value is None:
            continue
        if name in _STYLES:
            add_css(references, value)
        elif name in _SOURCE_SETS:
            for candidate in split_srcset(value):
                references.add(candidate, Hop.EMBED)
        elif name in _LAZY:
            _add_lazy(references, value)
        elif hop := _hop(tag, name, attributes):
            references.add(value, hop)
    if tag == "meta":
        names = (attributes.get(key) or "" for key in ("property", "name", "itemprop"))
        if any(_META_EMBEDS.fullmatch(name.lower()) for name in names):
            _add_if_url_like(references, attributes.get("content") or "")
    elif tag == "param" and (attributes.get("name") or "").lower() in _MEDIA_PARAMETERS:
        _add_if_url_like(references, attributes.get("value") or "")


def add_css(references: References, css: str) -> None:
    for reference in css_references(css):
        references.add(reference, Hop.EMBED)


def _hop(tag: str, name: str, attributes: Attributes) -> Hop | None:
    if tag in _EMBEDDING_TAGS[name]:
        return Hop.EMBED
    if name.endswith("href") and tag in ("a", "area"):
        return Hop.LINK
    if name == "href" and tag == "link":
        return hop_for_relation(attributes.get("rel") or "", attributes.get("as") or "")
    if name == "src" and tag == "input":
        return Hop.EMBED if (attributes.get("type") or "").lower() == "image" else None
    # Custom elements such as amp-img use src and poster as the standard elements do.
    return Hop.EMBED if "-" in tag and name in ("src", "poster") else None


def _add_lazy(references: References, value: str) -> None:
    if "url(" in value:
        add_css(references, value)
    else:
        _add_if_url_like(references, value)


def _add_if_url_like(references: References, value: str) -> None:
    if _URL_LIKE.fullmatch(value.strip()):
        references.add(value, Hop.EMBED)
