"""Settings of the preservation chain."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import ClassVar

from hirsel.shared.base import quantities
from hirsel.shared.base.problems import Mistake
from hirsel.shared.runtime.settings.readers import Readers, matching, path, yes_or_no

TEST_NAAN = "99999"

_NODE = r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,99}"


def _seconds(text: str) -> float:
    try:
        return quantities.seconds(text)
    except Mistake:
        raise ValueError("expected a length of time such as 6h") from None


def _line(text: str) -> str:
    if not text.isprintable() or len(text) > 1000:
        raise ValueError("expected one line of text, of up to 1,000 characters")
    return text


def _day(text: str) -> str:
    try:
        return date.fromisoformat(text).isoformat()
    except ValueError:
        raise ValueError("expected a date such as 2013-04-06") from None


def _nodes(text: str) -> dict[str, Path | None]:
    pairs = [part.partition("=") for part in text.split(",") if part.strip()]
    if not all(re.fullmatch(_NODE, name.strip()) for name, _, _ in pairs):
        raise ValueError("expected names such as north,south or north=/mnt/north/report.txt,south")
    return {name.strip(): path(report.strip()) if report.strip() else None for name, _, report in pairs}


@dataclass(frozen=True)
class PreservationSettings:
    store: str | None = field(default=None, repr=False)
    checkpoint_every: float = 6 * 3600.0
    delete_local: bool = False
    naan: str = TEST_NAAN
    ark_service: str | None = None
    institution: str | None = None
    contact_name: str | None = None
    contact_email: str | None = None
    rights: str | None = None
    rights_start: str | None = None
    sip_description: str = "Crawl"
    mets_division: str = "web-crawl"
    repository: Path | None = None
    repository_report: Path | None = None
    repository_files: Path | None = None
    repository_wait: float = 7 * 86400.0
    access_nodes: Mapping[str, Path | None] = field(default_factory=dict)
    heritrix_output: Path | None = None

    READERS: ClassVar[Readers] = {
        "store": str,
        "checkpoint_every": _seconds,
        "delete_local": yes_or_no,
        "naan": matching(r"[0-9bcdfghjkmnpqrstvwxz]{5,9}", "a NAAN such as 12345"),
        "ark_service": matching(r"https?://[^\s@?#]+", "a URL such as http://pii.example.org"),
        "institution": _line,
        "contact_name": _line,
        "contact_email": _line,
        "rights": _line,
        "rights_start": _day,
        "sip_description": _line,
        "mets_division": _line,
        "repository": path,
        "repository_report": path,
        "repository_files": path,
        "repository_wait": _seconds,
        "access_nodes": _nodes,
        "heritrix_output": path,
    }
