"""What sets a page apart from others of its template, in ways that may make its scripts load something else.

Titles, ids and counts differ on every page and say nothing, so values count only where they switch or name a feature.
All markup here is in lower case.
"""

import re
from collections.abc import Iterator

_LONGEST_CONFIGURATION = 64 * 1024
_FEATURE = (
    rb"module|plugin|component|widget|controller|feature|librar|require|import|bundle|chunk|extension|deps"
)
_SETTING = re.compile(
    rb"""(?<![\w$.-])([a-z_$][\w$.-]{0,60}+)["']?\s{0,9}[:=]\s{0,9}(true|!0|\[[^\[\]{}]{0,8000}\]|["'][^"'\s]{1,80}["'])?"""
)
_NAMES_FEATURES = re.compile(_FEATURE)
_QUOTED = re.compile(rb"""["']([^"'\s,]{1,200})["']""")
_STRING_VALUE = re.compile(rb""""(?:[^"\\\n]|\\.)*+"(\s*:)?|'(?:[^'\\\n]|\\.)*+'(\s*:)?""")
_SCRIPT_NAME = re.compile(rb"""/?([\w.-]{1,80}\.m?js)["'?]""")
_LOADER_CALL = re.compile(
    rb"(?:require|import|\.using|\.load|\.use)\(\s*(\[[^\]]{0,2000}\]|[\"'][^\"']{1,200}[\"'])"
)
_VERSION_PARAMETER = re.compile(rb"(?:_|v|ver|version|t|ts|rev|hash|build|digest|cb|nonce)(?:=|$)|[^=]*$")

_CLASSES = re.compile(rb"""class=(?:"([^"<>]{1,300})|'([^'<>]{1,300})|([\w-]{1,80}))""")
_WIDGET_WORD = re.compile(
    rb"""sortable|collaps|accordion|carousel|slide[rs]|swiper|galer|galler|lightbox|fancybox|toggle|lazy|dropdown|modal
    |popup|popover|tooltip|player|chart|mermaid|viewer|zoom|pager|paginat|load-?more|infinite|datatable
    |(?<![a-z])(?:tabs?|tabbed|map|math)(?![a-z])|(?<![\w-])js-[a-z-]+""",
    re.VERBOSE,
)
_CONTROL = re.compile(rb"<(button|select|details|dialog|canvas|video|audio|template)\b([^<>]{0,500})")
_ROLE = re.compile(rb"""role=["']?(tab|button|menu|dialog|slider|listbox|combobox|switch|tree|grid|feed)\b""")
_STATE = re.compile(rb"aria-(expanded|haspopup|controls|pressed|sort)\b")
_DIRECTIVE = re.compile(rb"-(?:(?<=\shx-)|(?<=\sx-)|(?<=\sv-)|(?<=\sng-)|(?<=\sup-))([a-z]++)[\w:.-]{0,60}+=")
_FEATURE_ATTRIBUTE = re.compile(rb"""data-(?:[a-z]+-)?(?:%b|toggle)[a-z]*=["']?([\w./ -]{1,80})""" % _FEATURE)
_HANDLER = re.compile(
    rb"""on(?<=[\s"']on)(?:click|dblclick|change|input|submit|focus|key[a-z]+|mouse[a-z]+|pointer[a-z]+|touch[a-z]+)
    =["']?\s*(?:return\s+)?([a-z_$][\w.$]{0,60})""",
    re.VERBOSE,
)
_SCRIPT_LINK = re.compile(rb"""javascript:(?<=[="']javascript:)(?!void)\s*([a-z_$][\w.$]{0,60})""")


def handlers_in(markup: bytes) -> set[bytes]:
    """What the page's inline handlers and `javascript:` links call."""
    return {*_HANDLER.findall(markup), *_SCRIPT_LINK.findall(markup)}


def controls_in(markup: bytes) -> Iterator[bytes]:
    """The kinds of control, and of the elements that libraries turn into controls."""
    classes = b" ".join(b"".join(each) for each in set(_CLASSES.findall(markup)))
    yield from _WIDGET_WORD.findall(classes)
    for tag, attributes in set(_CONTROL.findall(markup)):
        named = _CLASSES.search(attributes) if tag == b"button" else None
        yield tag + (b"".join(named.groups(b"")).partition(b" ")[0] if named else b"")
    for pattern in (_ROLE, _STATE, _DIRECTIVE, _FEATURE_ATTRIBUTE):
        yield from pattern.findall(markup)


def source_traits(source: bytes) -> Iterator[bytes]:
    """A script's folder, and the parameters by which a loader such as load.php?modules=… is told what to send."""
    path, _, query = source.replace(b"&amp;", b"&").partition(b"?")
    yield path.rpartition(b"/")[0].rpartition(b"/")[2].strip(b".")
    yield from (each for each in query.split(b"&") if not _VERSION_PARAMETER.match(each))


def configuration_in(code: bytes) -> Iterator[bytes]:
    """The names that an inline script or a block of JSON sets, its switches, and the modules that it lists."""
    code = code[:_LONGEST_CONFIGURATION]
    for name, value in _SETTING.findall(_STRING_VALUE.sub(_unless_prose, code)):
        yield name + b"=true" if value in (b"true", b"!0") else name
        if value and _NAMES_FEATURES.search(name):
            yield from _QUOTED.findall(value)
    for names in _LOADER_CALL.findall(code):
        yield from _QUOTED.findall(names)
    if b".js" in code or b".mjs" in code:
        yield from _SCRIPT_NAME.findall(code)


def _unless_prose(string: re.Match[bytes]) -> bytes:
    """Empties a value that could be mistaken for code, such as the title "Talk:Sheep"."""
    is_key = string[1] or string[2]
    return string[0] if is_key or not any(mark in string[0] for mark in b":=") else b'""'
