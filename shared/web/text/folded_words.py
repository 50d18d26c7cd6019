"""The form in which search compares text: without case, accents or differences of width.

Chinese, Japanese, Thai and their neighbours put no spaces between words, and Korean joins particles to them. Each of
their characters counts as a word, and a search for several is a search for that phrase. So no dictionary is needed,
and no name is missed for being absent from one.
"""

import re
import unicodedata

_UNSPACED = (
    "\u0e00-\u0eff\u0f40-\u0fbc\u1000-\u109f\u1780-\u17d3"  # Thai and Lao, Tibetan, Burmese, Khmer
    "\u3005-\u3007\u3040-\u30ff\u31f0-\u31ff\uff66-\uff9f"  # kana
    "\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff\uac00-\ud7a3"  # Han and Hangul
)
STOPS = "。、，！？；："  # two characters with one of these between them are no word
STOP = "0stop0"  # the word that stands for any of them
# Patterns for folded text.
IN_A_WORD = r"[^\x00-/:-`{-\x7f]"
BETWEEN_WORDS = r"[\x00-/:-`{-\x7f]+"

_IS_UNSPACED = re.compile(f"[{_UNSPACED}]").match
_NOT_ASCII = re.compile(
    r"([^\x00-\x7f][^\x00-\x7f]*)"
)  # with a + in place of the *, it scans at half the speed
_WORD = re.compile(f"{IN_A_WORD}+")
_INVISIBLE = re.compile("[\u00ad\u034f\u0640\u200c-\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff]")
# Letters that Unicode does not take apart, but that people type without their stroke.
_PLAIN = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "ı": "i", "ŧ": "t", "æ": "ae", "œ": "oe", "þ": "th"}
    | {"ʼ": " ", "ʻ": " "}
)
_LONGEST_CACHED, _MOST_CACHED = 30, 2**15


def folded(text: str) -> str:
    """Its words are the runs of letters and digits. Whatever separates them is ASCII."""
    if text.isascii():
        return text.lower()
    parts = _NOT_ASCII.split(text)
    parts[0::2] = map(str.lower, parts[0::2])
    parts[1::2] = map(_RUNS.__getitem__, parts[1::2])
    return "".join(parts)


def words_in(text: str) -> list[str]:
    return _WORD.findall(folded(text))


def _folded_character(character: str) -> str:
    kind = unicodedata.category(character)
    if _INVISIBLE.match(character):
        return ""
    if character in STOPS:
        return f" {STOP} "
    if kind[0] not in "LMN":
        return " "
    if _IS_UNSPACED(character):
        # The index takes a mark alone for punctuation, but a tone mark is what tells two Thai words apart.
        return (
            f" 0x{ord(character):x} " if kind[0] == "M" else f" {unicodedata.normalize('NFKC', character)} "
        )
    parts = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", character).casefold())
    plain = "".join(part for part in parts if not unicodedata.combining(part)).translate(_PLAIN)
    plain = "".join(part if unicodedata.category(part)[0] in "LMN" else " " for part in plain)
    return f" {plain} " if kind == "No" else plain  # a footnote's raised number is no part of the word


class _Characters(dict[int, str]):
    def __missing__(self, code: int) -> str:
        self[code] = _folded_character(chr(code))
        return self[code]


class _Runs(dict[str, str]):
    def __missing__(self, run: str) -> str:
        # Half-width kana have their voicing marks as separate characters, which only NFKC joins.
        plain = unicodedata.normalize("NFKC" if "ﾞ" in run or "ﾟ" in run else "NFC", run).translate(_CHARACTERS)
        if len(self) >= _MOST_CACHED:
            self.clear()
        if len(run) <= _LONGEST_CACHED:
            self[run] = plain
        return plain


_CHARACTERS, _RUNS = _Characters(), _Runs()
