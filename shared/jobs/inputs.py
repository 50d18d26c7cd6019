"""The files that make up a job: what kind each is, and the copy of it that a launch keeps."""

import re
from pathlib import Path
from typing import Any

from hirsel.shared.base.problems import SourcePosition
from hirsel.shared.jobs.documents import parse_document

DOCUMENT_SUFFIXES = (".yaml", ".yml", ".json")

_DOCUMENT_KEY = re.compile(
    r"""^ {0,8}["']?(seeds(.?file)?|limits|robots.?txt|(url|mime.?type|proxy).?rules)["']? *:(\s|$)"""
    r"(?!\s*^(https?://|[\w.-]+$))",  # "Seeds:" above unindented URLs is the title of a list
    re.IGNORECASE | re.MULTILINE,
)


def is_document(path: Path, text: str) -> bool:
    """Whether text is YAML or JSON, as opposed to a list or a table."""
    first = re.search(r"^[ \t]*([^#\s].{0,200})", text, re.MULTILINE)
    if not first:
        return False
    if re.match(r"""\{|\[\s*($|["'{\]]|http)|- |---\s*$|%YAML""", first[1]) or _DOCUMENT_KEY.search(text):
        return True
    return path.suffix.lower() in DOCUMENT_SUFFIXES and re.search(r":(\s|$)", first[1]) is not None


class Inputs:
    def __init__(self) -> None:
        self.copies: dict[str, bytes] = {}

    def keep(self, name: str, content: bytes) -> None:
        unique, number = name, 1
        while self.copies.setdefault(unique, content) != content:
            number += 1
            unique = f"{number}-{name}"

    def keep_text(self, path: Path, content: bytes, text: str, masked_text: str) -> None:
        """Keeps the original bytes of a file with no secrets, and otherwise its masked text."""
        self.keep(file_name(path), content if masked_text == text else masked_text.encode())

    def read_document(self, path: Path, content: bytes, text: str, at: SourcePosition) -> Any:
        document = parse_document(text, at)
        self.keep_text(path, content, text, document.masked_text)
        return document.data


def file_name(path: Path) -> str:
    """The file's name, with invalid Unicode replaced so that it can be stored."""
    return path.name.encode(errors="replace").decode()
