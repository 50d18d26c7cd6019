"""Runs in pywb's Python: has pywb pass scripts through our rewriter, since its own knows nothing of modules."""

import json
import re
from collections.abc import Callable, Iterable
from importlib.resources import files
from io import BytesIO
from pathlib import Path
from typing import Any, ClassVar
from urllib.parse import quote

from pywb.rewrite.content_rewriter import StreamingRewriter
from pywb.rewrite.default_rewriter import RewriterWithJSProxy
from pywb.rewrite.html_rewriter import HTMLRewriter
from pywb.rewrite.regex_rewriters import JSWombatProxyRewriter

from hirsel.replay.script_rewriter import (
    OWN_FILES,
    ScriptLocation,
    is_module,
    rewrite_classic,
    rewrite_import_map,
    rewrite_module,
)

Application = Callable[[dict[str, Any], Any], Iterable[bytes]]

MOST_POSTED = 32 * 2**20
_MOST_CACHED = 16 * 2**20  # characters of script
_LEAST_CACHED = 2000
_FILES = {
    OWN_FILES + path.name: path.read_bytes() for path in Path(__file__).with_name("static").glob("*.js")
}
# pywb's script for workers declares one-letter globals, as a worker's own minified code may too.
_FOR_WORKERS = (files("pywb") / "static/wombatWorkers.js").read_bytes()
_FILES["/static/wombatWorkers.js"] = b"(function(){%b\n})();" % _FOR_WORKERS
_FENCE = f'<script src="{OWN_FILES}fence.js"></script>'
_MODULE_MODIFIERS = ("esm_", "wkrm_")  # as pywb's script in the page writes them
_WORKER_MODIFIERS = ("wkrm_", "wkr_", "sw_")
_SCRIPT_TYPE = re.compile(r"(java|ecma)script", re.IGNORECASE)


