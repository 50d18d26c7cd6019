"""Rewriting modules and import maps for replay, and the parts of a classic script that pywb gets wrong.

A browser runs a module once for each URL, so every way of naming one must lead to the same URL in replay.
This runs in pywb's Python, and uses only the standard library.
"""

import hashlib
import json
import re
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple
from urllib.parse import urljoin

from hirsel.replay.script_outline import Outline, outline_of

OWN_FILES = "/static/hirsel/"
# pywb's script in the page has a stand-in for each of these, which shows the site's address and not replay's.
GLOBALS = ("window", "self", "globalThis", "document", "location", "top", "parent", "frames", "opener")
REWRITTEN = "/*hirsel*/"
_MOST_CACHED = 500
_IS_URL = re.compile(r"\.{0,2}/|https?:", re.IGNORECASE)  # any other specifier is for the import map
_NEEDS_READING = re.compile(r"\b(?:import|export|let|const|class|async)\b|function\s*\*|location\s*=")
_PREAMBLE = re.compile(r"(?:\xef\xbb\xbf|\ufeff)?(?:#![^\n]*)?")
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))")
# `location = url` must navigate only if the name is the global's. See static/page.js.
_OUTER_LOCATION = "function __hirsel_outer(){return location}"
_LOCATION_TARGET = (
    "(globalThis.__hirsel_location?.(()=>location,v=>{location=v},()=>__hirsel_outer())??{}).href="
)

_outlines: dict[bytes, Outline] = {}


class ScriptLocation(NamedTuple):
    """A script's URL on its site, and its collection and timestamp in replay."""

    url: str  # on the site; for an inline script, the page's base URL
    collection: str  # such as http://127.0.0.1:8481/archive/
    timestamp: str

    @property
    def modules(self) -> str:
        return f"{self.collection}{self.timestamp}esm_/"

    def module_url(self, reference: str) -> str:
        try:
            url = urljoin(self.url, reference.strip())
        except ValueError:
            return reference
        is_web = url.lower().startswith(("http:", "https:")) and not url.startswith(self.collection)
        return self.modules + url if is_web else reference

    def specifier(self, written: str) -> str:
        return self.module_url(written) if _IS_URL.match(written) else written


def is_module(source: str) -> bool:
    return _outline(source).is_module


def rewrite_module(source: str, place: ScriptLocation, *, starts_worker: bool = False) -> str:
    """Rewrites an ES module. Additions go on the first line, so that errors keep their line numbers."""
    source = source[_preamble_length(source) :]
    outline = _outline(source, always=True)
    edits = [(at, at + len("import"), _importer(place)) for at in outline.import_calls]
    for _, quoted, at in outline.specifiers:
        edits.append((at, at + len(quoted), _literal(place.specifier(_unquoted(quoted)))))
    edits += [(at, at, "__WB_pmw(__hirsel.window).") for at in outline.messages]
    names = [name for name in GLOBALS if name not in outline.declared]
    own = urljoin(place.collection, OWN_FILES)
    head = f"import {_literal(f'{own}worker.js')};" if starts_worker else ""
    if outline.location_values and "location" in names:
        names.remove("location")  # an imported name cannot be assigned to
        head += "var location=__hirsel.location;"
        head += _OUTER_LOCATION
        edits += [(at, at, _LOCATION_TARGET) for at in outline.location_values]
    globals_url = _literal(f"{own}globals.js")
    head += f"import * as __hirsel from {globals_url};import {{{','.join(names)}}} from {globals_url};"
    head += f"__hirsel.describe(import.meta,{_literal(place.url)},{_literal(place.modules)});"
    return REWRITTEN + head + _edited(source, edits)


def rewrite_classic(source: str, place: ScriptLocation, role: Literal["script", "handler", "worker"]) -> str:
    """Rewrites a classic script. pywb wraps it in a block, so its `let`, `const` and `class` need exporting."""
    outline = _outline(source)
    edits = [(at, at + len("import"), _importer(place)) for at in outline.import_calls]
    tail = ""
    if role != "worker" and outline.location_values:
        edits += [(at, at, _LOCATION_TARGET) for at in outline.location_values]
        tail += _OUTER_LOCATION
    hidden = [name for name, how in outline.declared.items() if how not in ("var", "function")]
    if role == "script" and (hidden := [name for name in hidden if name not in GLOBALS]):
        shared = ",".join(f'["{name}",()=>{name},__hirsel=>{name}=__hirsel]' for name in hidden)
        tail += f"globalThis.__hirsel_share?.({shared});"
    return _edited(source, edits) + (f"\n;{tail}" if tail else "")


def rewrite_import_map(text: str, place: ScriptLocation, page_prefix: str) -> str:
    """`page_prefix` goes before a page's URL in replay. An inline module is in the scope of its page."""
    try:
        given = json.loads(text)
        scopes = {}
        for scope, entries in given.get("scopes", {}).items():
            url = urljoin(place.url, scope)
            scopes[place.modules + url] = scopes[page_prefix + url] = _mapped(entries, place)
        # `integrity` is left out, as a rewritten module has another hash.
        return _literal({"imports": _mapped(given.get("imports", {}), place), "scopes": scopes})
    except (ValueError, AttributeError, RecursionError):
        return text  # the browser refuses it, as it did on the site


def _mapped(entries: dict[str, Any], place: ScriptLocation) -> dict[str, Any]:
    return {
        place.specifier(name): place.specifier(target) if isinstance(target, str) else target
        for name, target in entries.items()
    }


def _importer(place: ScriptLocation) -> str:
    """Code to replace a dynamic `import`. It is self-contained, as a function's text may be run in a worker."""
    base, collection = _literal(place.url.partition("?")[0]), _literal(place.collection)
    on_site = rf's.startsWith({collection})?s.slice({len(place.collection)}).replace(/^\d*([a-z]+_)?\//,""):s'
    in_replay = f"{_literal(place.modules)}+new globalThis.URL({on_site},{base})"
    return rf"globalThis.Object((s,o)=>import(/^(\.{{0,2}}\/|https?:)/i.test(s=`${{s}}`)?{in_replay}:s,o))"


def _outline(source: str, *, always: bool = False) -> Outline:
    """The script's outline, cached: browsers may not cache replay, so a large script recurs with every page."""
    if not (always or _NEEDS_READING.search(source)):
        return Outline()
    key = hashlib.sha256(source.encode(errors="replace")).digest()
    _outlines[key] = outline = _outlines.pop(key, None) or outline_of(source)
    if len(_outlines) > _MOST_CACHED:
        del _outlines[next(iter(_outlines))]
    return outline


def _preamble_length(source: str) -> int:
    """The length of any byte order mark and `#!` line, which are legal only at the very start."""
    found = _PREAMBLE.match(source)
    return found.end() if found else 0


def _edited(source: str, edits: Iterable[tuple[int, int, str]]) -> str:
    pieces: list[str] = []
    at = 0
    for start, end, text in sorted(edits):
        pieces += source[at:start], text
        at = end
    return "".join(pieces) + source[at:]


def _unquoted(quoted: str) -> str:
    return _ESCAPE.sub(lambda found: found[3] or chr(int(found[1] or found[2], 16)), quoted[1:-1])


def _literal(value: object) -> str:
    """JSON that is safe in a script element. Characters below 256 may be a file's bytes, and stay as they are."""
    text = json.dumps(value, ensure_ascii=False)
    return re.sub(r"[^\x00-\xff]+", lambda found: json.dumps(found[0])[1:-1], text).replace("<", r"\u003c")
