"""The collections that a job file or a seed list names. A name is all that a file can give."""

import re
from typing import Any

from hirsel.shared.base.problems import Mistake, SourcePosition
from hirsel.shared.jobs.shapes import TEXT, Shape, fold, list_of
from hirsel.shared.rules.dublin_core import tidied

LONGEST_NAME = 200
MOST_COLLECTIONS = 200  # that a job may name for itself, and as many for its seeds

_HEADING = re.compile(r"collections?(?:name|title)?(?:[.#]?\d+|\(s\)|\(column\d+\))?[*:]?")
_BLANKS = frozenset({"-", "–", "—", "n/a", "none"})


def is_collection_heading(heading: str) -> bool:
    return bool(_HEADING.fullmatch(fold(heading[:100])))


def names_in(cell: str) -> list[str]:
    """A cell's names. No cell is a mistake, since the column may have been written only as metadata."""
    names = tidied({"title": [name[:LONGEST_NAME] for name in _split(cell)]}).get("title", [])
    return [name for name in names if name.lower() not in _BLANKS]


def _split(text: str) -> list[str]:
    """Not at commas, which titles often hold."""
    return [name for name in re.split(r"[;|\n]", text) if name.strip()]


def _name(value: Any, at: SourcePosition) -> str:
    if isinstance(value, dict):
        raise Mistake(
            "is a map", "Give only its title. A collection is described and published apart from its jobs."
        )
    if len(name := TEXT.convert(value, at)) > LONGEST_NAME:
        raise Mistake(f"is longer than {LONGEST_NAME} characters", "Shorten it.")
    return str(name)


def _not_too_many(names: list[tuple[Any, SourcePosition]], _: SourcePosition) -> None:
    if len(names) > MOST_COLLECTIONS:
        raise Mistake(f"has more than {MOST_COLLECTIONS} names", "Give fewer.")


COLLECTIONS = list_of(Shape(_name, TEXT.schema), "collection", _not_too_many).or_text(_split)