def rewrite_scripts_in(pywb: Any) -> Application:
    """Returns pywb with our own files and the rewriting service in front of it."""
    pywb.rewriterapp.js_proxy_rw = _ContentRewriter(replay_mod=pywb.rewriterapp.replay_mod)
    banner = pywb.rewriterapp.banner_view  # which goes into the frame round a page
    usual = banner.render_to_string
    banner.render_to_string = lambda *arguments, **options: _FENCE + usual(*arguments, **options)

    def answer(environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
        body = _FILES.get(environ["PATH_INFO"])
        if (environ["REQUEST_METHOD"], environ["PATH_INFO"]) == ("POST", f"{OWN_FILES}rewrite"):
            try:
                body = _rewritten(**json.loads(environ["wsgi.input"].read(MOST_POSTED))).encode()
            except (ValueError, TypeError, AttributeError):
                start_response("400 Bad Request", [("Content-Type", "text/plain")])
                return [b"That is not a script to rewrite.\n"]
        if body is None:
            return pywb(environ, start_response)  # type: ignore[no-any-return]
        kind = ("Content-Type", "text/javascript; charset=utf-8")
        start_response("200 OK", [kind, ("X-Content-Type-Options", "nosniff")])
        return [body]

    return answer


def _rewritten(kind: str, source: str, url: str, collection: str, timestamp: str, page_prefix: str) -> str:
    """Rewrites a module or import map that a page creates at run time. See static/page.js."""
    place = ScriptLocation(url, collection, timestamp)
    if kind == "importmap":
        return rewrite_import_map(source, place, page_prefix)
    return rewrite_module(source, place, starts_worker=kind == "worker")


def _place(url_rewriter: Any, timestamp: str) -> ScriptLocation:
    url = quote(url_rewriter.wburl.url, safe="!#$%&'()*+,/:;=?@[]^`{|}~")
    return ScriptLocation(url, url_rewriter.prefix, timestamp)


class _ClassicRewriter(JSWombatProxyRewriter):  # type: ignore[misc]
    _cache: ClassVar[dict[str, str]] = {}

    def rewrite(self, source: str) -> Any:
        """Cached, as this is slow and a site's scripts recur with every page. A site's own rules may use its URL."""
        if self.rules is not self.rules_factory.rules or not _LEAST_CACHED < len(source) < _MOST_CACHED:
            return super().rewrite(source)
        if source not in self._cache:
            if sum(map(len, self._cache)) + len(source) > _MOST_CACHED:
                self._cache.clear()
            self._cache[source] = super().rewrite(source)
        return self._cache[source]

    def filter(self, found: re.Match[str]) -> bool:
        """Drops pywb's `location =` rule, which breaks declarations, arrows and strings. Ours replaces it."""
        return "".join(found[0].split()) != "location="


class _ContentRewriter(RewriterWithJSProxy):  # type: ignore[misc]
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.all_rewriters["html"] = _PageRewriter

    def get_rewriter(self, *arguments: Any) -> Any:
        usual = super().get_rewriter(*arguments)
        return _ClassicRewriter if usual is JSWombatProxyRewriter else usual

    def get_rewrite_types(self) -> dict[str, str]:
        rarer = dict.fromkeys(("application/ecmascript", "text/ecmascript", "text/x-javascript"), "js")
        return {**super().get_rewrite_types(), **rarer}

    def create_rewriter(self, text_type: str, rule: Any, info: Any, *others: Any) -> Any:
        address, declared = info.url_rewriter.wburl, info.record.http_headers.get_header("Content-Type", "")
        is_asked_as_module = address.mod in _MODULE_MODIFIERS and bool(_SCRIPT_TYPE.search(declared))
        is_script = text_type == info.text_type and text_type in ("js", "js-worker") and info.is_url_rw()
        if is_asked_as_module or is_script:
            source = info.content_stream.read().decode("latin-1")
            place, is_worker = _place(info.url_rewriter, address.timestamp), address.mod in _WORKER_MODIFIERS
            if is_asked_as_module or is_module(source):
                _replace_body(info, rewrite_module(source, place, starts_worker=is_worker))
                return StreamingRewriter(info.url_rewriter, align_to_line=False)
            _replace_body(info, rewrite_classic(source, place, "worker" if is_worker else "script"))
        return super().create_rewriter(text_type, rule, info, *others)


def _replace_body(info: Any, text: str) -> None:
    info.content_stream.close()
    info._content_stream = BytesIO(text.encode("latin-1"))


class _PageRewriter(HTMLRewriter):  # type: ignore[misc]
    def __init__(self, url_rewriter: Any, **options: Any) -> None:
        if insert := options.get("head_insert"):
            options["head_insert"] = f'{_FENCE}<script src="{OWN_FILES}page.js"></script>{insert}'
        super().__init__(url_rewriter, **options)
        # pywb's script in the page uses the capture's time, whatever time the reader asked for.
        self._timestamp = self.opts.get("cdx", {}).get("timestamp", url_rewriter.wburl.timestamp)
        self._script_type = ""
        self._names_module = False

    def _rewrite_tag_attrs(self, tag: str, attributes: Any, *others: Any) -> Any:
        if tag == "script":
            self._script_type = (self.get_attr(attributes, "type") or "").strip().lower()
        is_preload = tag == "link" and "modulepreload" in (self.get_attr(attributes, "rel") or "").lower()
        self._names_module = is_preload or (tag == "script" and self._script_type == "module")
        return super()._rewrite_tag_attrs(tag, attributes, *others)

    def _rewrite_url(self, value: str, *others: Any, **options: Any) -> Any:
        if self._names_module and value:
            return _place(self.url_rewriter, self._timestamp).module_url(value)
        return super()._rewrite_url(value, *others, **options)

    def _allow_js_type(self, attributes: Any) -> bool:
        return self._script_type in ("module", "importmap") or bool(super()._allow_js_type(attributes))

    def _rewrite_script(self, source: str, inline_attr: bool = False) -> Any:
        place, kind = _place(self.url_rewriter, self._timestamp), "" if inline_attr else self._script_type
        if kind == "importmap":
            page = self.url_rewriter.wburl
            between = f"{page.timestamp}{page.mod}/".lstrip("/")
            return rewrite_import_map(source, place, place.collection + between)
        if kind == "module":
            return rewrite_module(source, place)
        return super()._rewrite_script(
            rewrite_classic(source, place, "handler" if inline_attr else "script"), inline_attr
        )
