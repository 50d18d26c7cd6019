"""Speeds up HTML parsing by first dropping the tags that hold no URL, which are most of a page.

One regular expression drops them and extracts plain links. Everything else goes to the parser unchanged. If
dropping a tag could change how the parser reads the rest, the page is parsed whole instead.
"""

import re
from typing import NamedTuple

from hirsel.shared.base.jit_patterns import JitPattern, MatchLimit
from hirsel.shared.web.links.elements import URL_ATTRIBUTES
from hirsel.shared.web.links.found import Hop
from hirsel.shared.web.links.relations import hop_for_relation

RUN = "plain-links"  # the element that stands for a run of plain links; its href is the run's number
_LONGEST = 4 * 2**20  # bytes; a longer page is parsed in slices, which bounds its memory

_SPACES = r" \t\n\r\f"
_SPACE = f"[{_SPACES}]"
_NAME_END = f"(?=[{_SPACES}/>])"
_RAW_TEXT = ("style", "title", "textarea", "xmp", "iframe", "noembed", "noframes")
_UNSURE = "|".join(("script", *_RAW_TEXT, "svg", "math", "frameset", "plaintext", RUN))
_TELLING = "meta|param|template|noscript|select|head|body|video"  # kept even without a URL attribute


def _value(content: str) -> str:
    """An attribute's value, in either quotes or none. In `content`, END stands for the characters that end it."""
    double, single, bare = (content.replace("END", end) for end in ('"', "'", f"{_SPACES}>\"'"))
    return f"""(?|"{double}"|'{single}'|(?![{_SPACES}>]){bare}(?=[{_SPACES}>]))"""


_TELLING_ATTRIBUTE = "|".join(sorted({*URL_ATTRIBUTES, "srcdoc", "flashvars"}))
# Guesses are made from JSON and code, and from data-* attributes and handlers that have a mark of an address.
_NO_CODE = r"(?![{\[]|\s*+javascript:)"
_WORDS = _value(f"{_NO_CODE}[^END]*+")
_UNMARKED = _value(r"(?:[^END/.?<&\\]++|&(?:quot|amp);)*+")
_PLAIN_STYLE = _value(f"{_NO_CODE}[^END(&]*+")
_NO_GUESS = rf"(?:data-|on)[\w:-]*+(?:={_UNMARKED})?+|(?!data-|on)[a-z][\w:-]*+(?:={_WORDS})?+"
_IDLE_ATTRIBUTES = rf"""(?:{_SPACE}++(?>(?:class|id|title|xmlns|lang|xml:lang|name|align)="{_NO_CODE}[^"]*+"
                                       |(?!(?:{_TELLING_ATTRIBUTE})(?![\w:-]))(?:{_NO_GUESS})
                                       |style={_PLAIN_STYLE}))*+"""
_IDLE = rf"{_IDLE_ATTRIBUTES}{_SPACE}*+/?>"
_COMMON = "span|div|code|p|li|td|em|dt|dd|tr|ul|strong"  # tried first, to skip the look-ahead
_IDLE_TAG = rf"""/(?!{_TELLING})[a-z][a-z0-9-]*+>|(?:{_COMMON})(?:[ ]class="[^"]*+">|>)
                 |(?!a[ ]href|(?:{_UNSURE}|{_TELLING}){_NAME_END})[a-z][a-z0-9-]*+{_IDLE}"""
_COMMENT = r"!--(?!-?>|\[if)(?:[^-]++|-(?!-!?>))*+-->|!doctype[^>]*+>|\?[^>]*+>|(?![a-z!?/])"
_CONDITIONAL = r"!--\[if(?:[^-]++|-(?!-!?>))*+-->"
_MENU = rf"select{_IDLE}(?:[^<]*+</?opt(?:ion|group){_IDLE})*+[^<]*+</select>"

