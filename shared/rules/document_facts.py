"""A document's catalogue metadata, and how it is cleaned up from what pages and files contain."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime
from urllib.parse import unquote

from more_itertools import first_true
from msgspec import Struct

MAX_TEXT = 500
MAX_AUTHORS = 50

_PLACEHOLDER = re.compile(
    r"(untitled|unknown|none|n/?a|title|no title|user|owner|admin(istrator)?|author|anonymous|default"
    r"|(microsoft )?(office|windows) user|(document|presentation|book|slide|sheet|layout) ?\d*"
    r"|powerpoint presentation"
    r"|microsoft \w+ - .*|.*\.(pdf|docx?|xlsx?|pptx?|rtf|odt|indd|qx[dp]|dvi|tex|ps)|[\W_]*)",
    re.IGNORECASE,
)
_NUMERIC_DATE = re.compile(r"(?:D:)?(\d{4})(?:[-/.](\d\d?)(?:[-/.](\d\d?))?(?!\d)|(\d\d)(\d\d)?|$)")
_WORDED_DATES = ("%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y", "%B %Y", "%b %Y", "%a %d %b %Y")
_DASHES = r"\-\u2010-\u2015 "
_ISBN = re.compile(
    rf"ISBN(?:[{_DASHES}]?1[03](?=[:\s]))?\s{{0,3}}(?:\([^()]{{0,20}}\))?[:\s]{{0,5}}"
    rf"(\d(?:[{_DASHES}]?[\dX]){{9,12}})",
    re.IGNORECASE,
)
_DOI = re.compile(r"""(?<![\d.])10\.\d{4,9}/[^\s"]{1,200}""")
_LABELLED_DOI = re.compile(r"\bdoi(?:\.org/|[:\s]{1,5})(10\.\S{1,220})", re.IGNORECASE)
_NAME_SEPARATOR = re.compile(r";|\s(?:and|&)\s")
_BODY = re.compile(
    r"\b(department|ministry|office|council|agency|committee|commission|university|institute|society|trust"
    r"|board|centre|center|service|authority|association|ltd|plc|inc|hm|for|of)\b",
    re.IGNORECASE,
)


class Facts(Struct, frozen=True, omit_defaults=True):
    title: str | None = None
    date: str | None = None  # yyyy-mm-dd
    authors: tuple[str, ...] = ()
    publisher: str | None = None
    isbn: str | None = None
    doi: str | None = None


def merged(*sources: Facts) -> Facts:
    """Each fact from the first source that has it."""
    return Facts(
        **{
            name: value
            for source in reversed(sources)
            for name in Facts.__struct_fields__
            if (value := getattr(source, name))
        }
    )


def tidied(
    *,
    titles: Iterable[str] = (),
    dates: Iterable[str] = (),
    authors: Iterable[str] = (),
    publishers: Iterable[str] = (),
    identifiers: Iterable[str] = (),
    text: str = "",
) -> Facts:
    """Picks the first usable value of each kind. An ISBN or DOI in `text` counts only if labelled as such."""
    identifiers = [unquote(each[:MAX_TEXT]).strip() for each in identifiers]
    as_isbns = [f"ISBN {re.sub(r'(?i)^(urn:)?isbn:?', '', each)}" for each in identifiers]
    names = dict.fromkeys(name for written in authors for name in split_names(written))
    return Facts(
        title=first_true(map(phrase, titles)),
        date=first_true(map(read_date, dates)),
        authors=tuple(names)[:MAX_AUTHORS],
        publisher=first_true(map(phrase, publishers)),
        isbn=first_true(map(find_isbn, [*as_isbns, *identifiers, text])),
        doi=first_true(map(read_doi, [*identifiers, *_LABELLED_DOI.findall(text)[:1]])),
    )


def phrase(written: str) -> str | None:
    """The text as one printable line, or None for a placeholder such as "Untitled"."""
    spaced = " ".join(written[: 8 * MAX_TEXT].split())
    text = "".join(filter(str.isprintable, spaced))[:MAX_TEXT].strip()
    return None if _PLACEHOLDER.fullmatch(text) else text


def split_names(written: str) -> list[str]:
    """`Smith, Jane` is one person, `Jane Smith, Al Roe` two, and a `Department for Work and Pensions` one."""
    names = []
    for part in written[: 8 * MAX_TEXT].split(";"):
        if _BODY.search(part):
            names.append(part)
            continue
        for piece in _NAME_SEPARATOR.split(part):
            listed = [each.strip() for each in piece.split(",") if each.strip()]
            if len(listed) == 2 and not all(" " in each for each in listed):
                listed = [f"{listed[1]} {listed[0]}"]
            names += listed
    return [name for name in map(phrase, names) if name]


def read_date(written: str) -> str | None:
    """An ISO date, with a missing month or day as 01. None for an ambiguous date such as 01/02/2016."""
    text = written[:100].strip()
    day = None
    if parts := _NUMERIC_DATE.match(text):
        with suppress(ValueError):
            day = date(int(parts[1]), int(parts[2] or parts[4] or 1), int(parts[3] or parts[5] or 1))
    else:
        words = " ".join(re.sub(r"(?<=\d)(st|nd|rd|th)\b|[,.]|\s\d\d?:\d\d.*", " ", text).split())
        for layout in _WORDED_DATES:
            with suppress(ValueError):
                day = day or datetime.strptime(words, layout).date()
    # 1601-01-01 is what Windows writes for no date at all.
    return day.isoformat() if day and 1601 < day.year < 2200 else None


def find_isbn(text: str) -> str | None:
    """The digits of the first labelled ISBN whose check digit is right."""
    for found in _ISBN.finditer(text):
        digits = re.sub(r"[^0-9X]", "", found[1].upper())
        values = [10 if digit == "X" else int(digit) for digit in digits]
        if re.fullmatch(r"97[89]\d{10}", digits):
            if sum(value * (3 if place % 2 else 1) for place, value in enumerate(values)) % 10 == 0:
                return digits
        elif (
            re.match(r"\d{9}[\dX]", digits) and sum(v * (10 - n) for n, v in enumerate(values[:10])) % 11 == 0
        ):
            return digits[:10]
    return None


def read_doi(text: str) -> str | None:
    found = _DOI.search(text)
    if not found:
        return None
    doi = found[0].rstrip(".,;:'")
    while doi[-1] in ")]>" and doi.count(doi[-1]) > doi.count("([<"[")]>".index(doi[-1])]):
        doi = doi[:-1].rstrip(".,;:'")
    return doi if doi.isprintable() and not doi.endswith("/") else None
