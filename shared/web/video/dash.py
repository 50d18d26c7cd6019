"""DASH manifests: their periods, and in each adaptation set one representation."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import islice
from typing import Any

from lxml import etree
from more_itertools import roundrobin

from hirsel.shared.web.urls import resolve
from hirsel.shared.web.video.dash_segments import Span, references
from hirsel.shared.web.video.renditions import Cap, Group, Rendition, chosen
from hirsel.shared.web.video.stream import LIVE, LIVE_SECONDS, MAX_PARTS, PROTECTED, Stream

_ROOT = re.compile(r"<(?:[\w.-]+:)?MPD[\s>]")
_BARE_AMPERSAND = re.compile(r"&(?!#?\w+;)")
_NUMBER = r"(?:(\d+(?:\.\d*)?)%s)?"
_DURATION = re.compile(f"P{_NUMBER * 3}(?:T{_NUMBER * 3})?" % tuple("YMDHMS"))
_UNITS = (365 * 86400, 30 * 86400, 86400, 3600, 60, 1)
_MOST_REPRESENTATIONS = 5000


class DashManifest:
    def __init__(self, text: str) -> None:
        if not (root := _ROOT.search(text)):
            raise ValueError("it has no MPD element")
        # With the DOCTYPE left out, no entity can be expanded or loaded.
        xml = _BARE_AMPERSAND.sub("&amp;", text[root.start() :]).encode(errors="replace")
        self._root = etree.fromstring(xml, etree.XMLParser(resolve_entities=False, no_network=True))
        sets = self._root.iterfind("{*}Period/{*}AdaptationSet")
        self._sets = [found for each in sets if (found := each.findall("{*}Representation"))]
        if sum(map(len, self._sets)) > _MOST_REPRESENTATIONS:
            raise ValueError(f"it has more than {_MOST_REPRESENTATIONS:,} representations")
        self.groups: list[Group] = [[_rendition(each) for each in found] for found in self._sets]
        self.seconds = _seconds(self._root.get("mediaPresentationDuration"))

    def stream(self, url: str, cap: Cap, captured_at: float) -> Stream:
        kept = [each for each in self._kept(cap) if not _is_for_fast_forward(each.getparent())]
        if not kept:
            return Stream(problem="its manifest lists nothing")
        if any(_is_protected(each) or _is_protected(each.getparent()) for each in kept):
            return Stream(problem=PROTECTED)
        is_live = self._root.get("type") == "dynamic"
        spans = self._spans(captured_at if is_live else None)
        tracks = [_track(each, url, spans[each.getparent().getparent()]) for each in kept]
        # Interleaved, so that a stream cut short by a budget has as much audio as video.
        parts = [part for part in islice(roundrobin(*tracks), MAX_PARTS + 1) if part != url]
        return Stream(parts, note=LIVE if is_live else None)

    def narrowed(self, cap: Cap) -> bytes:
        for found, kept in zip(self._sets, self._kept(cap), strict=True):
            for other in found:
                if other is not kept:
                    other.getparent().remove(other)
        return bytes(etree.tostring(self._root, encoding="UTF-8", xml_declaration=True))

    def _kept(self, cap: Cap) -> list[Any]:
        return [found[chosen(group, cap)] for found, group in zip(self._sets, self.groups, strict=True)]

    def _spans(self, live_at: float | None) -> dict[Any, Span]:
        periods = self._root.findall("{*}Period")
        spans, start = {}, 0.0
        for period, following in zip(periods, [*periods[1:], None], strict=True):
            start = _seconds(period.get("start")) or start
            end = self.seconds if following is None else _seconds(following.get("start"))
            length = _seconds(period.get("duration")) or (end - start if end else None)
            spans[period] = Span(length) if live_at is None else self._window(live_at - start, length)
            start += length or 0
        return spans

    def _window(self, now: float, length: float | None) -> Span:
        began = datetime.fromisoformat(self._root.get("availabilityStartTime", "1970-01-01"))
        elapsed = now - began.replace(tzinfo=began.tzinfo or UTC).timestamp()
        depth = min(_seconds(self._root.get("timeShiftBufferDepth")) or LIVE_SECONDS, LIVE_SECONDS)
        return Span(min(elapsed, length or elapsed), live_from=max(0.0, elapsed - depth))


def _track(representation: Any, url: str, span: Span) -> Iterator[str]:
    levels = [*reversed(list(representation.iterancestors())), representation]
    base = url
    for level in levels:
        if written := (level.findtext("{*}BaseURL") or "").strip():  # any further BaseURLs are mirrors
            base = resolve(written, base) or base
    for reference in references(levels, span):
        yield resolve(reference, base) or url  # a bad reference still counts towards MAX_PARTS


def _rendition(element: Any) -> Rendition:
    pixels = int(element.get("width", 0)) * int(element.get("height", 0))
    codecs = element.get("codecs") or element.getparent().get("codecs", "")
    return Rendition(pixels, int(element.get("bandwidth", 0)), codecs)


def _is_protected(element: Any) -> bool:
    return element.find("{*}ContentProtection") is not None


def _is_for_fast_forward(element: Any) -> bool:
    schemes = (each.get("schemeIdUri", "") for each in element.iterfind("{*}EssentialProperty"))
    return any(scheme.endswith("/trickmode") for scheme in schemes)


def _seconds(duration: str | None) -> float | None:
    parts = _DURATION.fullmatch((duration or "").strip())
    return (
        sum(float(n or 0) * unit for n, unit in zip(parts.groups(), _UNITS, strict=True)) if parts else None
    )
