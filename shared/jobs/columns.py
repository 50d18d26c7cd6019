"""What a table's headings mean: the URL, a setting, or metadata."""

import re
from typing import NamedTuple

from hirsel.shared.base.problems import SourcePosition, nearest, shown
from hirsel.shared.jobs.collection_names import is_collection_heading
from hirsel.shared.jobs.job_shape import INHERITED_FIELDS, SEED_ONLY_FIELDS
from hirsel.shared.jobs.shapes import fold
from hirsel.shared.rules.dublin_core import element_named
from hirsel.shared.rules.job_model import Limits

_URL_HEADINGS = (
    "url", "seedurl", "urls", "seedurls", "seed", "seeds", "uri", "starturl", "websiteurl", "siteurl",
    "webaddress", "website", "link", "links", "address", "homepage", "site", "domain", "host", "hostname",
)  # fmt: skip
_PATHS = (
    {name: (name,) for name in SEED_ONLY_FIELDS | INHERITED_FIELDS}
    | {name: ("scope", name) for name in ("max_hops", "max_hops_off")}
    | {name: ("policy", "limits", name) for name in Limits.__struct_fields__}
    | {"scope": ("scope", "covers"), "covers": ("scope", "covers")}
    | {"warc_prefix": ("warcprox_meta", "warc-prefix")}
)
_NO_SETTING = (
    "url",
    "metadata",
    "collections",
    "warcprox_meta",
    "behavior_parameters",
    "behavior",
    "cookies",
)
_SETTINGS = {name: path for name, path in _PATHS.items() if name not in _NO_SETTING}
_BY_FOLDED_NAME = {
    fold(spelling): path for name, path in _SETTINGS.items() for spelling in (name, ".".join(path))
}
_WITH_UNIT = re.compile(r"(.{1,40}?) ?[(\[](?:in )?(\w{1,12})[)\]]")
_MEASURED = ("time_limit", "delay", "retry_delay", "max_size", "max_bytes", "max_duration", "recrawl_after")


class Column(NamedTuple):
    heading: str
    setting: tuple[str, ...] | None  # where its value goes in a seed's settings; None for metadata
    unit: str = ""  # from a heading such as "Delay (ms)"


def url_heading_rank(heading: str) -> int | None:
    """How clearly a heading names the URL column: 0 is the clearest. None for any other heading."""
    name = fold(heading.strip("#*:\"' ")) if len(heading) < 40 else ""
    return _URL_HEADINGS.index(name) if name in _URL_HEADINGS else None


def is_url_heading(heading: str) -> bool:
    return url_heading_rank(heading) is not None


def is_setting_heading(heading: str) -> bool:
    return fold(heading[:100]) in _BY_FOLDED_NAME


def read_headings(headings: list[str], url_column: int, at: SourcePosition) -> list[Column]:
    columns: list[Column] = []
    for index, written in enumerate(headings):
        heading = " ".join(written.split()) or f"column {index + 1}"
        column = Column(heading, None) if index == url_column else _column(heading, at)
        if column.setting and any(column.setting == other.setting for other in columns):
            at.error(f"two columns set {column.setting[-1]}", "Remove or rename one.")
        if any(heading == other.heading for other in columns):
            column = column._replace(heading=f"{heading} (column {index + 1})")
        columns.append(column)
    return columns


def _column(heading: str, at: SourcePosition) -> Column:
    name = heading.rstrip("*:? ")
    if path := _BY_FOLDED_NAME.get(fold(name)):
        return Column(heading, path)
    if measured := _WITH_UNIT.fullmatch(name):
        name, path = measured[1], _BY_FOLDED_NAME.get(fold(measured[1]))
        if path and (path[-1] in _MEASURED or path[-1].endswith("timeout")):
            return Column(heading, path, measured[2])
    if element_named(name) or is_collection_heading(name):
        return Column(heading, None)
    if close := nearest(name.replace(" ", "_"), tuple(_SETTINGS), 0.79):
        cause = f"the column {shown(heading)} is no setting, so it is kept as metadata"
        at.warn(cause, f"Did you mean {close!r}?", kind="column names")
    return Column(heading, None)
