"""Detects a site whose pages redirect to a login page, or all to the same page."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

_WAY_BACK = re.compile(
    r"(?<=[?&])[\w-]*(?:next|return|redir|continue|ur[li]|from|goto|dest|ref|back|service|target|state)[\w-]*=[^&]*&?",
    re.IGNORECASE,
)


class Detour(NamedTuple):
    target: str  # without parameters such as ?next=
    is_login: bool
    pages: int  # how many redirect to the target
    open_pages: int  # the site's other inner pages


def detour_in(
    sample: Sequence[tuple[str, str]], redirected: int, given: int, is_login: Callable[[str], bool], few: int
) -> Detour | None:
    """The commonest redirect target. `sample` has (URL, target) for some of the `redirected` pages, and `given` is
    the number of pages that the site served."""
    by_place: dict[str, list[tuple[str, str]]] = {}
    for url, target in sample:
        if not is_login(url):
            place = "" if is_login(target) else _WAY_BACK.sub("", target[:2000]).rstrip("?&")
            by_place.setdefault(place, []).append((url, target))
    if not by_place:
        return None
    place = Counter({each: len(moves) for each, moves in by_place.items()}).most_common(1)[0][0]
    moves, scale = by_place[place], redirected / len(sample)
    # With a parameter such as ?next=, a single login page has a different URL for each page behind it.
    landings = len({target for _, target in moves})
    open_pages = max(0, given - (round(landings * scale) if landings > 1 else 1))
    if open_pages > few:  # on an open site, redirected URLs with a query are buttons such as Reply and Edit
        moves = [move for move in moves if "?" not in move[0]]
    if not moves:
        return None
    return Detour(place or moves[0][1].partition("?")[0], not place, round(len(moves) * scale), open_pages)
