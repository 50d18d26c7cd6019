"""Finds the captured requests that ask for the same thing as one made in replay, though their keys differ.

pywb's process uses this, so it imports only the standard library. It works on lower-case CDX keys.
"""

import re
from collections.abc import Collection
from hashlib import sha256
from urllib.parse import unquote

from hirsel.shared.web.cache_busters import without_cache_busters
from hirsel.shared.web.paging import ORDER, POSITION, SIZE

MAX_KEY = 2000  # characters that the index holds; PostgreSQL cannot index much more
_FEWEST_TO_LEARN_FROM = 3  # captures


def twins_of(key: str, captured: Collection[str]) -> set[str]:
    """`captured` holds the keys of one path. Twins differ from `key` only by counters, clocks and tokens."""
    wanted = without_cache_busters(key)
    plain = {each: without_cache_busters(each) for each in captured}
    if twins := {each for each in captured if plain[each] == wanted}:
        return twins
    # A field of any name is a counter or a token if it changed with every request, beside a page number.
    asked = fields_in(wanted)
    if not any(POSITION.fullmatch(_last_name(name)) for name in asked):
        return set()
    alike = {each: fields for each in captured if (fields := fields_in(plain[each])).keys() == asked.keys()}
    if len(alike) < _FEWEST_TO_LEARN_FROM:
        return set()
    steady = [
        name
        for name in asked
        if selects_a_page(name) or len({fields[name] for fields in alike.values()}) < len(alike)
    ]
    places = {tuple(fields[name] for name in steady) for fields in alike.values()}
    if len(places) < _FEWEST_TO_LEARN_FROM:  # the other fields do not tell the captures apart
        return set()
    return {each for each, fields in alike.items() if all(fields[name] == asked[name] for name in steady)}


def digests_of(key: str) -> list[str]:
    """Stand for a key that is too long for the index: as it is, and without its counters, clocks and tokens."""
    return [sha256(each.encode()).hexdigest() for each in (key, without_cache_busters(key))]


def is_another_page(key: str, other: str) -> bool:
    """Whether two keys differ in which part of a list they ask for."""
    one, two = fields_in(key), fields_in(other)
    return any(one.get(name) != two.get(name) and selects_a_page(name) for name in one | two)


def fields_in(key: str) -> dict[str, str]:
    fields: dict[str, str] = {}
    for name, _, value in (each.partition("=") for each in key.partition("?")[2].split("&") if each):
        fields[name] = f"{fields[name]}&{value}" if name in fields else value
    return fields


def selects_a_page(name: str) -> bool:
    return any(each.fullmatch(_last_name(name)) for each in (POSITION, SIZE, ORDER))


def _last_name(name: str) -> str:
    """`page` for `tx_news[page]`, and for `page.2_`, which is how a key numbers a repeated name."""
    steps = re.findall(r"[^\[\].]*[a-z][^\[\].]*", unquote(name))
    return re.sub("[^a-z]", "", steps[-1]) if steps else ""
