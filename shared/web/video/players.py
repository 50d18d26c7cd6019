"""The videos that a page names: in its elements, and as manifests in a player's script or attributes."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser

_LONGEST_SCRIPT = 2**20
# A string that is joined to another is only part of a URL.
_QUOTED_MANIFEST = re.compile(
    r"""(\+\s{0,9})?(["'`])([^\s"'`<>{}*|^]{0,2000}?[^\s"'`<>{}*|^/\\]\.(?:m3u8|mpd)(?:\?[^\s"'`<>{}]{0,4000})?)\2(?!\s{0,9}\+)"""
)


def video_references(tree: LexborHTMLParser) -> Iterator[str]:
    markup = tree.raw_html
    if b"<video" in markup or b"<VIDEO" in markup:
        for node in tree.css("video[src],video source[src]"):
            yield node.attributes["src"] or ""
    if b".m3u8" in markup or b".mpd" in markup:
        for node in tree.css("body,body *,script"):
            if node.tag == "script":
                yield from _manifests_in(node.text()[:_LONGEST_SCRIPT])
            for name, value in node.attributes.items():
                if value and name.startswith("data-"):
                    yield from _manifests_in(f'"{value}"')


def _manifests_in(code: str) -> Iterator[str]:
    if ".m3u8" in code or ".mpd" in code:
        for joined, _, reference in _QUOTED_MANIFEST.findall(code):
            if not joined:
                yield reference.replace("\\/", "/").replace("\\u0026", "&").replace("\\u002F", "/")
