"""The segments of one DASH representation: from a template, a timeline, a list, or a single file."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from math import ceil, floor
from typing import Any, NamedTuple

from hirsel.shared.web.video.stream import MAX_PARTS

_IDENTIFIER = re.compile(r"\$(RepresentationID|Number|Bandwidth|Time|)(?:%0(\d{1,2})[diu])?\$")
_LONGEST_TEMPLATE = 4096
_HAIR = 1e-6  # of a segment: keeps rounding errors in durations from adding a segment


class Span(NamedTuple):
    """Seconds from the start of a period."""

    end: float | None
    live_from: float | None = None


def references(levels: Sequence[Any], span: Span) -> Iterator[str]:
    """`levels` run from the MPD down to the representation. An empty reference is the base URL itself."""
    if templates := _inherited(levels, "SegmentTemplate"):
        yield from _from_template(templates, levels[-1], span)
    elif lists := _inherited(levels, "SegmentList"):
        yield from _initialization(lists)
        listed: list[Any] = next(
            (found for each in reversed(lists) if (found := each.findall("{*}SegmentURL"))), []
        )
        yield from dict.fromkeys(each.get("media", "") for each in listed)
    else:
        yield from _initialization(_inherited(levels, "SegmentBase"))
        yield ""


def _inherited(levels: Sequence[Any], name: str) -> list[Any]:
    return [found for level in levels if (found := level.find(f"{{*}}{name}")) is not None]


def _initialization(holders: Sequence[Any]) -> list[str]:
    return [each.get("sourceURL", "") for each in _inherited(holders, "Initialization")[-1:]]


def _from_template(templates: Sequence[Any], representation: Any, span: Span) -> Iterator[str]:
    given = {name: value for each in templates for name, value in each.attrib.items()}
    values = {"": "$", "RepresentationID": representation.get("id", "")[:200]}
    values["Bandwidth"] = representation.get("bandwidth", "")

    def filled(template: str, **more: int) -> str:
        known = values | more
        return _IDENTIFIER.sub(
            lambda name: str(known.get(name[1], name[0])).zfill(int(name[2] or 0)),
            template[:_LONGEST_TEMPLATE],
        )

    yield from [filled(given["initialization"])] if "initialization" in given else _initialization(templates)
    if "media" not in given:
        return
    scale, offset = int(given.get("timescale", 1)), int(given.get("presentationTimeOffset", 0))
    if timelines := _inherited(templates, "SegmentTimeline"):
        segments = _on_timeline(timelines[-1].findall("{*}S"), scale, offset, span)
    else:
        segments = _evenly(float(given.get("duration", 0)), scale, offset, span)
    first, last = int(given.get("startNumber", 1)), given.get("endNumber")
    for place, time in islice(segments, MAX_PARTS + 1):
        if last and first + place > int(last):
            return
        yield filled(given["media"], Number=first + place, Time=time)


def _evenly(ticks: float, scale: int, offset: int, span: Span) -> Iterator[tuple[int, int]]:
    """The index and start time of each segment, when all have the same duration."""
    if not ticks:
        places = range(1)
    elif span.end is None:
        raise ValueError("it does not say how long it is")
    elif span.live_from is None:
        places = range(ceil(span.end * scale / ticks - _HAIR))
    else:  # live: the newest segment is available only once complete
        places = range(floor(span.live_from * scale / ticks), floor(span.end * scale / ticks))
    return ((place, offset + round(place * ticks)) for place in places)


def _on_timeline(entries: Sequence[Any], scale: int, offset: int, span: Span) -> Iterator[tuple[int, int]]:
    place = time = 0
    for entry, following in zip(entries, [*entries[1:], None], strict=False):
        time, ticks, count = int(entry.get("t", time)), int(entry.get("d")), int(entry.get("r", 0)) + 1
        if count <= 0:  # until the next entry, or the end
            until = following.get("t") if following is not None else None
            end = int(until) if until else offset + (span.end or 0) * scale
            count = max(1, ceil((end - time) / ticks - _HAIR))
        passed = max(0, floor((offset + span.live_from * scale - time) / ticks)) if span.live_from else 0
        yield from ((place + step, time + step * ticks) for step in range(passed, count))
        place, time = place + count, time + count * ticks
