"""Files into text, whichever program saved them."""

import codecs
import re
from pathlib import Path

from hirsel.shared.base.problems import Mistake, Place

MAX_FILE_BYTES = 256 * 2**20

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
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
_HIGH_BYTES = re.compile(rb"[\x80-\xff]+")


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
    """Plain spaces for odd ones, and none of the invisible marks that pasting leaves."""
    return text if text.isascii() else _INVISIBLE.sub("", _ODD_SPACE.sub(" ", text))


def decode(content: bytes, at: Place) -> str:
    """Tidy text whose lines end in a line feed."""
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


def _characters(content: bytes, at: Place) -> str:
    wide = _wide_encoding(content)
    try:
        return content.decode(wide or "utf-8")
    except UnicodeDecodeError as error:
        if wide:
            raise Mistake(f"is damaged {wide.upper()} text", "Save it again, as UTF-8.") from None
        line = content.count(b"\n", 0, error.start) + 1
    page = _code_page(content[: 2**20])
    at.on(line).warn(f"is not UTF-8, and was read as {page}", "If accents look wrong, save it as UTF-8.")
    # Line by line, since a list pasted together from two files may be in two encodings.
    return "".join(_line_of(raw, page) for raw in content.splitlines(keepends=True))


def _line_of(raw: bytes, code_page: str) -> str:
    try:
        return raw.decode()
    except UnicodeDecodeError:
        return raw.decode(code_page, errors="replace")


def _wide_encoding(content: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if content.startswith(mark):
            return encoding
    head = content[:4096]
    even, odd = head[::2].count(0), head[1::2].count(0)
    if max(even, odd) * 8 <= len(head):
        return None
    return "utf-16-be" if even > odd else "utf-16-le"


def _code_page(sample: bytes) -> str:
    """Western unless whole words are outside ASCII: detectors guess wildly from an accent or two."""
    runs = _HIGH_BYTES.findall(sample)
    if sum(len(run) >= 4 for run in runs) * 3 <= len(runs):
        return "windows-1252"
    from charset_normalizer import from_bytes

    pages = ["cp1251", "cp1253", "cp1255", "cp1256", "cp874", "cp932", "gbk", "cp949", "cp950"]
    best = from_bytes(sample, cp_isolation=pages).best()
    return best.encoding if best else "windows-1252"
