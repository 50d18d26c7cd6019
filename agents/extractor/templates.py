"""Groups pages into templates by their markup, so that rendering a few shows whether the rest need a browser."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from hirsel.agents.extractor.page_traits import configuration_in, controls_in, handlers_in, source_traits
from hirsel.shared.base.jit_patterns import JitPattern
from hirsel.shared.frontier.urls import hash64
from hirsel.shared.rules.screens import screen_in

MOST_READ = 2 * 2**20
_THIN = 200  # characters of text, below which a page may be a shell that scripts fill
_SMALL = 16 * 1024  # bytes outside scripts; only so small a page is looked at for its text
_MOST_MARKS = 2000
_LONGEST_CODE = 64 * 1024  # bytes read of one inline script

_SCRIPT = JitPattern(rb"<script\b([^<>]{0,2000})>((?:[^<]++|<(?!/script))*+)(?:</script)?")
_SOURCE = re.compile(rb"""\ssrc\s*=\s*["']?([^"'\s>#]*)""")
_DATA_TYPE = re.compile(rb"""\stype\s*=\s*["']?(?!module|["'\s]|[^"'\s>]*(?:java|ecma|j)script)""")
_HANDLER = JitPattern(rb"""on(?:load|error|scroll|pageshow|toggle)\s*+=\s*+["']?\s*+([\w.$]*)""")
_STRING = JitPattern(rb""""[^"\n]*"|'[^'\n]*'""")
_CALL = JitPattern(rb"(?<![\w$])([a-z_$][\w$]{2,40}+)(?=\()")
_MOUNT = JitPattern(
    rb"<(?:div|main|section|ul|tbody|canvas)\s[^<>]{0,200}?(?:id|class)=[\"']?([\w-]++)[^<>]{0,500}+>\s*+</"
)
_CUSTOM = JitPattern(rb"</([a-z]++-[\w-]++)>")
_DATA_ATTRIBUTE = JitPattern(rb" data-([a-z-]+)")
_VERSIONED = re.compile(rb"[0-9a-f]{8,}|\d+")
_UNSEEN = JitPattern(rb"<(style|noscript|title)\b(?:[^<]++|<(?!/\1))*+(?:</\1)?")
_SPACES = JitPattern(rb"\s{2,}|[^\S ]")
_BLOCK_TAG = JitPattern(rb"</?(?:p|div|h\d|li|br|form|button)\b[^<>]*>")
_TAG = JitPattern(rb"<[^<>]*>")


class Template(NamedTuple):
    key: int
    broad_key: int  # for a site on which nearly every page would otherwise be a template of its own
    traits: int  # a hash of its inline configuration and kinds of control

    def variant(self, section: str) -> int:
        """The key for its pages that differ from the first in section or traits, and so are sampled apart."""
        return hash64(f"{self.key} {section} {self.traits}")


def section_of(target: str) -> str:
    """The first folder of a path, unless that only names the page. Scripts may act differently in each section."""
    folder, _, rest = target.partition("?")[0][1:].partition("/")
    return re.sub(r"\d+", "0", folder)[:100] if rest and not rest.startswith("index.") else ""


def template_of(origin: str, markup: bytes) -> Template | None:
    """None if no script would run. Pages share a template if they have the same scripts and places to fill."""
    markup = lowered(markup)
    sources, calls, size = set(), set(_HANDLER.findall(markup)), len(markup)
    traits: set[bytes] = set()
    for attributes, code in _script_elements(markup):
        size -= len(code)
        if _DATA_TYPE.search(attributes):
            if b"/json" in attributes:
                traits.update(_marks_of(code[:_LONGEST_CODE])[1])
        elif source := _SOURCE.search(attributes):
            sources.add(source[1].partition(b"?")[0].rpartition(b"/")[2])
            traits.update(source_traits(source[1]))
        elif code.strip():
            called, configuration = _marks_of(code[:_LONGEST_CODE])
            calls |= called
            traits |= configuration
    handlers, custom = handlers_in(markup), set(_CUSTOM.findall(markup))
    text = text_of(markup) if size < _SMALL else None
    is_screen = text is not None and screen_in(text) is not None
    if not (sources or calls or handlers or custom or is_screen):
        return None
    broad = f"{origin} {text is not None and len(text) < _THIN} {is_screen} {_spelt(sources)}"
    marks = {*_MOUNT.findall(markup), *custom, *_DATA_ATTRIBUTE.findall(markup)}
    traits.update(handlers, controls_in(markup))
    key = hash64(f"{broad} {_spelt(calls)} {_spelt(marks)}")
    return Template(key, hash64(broad), hash64(str(_spelt(traits - {b""}))))


def lowered(markup: bytes) -> bytes:
    """Without NULs, so that UTF-16 reads as ASCII."""
    return markup.lower().replace(b"\0", b"")


@lru_cache(maxsize=128)  # most inline scripts are the same on every page
def _marks_of(code: bytes) -> tuple[set[bytes], set[bytes]]:
    """What an inline script calls, and its configuration."""
    return {b"inline", *_CALL.findall(_STRING.sub(b"", code[:_SMALL]))}, set(configuration_in(code))


def _script_elements(markup: bytes) -> Iterator[tuple[bytes, bytes]]:
    return (each.partition(b">")[::2] for each in _SCRIPT.findall(markup, b"$1>$2"))


def scripts_in(markup: bytes) -> list[tuple[bytes, bytes]]:
    """The attributes and code of each script that would run. `markup` must be in lower case."""
    return [
        (attributes, code)
        for attributes, code in _script_elements(markup)
        if not _DATA_TYPE.search(attributes) and (code.strip() or _SOURCE.search(attributes))
    ]


def _spelt(names: set[bytes]) -> list[bytes]:
    return sorted({_VERSIONED.sub(b"", name) for name in sorted(names)[:_MOST_MARKS]})


def text_of(markup: bytes) -> str:
    shown = _SPACES.sub(b" ", _UNSEEN.sub(b"<", _SCRIPT.sub(b"<", markup)))
    return _TAG.sub(b"", _BLOCK_TAG.sub(b"\n", shown)).decode(errors="replace").strip()
