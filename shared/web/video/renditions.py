"""Chooses the rendition to capture, so that replay will choose the same one.

pywb and ReplayWeb.page each reduce a manifest to one rendition, by different rules. Both obey a cap in the record's
WARC header. This module models both rules, and finds the cap under which they agree on the best rendition.
"""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

FIELD = "WARC-JSON-Metadata"
MOST_CAPS_TRIED = 64
# Browsers play these only on some machines, or under a licence.
_RARE_CODECS = ("hvc1", "hev1", "dvh", "ac-3", "ec-3")


class Rendition(NamedTuple):
    pixels: int
    bandwidth: int
    codecs: str = ""


class Cap(NamedTuple):
    """Limits on resolution and bandwidth. The defaults are pywb's, for a record that sets none."""

    pixels: int = 0
    bandwidth: int = 10**9

    def as_fields(self) -> dict[str, str]:
        limits = {"adaptive_max_resolution": self.pixels, "adaptive_max_bandwidth": self.bandwidth}
        return {FIELD: json.dumps(limits)}

    @classmethod
    def of_record(cls, fields: Mapping[str, str]) -> "Cap":
        if FIELD.lower() not in fields:
            return NO_CAP
        try:
            limits = json.loads(fields[FIELD.lower()])
            return cls(int(limits["adaptive_max_resolution"]), int(limits["adaptive_max_bandwidth"]))
        except (KeyError, TypeError, ValueError):
            return NO_CAP


NO_CAP = Cap()
Group = Sequence[Rendition]  # alternatives, of which a player needs one
Rule = Callable[[Group, Cap], int | None]


def as_pywb(group: Group, cap: Cap) -> int | None:
    return _best(group, cap, lambda pixels: bool(cap.pixels and pixels))


def as_replayweb_in_hls(group: Group, cap: Cap) -> int | None:
    sizes = [each.pixels for each in group]
    return sizes.index(max((size for size in sizes if size <= cap.pixels), default=min(sizes)))


def as_replayweb_in_dash(group: Group, cap: Cap) -> int | None:
    return _best(group, cap, lambda pixels: 0 < pixels <= cap.pixels)


def _best(group: Group, cap: Cap, goes_by_pixels: Callable[[int], bool]) -> int | None:
    best, kept = None, Rendition(0, 0)
    for place, each in enumerate(group):
        if goes_by_pixels(each.pixels):
            better = kept.pixels < each.pixels <= cap.pixels
        else:
            better = kept.bandwidth < each.bandwidth <= cap.bandwidth
        if better:
            best, kept = place, each
    return best


def best_cap(groups: Sequence[Group], as_replayweb: Rule, most_pixels: int, most_bandwidth: float) -> Cap:
    """The cap that selects the best renditions within both limits, or the smallest if none fit."""
    without_pictures = [group for group in groups if not any(each.pixels for each in group)]
    needed = [min(each.bandwidth for each in group) for group in without_pictures]
    caps = {
        # ReplayWeb.page ignores a cap of which either part is zero.
        Cap(max(each.pixels, 1), max(each.bandwidth, 1, *needed))
        for group in groups
        for each in group
    }

    def merit(cap: Cap) -> tuple[int, ...]:
        places = [as_pywb(group, cap) for group in groups]
        kept = [group[place] for group, place in zip(groups, places, strict=True) if place is not None]
        pixels, bandwidth = max((each.pixels for each in kept), default=0), sum(e.bandwidth for e in kept)
        fits = pixels <= most_pixels and bandwidth <= most_bandwidth
        return (
            len(kept),
            any(each.pixels or "avc" in each.codecs for each in kept),
            not any(codec in each.codecs for each in kept for codec in _RARE_CODECS),
            fits,
            places == [as_replayweb(group, cap) for group in groups],
            *((pixels, bandwidth) if fits else (-bandwidth, -pixels)),
        )

    return max(sorted(caps)[:MOST_CAPS_TRIED], key=merit)


def chosen(group: Group, cap: Cap) -> int:
    return as_pywb(group, cap) or 0
