"""The names that people type, for themselves and for things, in any script."""

import unicodedata

import regex

from hirsel.shared.base.errors import InputError

LONGEST = 100

# Persian and Indic names need the two joiners. Other invisible characters could make one name pass for another.
_ALLOWED = r"\p{L}\p{M}\p{N} .,@'’‘·・‐+()_\u200c\u200d\-"
_NAME = regex.compile(rf"[\p{{L}}\p{{N}}][{_ALLOWED}]*")
_APOSTROPHES = str.maketrans("’‘ʼʻ‐", "''''-")


def checked(name: str) -> str:
    """The name as it is stored and shown."""
    name = _tidied(name)
    if not is_allowed(name):
        raise InputError(
            f"Give a name of up to {LONGEST} letters, digits, spaces and marks such as . ’ - @,"
            " with a letter or digit first."
        )
    return name


def is_allowed(name: str) -> bool:
    return len(name) <= LONGEST and bool(_NAME.fullmatch(name) and key_of(name))


def salvaged(text: str) -> str:
    """As much of a name from elsewhere as is allowed here, with room for a number. It may be empty."""
    kept = regex.sub(rf"[^{_ALLOWED}]", " ", text[:1000])
    name = _tidied(regex.sub(r"^[^\p{L}\p{N}]+", "", kept))[: LONGEST - 10].rstrip()
    return name if key_of(name) else ""


def key_of(name: str) -> str:
    """Equal for the ways in which keyboards type one name, in either case and with any apostrophe."""
    visible = regex.sub(r"\p{Default_Ignorable_Code_Point}", "", name)
    folded = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", visible).casefold())
    return " ".join(folded.translate(_APOSTROPHES).split())


def _tidied(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).split())
