"""The addresses in attributes that mean nothing to a browser, in event handlers and in `javascript:` links."""

import html
import re
from collections.abc import Iterator, Mapping
from urllib.parse import unquote

from hirsel.shared.web.links.found import Hop
from hirsel.shared.web.links.guesses import endings
from hirsel.shared.web.links.guesses.strings import Mention, is_rooted, may_be_address, mentions_in
from hirsel.shared.web.links.relations import split_srcset
from hirsel.shared.web.links.slices import MAX_ATTRIBUTES

_ATTRIBUTE = re.compile(r"""[\s/]*+([^\s/>=]++)(?:\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|([^\s>]*+)))?+""")
_NAME = re.compile(r"<[^\s/>]*+")
_CHARACTER_REFERENCE = re.compile(r"&#?\w{1,30};")
_SOURCE_SET = re.compile(r"\s*+\S++\s++[\d.]++[wx]\s*+(?:,|\Z)")
_IS_CODE = re.compile(r"""["<]|url\(|'.*'""")
_LIST = re.compile(rf"(?<=\w)[,;|]\s*(?=[^,;|]*\.(?:{endings.PICTURES})\b)", re.IGNORECASE)
_NAMES_A_PAGE = re.compile(r"data-(?:(?:page|next|target|item|post|full)-?)?(?:href|url|link|permalink)")
_NAMES_AN_EMBED = re.compile(
    r"src|image|img|thumb|poster|photo|picture|background|\bbg\b|video|audio|zoom|large|full|retina|manifest"
)
_NAMES_NO_ADDRESS = re.compile(r"name|title|caption|alt\b|label|text|track|analytics|event|\b(?:id|key|ga)\b")
# A control that asks first, or sends something, changes the site.
_SENDS = re.compile(r"\bconfirm\(|\bfetch\(|\.(?:ajax|post|send|submit|sendBeacon)\(|XMLHttpRequest")
_SENDING_ATTRIBUTE = re.compile(r"confirm|method|-(?:post|put|patch|delete)\Z")
_ARGUMENT = re.compile(r"""[\w$]\(\s*+(["'])([^\s"']{2,2000}+)\1\s*+[,)]""")
_OPENS = re.compile(r"open|pop|win|goto|go\Z|jump|nav|show|view|load|redirect", re.IGNORECASE)


def attributes_of(tag: str) -> dict[str, str]:
    """The attributes of a start tag."""
    attributes: dict[str, str] = {}
    position = name.end() if (name := _NAME.match(tag)) else 0
    while len(attributes) < MAX_ATTRIBUTES and (pair := _ATTRIBUTE.match(tag, position)):
        value, position = pair[2] or pair[3] or pair[4] or "", pair.end()
        attributes.setdefault(pair[1].lower(), _CHARACTER_REFERENCE.sub(lambda m: html.unescape(m[0]), value))
    return attributes


def mentions_among(attributes: Mapping[str, str], *, is_parameter: bool) -> Iterator[Mention]:
    sends = any(map(_SENDING_ATTRIBUTE.search, attributes)) or any(map(_SENDS.search, attributes.values()))
    for name, value in attributes.items():
        for mention in _in_attribute(name, value.strip(), is_parameter):
            if not (sends and mention.hop is Hop.GUESSED_LINK):
                yield mention


def _in_attribute(name: str, value: str, is_parameter: bool) -> Iterator[Mention]:
    if name.startswith("on"):
        yield from _in_handler(value)
    elif value[:11].lower() == "javascript:":
        yield from _in_handler(unquote(value))
    elif name == "flashvars" or (is_parameter and name == "value"):
        for part in value.split("&") if "=" in value.partition("?")[0] else [f"={value}"]:
            yield from _in_value("", unquote(part.partition("=")[2]))
    elif value.startswith(("{", "[")):
        yield from mentions_in(value)
    elif name.startswith("data-"):
        yield from mentions_in(value) if _IS_CODE.search(value) else _in_value(name, value)


def _in_handler(code: str) -> Iterator[Mention]:
    yield from mentions_in(code)
    for call in _ARGUMENT.finditer(code):
        text, function = call[2], code[max(0, call.start() - 20) : call.start() + 1].rpartition(".")[2]
        is_page = endings.is_program(text) or (is_rooted(text) and _OPENS.search(function))
        if is_page and may_be_address(text) and not endings.is_embed(text):
            yield Mention(text, Hop.GUESSED_LINK)


def _in_value(name: str, value: str) -> Iterator[Mention]:
    is_set = _SOURCE_SET.match(value) is not None
    for text in split_srcset(value) if is_set else _parts(value):
        if not may_be_address(text) or (" " in text and "/" not in text.partition(" ")[0]):
            continue
        if is_set and any(mark in text for mark in "/."):
            yield Mention(text, Hop.GUESSED_EMBED)
        elif "/" not in text and _NAMES_NO_ADDRESS.search(name):
            continue
        elif endings.is_embed(text):
            if "/" in text or endings.is_shown(text) or not endings.is_script(text) or "src" in name:
                yield Mention(text, Hop.GUESSED_EMBED)
        elif endings.is_document(text):
            yield Mention(text, Hop.GUESSED_LINK)
        elif is_rooted(text) or endings.is_program(text):
            if _NAMES_A_PAGE.fullmatch(name):
                yield Mention(text, Hop.GUESSED_LINK)
            elif _NAMES_AN_EMBED.search(name) and not text.endswith("/"):
                yield Mention(text, Hop.GUESSED_EMBED)


def _parts(value: str) -> list[str]:
    """A list of pictures is split. A comma within one address, as image servers use, is not a separator."""
    parts = _LIST.split(value) if len(value) < 100_000 else []
    return parts if all(map(endings.is_picture, parts)) else [value]
