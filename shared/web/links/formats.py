"""Which format a body is in: by its declared type where a browser would trust that, else by its bytes."""

import re
from typing import Literal

from hirsel.shared.web.video.manifests import TYPES as STREAM_TYPES

Format = Literal[
    "html", "xhtml", "svg", "css", "manifest", "sitemap", "text-sitemap", "feed", "json-feed", "xml", "script",
    "json", "pdf",
]  # fmt: skip

SNIFF_LENGTH = 16 * 1024

_DECLARED: dict[str, Format] = {
    "text/html": "html",
    "application/xhtml+xml": "xhtml",
    "application/vnd.wap.xhtml+xml": "xhtml",
    "image/svg+xml": "svg",
    "text/css": "css",
    "application/feed+json": "json-feed",
    "application/manifest+json": "manifest",
    "application/pdf": "pdf",
    "application/x-pdf": "pdf",
    "application/ecmascript": "script",
    "application/javascript": "script",
    "application/x-javascript": "script",
    "text/ecmascript": "script",
    "text/javascript": "script",
}
_BY_ENDING: dict[str, Format] = {"js": "script", "mjs": "script", "json": "json", "pdf": "pdf"}
_UNKNOWN = frozenset({"", "unknown/unknown", "application/unknown", "application/x-unknown-content-type"})
# What servers call a file whose extension they do not know, or a sitemap that is not XML.
_VAGUE = frozenset(
    {
        "application/gzip",
        "application/json",
        "application/octet-stream",
        "application/x-gzip",
        "binary/octet-stream",
        "text/plain",
    }
)
_NAMED = frozenset({*_DECLARED, *_UNKNOWN, *_VAGUE, *STREAM_TYPES})
_ROOTS: dict[str, Format] = {
    "html": "xhtml",
    "svg": "svg",
    "urlset": "sitemap",
    "sitemapindex": "sitemap",
    "rss": "feed",
    "feed": "feed",
    "rdf": "feed",
}
_ROOT = re.compile(
    r"(?:[^<]++|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>\[]*+(?:\[.*?\]\s*)?>)*+(?P<tag><(?:[\w.-]+:)?(?P<name>[\w.-]+))",
    re.DOTALL | re.IGNORECASE,
)
_HTML_START = re.compile(
    r"\s*+<(?:!--|(?:!doctype\s+html|html|head|body|script|iframe|frameset|h[1-6]|div|font|table|a|style|title"
    r"|b|br|p|meta|link|img|base|center|ul)[\s/>])",
    re.IGNORECASE,
)
_URL_LINE = re.compile(r"^[ \t]*+https?://", re.IGNORECASE | re.MULTILINE)


def may_be_readable(media_type: str) -> bool:
    """Whether a body of this type could hold links. The fetcher keeps most others from the extractor."""
    return media_type in _NAMED or _is_xml(media_type) or _is_json(media_type)


def format_by_name(media_type: str, url: str) -> Format | None:
    """The format by the declared media type or, if that is vague, by the URL's ending."""
    if media_type in _UNKNOWN or media_type in _VAGUE:
        path = url.partition("?")[0].lower()
        if path.endswith(".css"):
            return "css"
        if path.endswith((".webmanifest", "manifest.json")):
            return "manifest"
        if path.endswith("/feed.json"):
            return "json-feed"
        if media_type not in _UNKNOWN and (by_ending := _BY_ENDING.get(path.rpartition(".")[2])):
            return by_ending
    return _DECLARED.get(media_type) or ("json" if _is_json(media_type) else None)


def needs_sniffing(media_type: str, url: str) -> bool:
    """Whether to inspect the bytes of a body whose format `format_by_name` could not tell."""
    if media_type in _VAGUE:
        return url.partition("?")[0].lower().endswith((".xml", ".xml.gz", ".rss", ".atom"))
    return media_type in _UNKNOWN or _is_xml(media_type)


def format_by_content(media_type: str, head: str, expect_sitemap: bool) -> Format | None:
    root = _ROOT.match(head)
    by_root = _ROOTS.get(root["name"].lower()) if root else None
    starts_with_tag = head.lstrip().startswith("<")
    if by_root in ("sitemap", "feed") and (starts_with_tag or expect_sitemap or _is_xml(media_type)):
        return by_root
    if not starts_with_tag:
        is_list = expect_sitemap and root is None and _URL_LINE.search(head)
        return "text-sitemap" if is_list else None
    if media_type in _UNKNOWN:
        return "html" if by_root != "svg" and _HTML_START.match(head) else by_root or "xml"
    return (by_root or "xml") if _is_xml(media_type) else None


def from_root_element(xml: str) -> str:
    root = _ROOT.match(xml, 0, SNIFF_LENGTH)
    return xml[root.start("tag") :] if root else xml


def _is_json(media_type: str) -> bool:
    return media_type.endswith(("/json", "+json"))


def _is_xml(media_type: str) -> bool:
    return media_type.endswith(("/xml", "+xml", "/x-xml"))
