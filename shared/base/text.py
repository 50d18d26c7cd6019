"""Reads users' files as text, whatever their encoding and line endings."""

import re
from pathlib import Path

from hirsel.shared.base.problems import Mistake, SourcePosition

MAX_FILE_BYTES = 256 * 2**20

# Unicode, and the code pages of Windows that a few words can tell apart. Each one more misreads some Western text.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_CODE_PAGES = ("cp1252", "cp1251", "cp932", "gb18030")
_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Office file",
    b"%PDF": "a PDF",
    b"{\\rtf": "rich text",
    b"\x1f\x8b": "compressed",
}
_LINE_END = re.compile("\r\r?\n|[\r\x0b\x0c\x85\u2028\u2029]")
_ODD_SPACE = re.compile("[\xa0\u2000-\u200a\u202f\u3000]")
_INVISIBLE = re.compile("[\ufeff\u200b\u200e\u200f\u202a-\u202e\u2060\xad]")
_CONTROL = re.compile("[\x00-\x08\x0e-\x1f]")
_CODE_FENCE = re.compile(r"^```\w* *$", re.MULTILINE)  # left by pasting from a chat or a wiki


def read_file(path: Path) -> bytes:
    try:
        too_big = path.stat().st_size > MAX_FILE_BYTES
        with path.open("rb") as stream:
            # A pipe has no size, so the read is bounded too.
            content = b"" if too_big else stream.read(MAX_FILE_BYTES + 1)
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise Mistake(f"cannot be read ({reason})", "Check its name and permissions.") from None
    if too_big or len(content) > MAX_FILE_BYTES:
        raise Mistake(f"is larger than {MAX_FILE_BYTES // 2**20} MiB", "Split it into several jobs.")
    return content


def tidy(text: str) -> str:
    """Replaces unusual spaces with plain spaces, and removes the invisible marks that pasting leaves."""
    return text if text.isascii() else _INVISIBLE.sub("", _ODD_SPACE.sub(" ", text))


def decode(content: bytes, at: SourcePosition) -> str:
    """Decodes and tidies a file, and converts its line endings to line feeds."""
    for signature, kind in _OTHER_FORMATS.items():
        if content.startswith(signature):
            raise Mistake(f"is {kind}", "Save it as plain text, CSV or .xlsx.")
    text = tidy(_LINE_END.sub("\n", _characters(content, at))).rstrip("\x00\x1a")
    if control := _CONTROL.search(text):
        line = text.count("\n", 0, control.start()) + 1
        raise Mistake(
            f"is not text: it holds the control character {control[0]!r}", "Save it as UTF-8.", line
        )
    return _CODE_FENCE.sub("", text) if "```" in text else text


def _characters(content: bytes, at: SourcePosition) -> str:
    import chardet  # slow to import

    found = chardet.detect(content, max_bytes=MAX_FILE_BYTES, include_encodings=_ENCODINGS + _CODE_PAGES)
    if (encoding := found["encoding"]) is None:
        raise Mistake("is not text in a known encoding", "Save it as UTF-8.")
    if not encoding.lower().startswith(("ascii", "utf")):
        at.warn(
            f"is not UTF-8, and was read as {encoding.lower()}", "If accents look wrong, save it as UTF-8."
        )
    try:
        return content.decode(encoding)
    except UnicodeDecodeError:
        raise Mistake(f"is damaged {encoding.upper()} text", "Save it again, as UTF-8.") from None
