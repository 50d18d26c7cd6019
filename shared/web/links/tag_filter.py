"""Speeds up HTML parsing by first dropping the tags that hold no URL, which are most of a page.

One regular expression drops them and extracts plain links. Everything else goes to the parser unchanged. If
dropping a tag could change how the parser reads the rest, the page is parsed whole instead.
"""

import re
from collections.abc import Iterator
from operator import itemgetter
from typing import NamedTuple

from hirsel.shared.web.links.elements import URL_ATTRIBUTES

RUN = "plain-links"  # the element that stands for a run of plain links; its href is the run's number
_LONGEST = 4 * 2**20  # characters; a longer page is parsed in slices, which bounds its memory

_SPACE = r"[ \t\n\r\f]"
_NAME_END = r"(?=[ \t\n\r\f/>])"
_RAW_TEXT = ("style", "title", "textarea", "xmp", "iframe", "noembed", "noframes")
_UNSURE = "|".join(("script", *_RAW_TEXT, "svg", "math", "frameset", "plaintext", RUN))
_TELLING = "meta|param|template|noscript|select|head|body|video"  # kept even without a URL attribute

_TELLING_ATTRIBUTE = "|".join(sorted({*URL_ATTRIBUTES, "srcdoc"}))
# Guesses are made from data-* attributes and handlers that have a mark of an address, and from JSON.
_NO_GUESS = r'''(?!data-|on)[a-z][a-z0-9:_-]*+="(?![{\[])[^"]*+"|[do][a-z0-9:_-]*+="[^"/.?]*+"'''
_IDLE = rf"""(?:{_SPACE}++(?:(?:class|id|title|xmlns|lang|xml:lang|name|align)="[^"]*+"
                            |(?!(?:{_TELLING_ATTRIBUTE})=)(?:{_NO_GUESS})
                            |style="[^"(&]*+"))*+{_SPACE}*+"""
_COMMON = "span|div|code|p|li|td|em|dt|dd|tr|ul|strong"  # tried first, to skip the look-ahead
_IDLE_TAG = rf"""/(?:a>|{_COMMON.replace("|", ">|")}>)|(?:{_COMMON})(?:[ ]class="[^"]*+">|>)
                 |/(?!{_TELLING})[a-z][a-z0-9-]*+>
                 |(?!a[ ]href|(?:{_UNSURE}|{_TELLING}){_NAME_END})[a-z][a-z0-9-]*+{_IDLE}/?>"""
_COMMENT = r"!--(?!-?>|\[if)(?:[^-]++|-(?!-!?>))*+-->|!(?:DOCTYPE|doctype)[^>]*+>|\?[^>]*+>|(?![a-zA-Z!?/])"
_CONDITIONAL = r"!--\[if(?:[^-]++|-(?!-!?>))*+-->"
_MENU = rf"select{_IDLE}>(?:[^<]*+</?opt(?:ion|group){_IDLE}>)*+[^<]*+</select>"
_PLAIN_LINK = rf"""a{_IDLE}(?<={_SPACE})href=("(?![jJ](?i:avascript:))[^"\#&]*+(?:&(?:amp;|[a-zA-Z0-9]++=)[^"\#&]*+)*+)
                  (?:\#[^"]*+)?"{_IDLE}>"""

_ATTRIBUTES = (
    rf"""(?:{_SPACE}++[\w:@.-]++(?:=(?:"[^"]*+"|'[^']*+'|[^ \t\n\r\f>"'][^ \t\n\r\f>]*+))?+)*+{_SPACE}*+/?>"""
)
_TAG = rf"(?!(?:{_UNSURE}){_NAME_END})/?[a-z][\w:-]*+{_ATTRIBUTES}"
# After "<!--", a "<script" changes where the script ends.
_SCRIPT = (
    rf"""script{_ATTRIBUTES}(?:[^<]++|<(?!/script|!--))*+(?:<!--(?:[^<]++|<(?!/?script))*+)?+</script>"""
)
_TEXT_ELEMENT = "|".join(rf"{name}{_ATTRIBUTES}(?:[^<]++|<(?!/{name}))*+</{name}>" for name in _RAW_TEXT)
_DRAWING = (
    rf"""svg{_ATTRIBUTES}(?:[^<]*+<(?:title>[^<]*+</title>|(?!/svg|/?(?:{_TELLING})){_TAG}))*+[^<]*+</svg>"""
)

_TOKEN = re.compile(
    rf"""(?:[^<]*+<(?:{_IDLE_TAG}|{_COMMENT}))*+[^<]*+
         (?:<{_PLAIN_LINK}|(<(?:{_MENU}|{_CONDITIONAL}|(?i:{_TAG}|{_SCRIPT}|{_TEXT_ELEMENT}|{_DRAWING})))|(<).*+|\Z)""",
    re.ASCII | re.DOTALL | re.VERBOSE,
)
_DRAWING_MAY_NAME = (
    "href",
    "src",
    "url",
    "image",
    "data",
    "background",
    "poster",
    "import",
    "\\",
    "&#",
    "&bsol",
)
# The parser drops a cell that is outside a table, which would lose its `background` attribute.
_TABLE_PART = re.compile(rf"\A<t(?:[dhr]|able|body|head|foot){_NAME_END}", re.ASCII | re.IGNORECASE)

# At most one is set: a plain link's reference (with its opening quote), an element, or "<" for unreadable markup.
Token = tuple[str, str, str]


class FilteredMarkup(NamedTuple):
    markup: str
    runs: dict[str | None, list[str]]  # each run's references, in order, without fragments


def sift(text: str) -> list[Token] | None:
    """The page's links and relevant tags, or None if the page must be parsed whole."""
    if len(text) > _LONGEST or "\0" in text:
        return None
    tokens = _TOKEN.findall(text)
    return None if any(unsure for _, _, unsure in tokens[-2:]) else tokens


def elements_among(tokens: list[Token]) -> Iterator[str]:
    return filter(None, map(itemgetter(1), tokens))


def is_idle(element: str) -> bool:
    """Whether it holds no link. A conditional comment and a whole menu are kept only for guesses."""
    if element.startswith("<svg"):
        lowered = element.lower()
        return not any(word in lowered for word in _DRAWING_MAY_NAME)
    return element[1] == "!" or (element.startswith("<select") and element.endswith("</select>"))


def for_parser(tokens: list[Token]) -> FilteredMarkup:
    kept: list[str] = []
    runs: dict[str | None, list[str]] = {}
    run: list[str] | None = None
    seen = {""}
    for quoted, tag, _ in tokens:
        if quoted not in seen:
            seen.add(quoted)
            if run is None:
                kept.append(f"<{RUN} href={len(runs)}></{RUN}>")
                run = runs[str(len(runs))] = []
            run.append(quoted[1:].replace("&amp;", "&"))
        elif tag and not is_idle(tag):
            kept.append(_TABLE_PART.sub("<wbr", tag) if tag[1] in "tT" else tag)
            run = None
    return FilteredMarkup("".join(kept), runs)