_ATTRIBUTE = rf"""[\w:@.-]++(?:=(?:"[^"]*+"|'[^']*+'|[^{_SPACES}>"'][^{_SPACES}>]*+))?+"""
_ATTRIBUTES = rf"(?:{_SPACE}++{_ATTRIBUTE})*+{_SPACE}*+/?>"
_TAG = rf"(?!(?:{_UNSURE}){_NAME_END})/?[a-z][\w:-]*+{_ATTRIBUTES}"
# After "<!--", a "<script" changes where the script ends.
_SCRIPT = (
    rf"""script{_ATTRIBUTES}(?:[^<]++|<(?!/script|!--))*+(?:<!--(?:[^<]++|<(?!/?script))*+)?+</script>"""
)
_TEXT_ELEMENT = "|".join(rf"{name}{_ATTRIBUTES}(?:[^<]++|<(?!/{name}))*+</{name}>" for name in _RAW_TEXT)
_DRAWING = (
    rf"""svg{_ATTRIBUTES}(?:[^<]*+<(?:title>[^<]*+</title>|(?!/svg|/?(?:{_TELLING})){_TAG}))*+[^<]*+</svg>"""
)

# These differ on every page of a site, so a cache of elements would not help.
_OWN_RELATIONS = ("alternate", "canonical", "next", "prev", "shortlink", "up")
_RELATION = "|".join(name for name in _OWN_RELATIONS if hop_for_relation(name) is Hop.LINK)
_LEADS_TO_PAGE = rf"(?=(?:{_SPACE}++(?!rel\b){_ATTRIBUTE})*+{_SPACE}++rel={_value(f'(?:{_RELATION})')})"
_REFERENCE = _value(rf'{_NO_CODE}((?:[^END"\#&]++|&(?:(?-i:amp;)|[a-z0-9]++=))*+)(?:\#[^END]*+)?+')
_PLAIN_LINK = rf"(?|(a)|(l)ink{_LEADS_TO_PAGE}){_IDLE_ATTRIBUTES}{_SPACE}++href={_REFERENCE}{_IDLE}"

_TOKEN = JitPattern(
    rf"""(?isx)(?:[^<]*+<(?>{_IDLE_TAG}|{_COMMENT}))*+[^<]*+
         (?|<{_PLAIN_LINK}|(<(?:{_MENU}|{_CONDITIONAL}|{_TAG}|{_SCRIPT}|{_TEXT_ELEMENT}|{_DRAWING}))
           |(<).*+|\z)""".encode()
)
_DRAWING_MAY_NAME = JitPattern(rb"(?i)href|src|url|image|data|background|poster|import|\\|&\#|&bsol")
# The parser drops a cell that is outside a table, which would lose its `background` attribute.
_TABLE_PART = re.compile(rf"\A<t(?:[dhr]|able|body|head|foot){_NAME_END}", re.ASCII | re.IGNORECASE)

# An element, which starts with "<". Or a plain link: its tag's first letter, then its reference as written.
Token = str


class FilteredMarkup(NamedTuple):
    markup: str
    runs: dict[str | None, list[str]]  # each run's references, in order, without fragments


def sift(markup: bytes) -> list[Token] | None:
    """The links and relevant tags of a page in UTF-8, or None if it must be parsed whole."""
    if len(markup) > _LONGEST or b"\0" in markup:
        return None
    try:
        kept = _TOKEN.sub(b"\0$1$2", markup).rstrip(b"\0")
    except MatchLimit:
        return None
    return None if kept.endswith(b"\0<") else kept.decode(errors="replace").split("\0")[1:]


def reference_of(plain_link: Token) -> str:
    return plain_link[1:].replace("&amp;", "&")


def is_idle(element: str) -> bool:
    """Whether it holds no link. A conditional comment and a whole menu are kept only for guesses."""
    if element.startswith("<svg"):
        return not _DRAWING_MAY_NAME.is_in(element.encode())
    return element[1] == "!" or (element.startswith("<select") and element.endswith("</select>"))


def for_parser(tokens: list[Token]) -> FilteredMarkup:
    kept: list[str] = []
    runs: dict[str | None, list[str]] = {}
    run: list[str] | None = None
    seen = set()
    for token in tokens:
        if token[0] == "<":
            if not is_idle(token):
                kept.append(_TABLE_PART.sub("<wbr", token) if token[1] in "tT" else token)
                run = None
        elif token[0] in "lL":  # unlike a run, it does not end the page's head
            kept.append(f'<link href="{token[1:]}">')
            run = None
        elif token not in seen:
            seen.add(token)
            if run is None:
                kept.append(f"<{RUN} href={len(runs)}></{RUN}>")
                run = runs[str(len(runs))] = []
            run.append(reference_of(token))
    return FilteredMarkup("".join(kept), runs)
