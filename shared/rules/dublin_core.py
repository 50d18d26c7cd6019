"""Descriptions in the fifteen elements of Dublin Core, and how to find one in a seed's metadata."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any, Literal, get_args

from msgspec import Struct

from hirsel.shared.base.masks import mask_credentials

DcElement = Literal[
    "title", "creator", "subject", "description", "publisher", "contributor", "date", "type", "format",
    "identifier", "source", "language", "relation", "coverage", "rights",
]  # fmt: skip
ELEMENTS: tuple[DcElement, ...] = get_args(DcElement)

Description = dict[DcElement, list[str]]  # every element is optional and repeatable

MOST_VALUES = 100  # of one element
LONGEST_VALUE = 8192

# No word here may be a usual heading for staff's own remarks, such as Notes: readers see descriptions.
_OTHER_NAMES: dict[DcElement, tuple[str, ...]] = {
    "title": ("sitetitle", "sitename", "seedtitle", "seedname", "websitename", "titel", "titre", "título"),
    "creator": ("author", "autor", "auteur"),
    "subject": ("keyword", "topic", "subjectheading", "schlagwort", "schlagwörter", "sujet", "materia"),
    "description": ("abstract", "summary", "beschreibung", "descripción"),
    "publisher": ("herausgeber", "éditeur"),
    "language": ("lang", "sprache", "langue", "idioma"),
    "coverage": ("spatial", "temporal", "spatialcoverage", "temporalcoverage", "geographiccoverage"),
    "rights": ("rightsstatement", "copyright", "licence", "license"),
}  # fmt: skip
_BY_NAME = {
    name + plural: element
    for element in ELEMENTS
    for name in (element, *_OTHER_NAMES.get(element, ()))
    for plural in ("", "s")
}
# DSpace and DCMI Terms narrow an element, as in dc.date.issued. Provenance names the staff who handled an item.
_QUALIFIED = re.compile(r"(?:dc|dcterms|dct|dublin ?core)\s*[.:_ -]\s*([^.]+)(?:\.(?!provenance)\w+)?")
# What tells repeated columns apart, or gives a language or scheme: Subject 2, Subject.1, Title [en], Subject (LCSH).
_SUFFIX = re.compile(
    r"(?:[\s._#-]*(?:\d++|\[[\w -]*\]|\((?!.*(?:internal|private|staff))[\w -]*\)))*[\s*:]*$"
)
_GROUPS = ("dc", "dublincore", "dublin_core", "dublin core")
_LISTED: tuple[DcElement, ...] = ("creator", "subject", "contributor", "type", "language", "coverage")
_UNWRITABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")  # in XML


class DescribedPart(Struct, frozen=True):
    id: str  # a collection's id, or a site's URL
    description: Description


class DescribedContent(Struct, frozen=True):
    """What a package or an export holds."""

    whole: Description
    collections: list[DescribedPart]
    sites: list[DescribedPart]  # those with a description of their own
    is_cut: bool = False  # there were too many sites to describe them all


@lru_cache(maxsize=4096)
def element_named(heading: str) -> DcElement | None:
    """The element that a column's heading, or a key of metadata, stands for."""
    name = _SUFFIX.sub("", heading.strip().lower(), count=1) if len(heading) <= 60 else ""
    if qualified := _QUALIFIED.fullmatch(name):
        name = "creator" if name.endswith(".author") else qualified[1]
    return _BY_NAME.get(re.sub(r"[\s_-]+", "", name))


def description_in(metadata: Mapping[str, Any], inherited: Mapping[str, Any] | None = None) -> Description:
    """What `metadata` says in Dublin Core. An element of its own replaces one that it `inherited` from its job."""
    own = {key: value for key, value in metadata.items() if not inherited or inherited.get(key) != value}
    found: Description = {}
    for key, value in _entries(own):
        if element := element_named(key):
            found.setdefault(element, []).extend(_texts(value, element))
    found = {element: texts for element, texts in found.items() if texts}
    if "title" not in found:  # Name may be a person's, so it counts only where nothing else gives a title
        found["title"] = [text for key in own if key.lower() == "name" for text in _texts(own[key], "title")]
    return tidied((description_in(inherited) if inherited else {}) | tidied(found))


def tidied(description: Description) -> Description:
    """In the standard order and within the bounds, without blanks, repeats, passwords or control characters."""
    result: Description = {}
    for element in ELEMENTS:
        texts = (_tidied_text(text, element) for text in description.get(element, ()))
        if kept := [text for text in dict.fromkeys(texts) if text][:MOST_VALUES]:
            result[element] = kept
    return result


def first_of(description: Description, element: DcElement, otherwise: str = "") -> str:
    return next(iter(description.get(element, ())), otherwise)


def _tidied_text(text: str, element: DcElement) -> str:
    text = _UNWRITABLE.sub("", mask_credentials(text[:LONGEST_VALUE]))
    return text.strip() if element in ("description", "rights") else " ".join(text.split())


def _entries(metadata: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for key, value in metadata.items():
        if key.lower() in _GROUPS and isinstance(value, Mapping):
            yield from value.items()
        else:
            yield key, value


def _texts(value: Any, element: DcElement) -> Iterator[str]:
    if isinstance(value, list):
        for item in value:
            item = item.get("value") if isinstance(item, Mapping) else item  # as Archive-It's API gives them
            if isinstance(item, str | int | float):
                yield str(item)
    elif isinstance(value, str | int | float):
        # Not at commas, which belong to names and headings such as "Smith, Jo".
        yield from re.split(r"[;|\n]" if element in _LISTED else r"\|\|", str(value))
