"""What sets a page apart from others of its template, in ways that may make its scripts load something else.

Titles, ids and counts differ on every page and say nothing, so values count only where they switch or name a feature.
All markup here is in lower case.
"""

import re
from collections.abc import Iterator

from hirsel.shared.base.jit_patterns import JitPattern

_FEATURE = (
    rb"module|plugin|component|widget|controller|feature|librar|require|import|bundle|chunk|extension|deps"
)
_SETTING = JitPattern(
    rb"""(?<![\w$.-])([a-z_$][\w$.-]{0,60}+)["']?\s{0,9}[:=]\s{0,9}(true|!0|\[[^\[\]{}]{0,8000}\]|["'][^"'\s]{1,80}["'])?"""
)
_NAMES_FEATURES = re.compile(_FEATURE)
_QUOTED = re.compile(rb"""["']([^"'\s,]{1,200})["']""")
# A value with ":" or "=" could be mistaken for code, as the title "Talk:Sheep" could. Other strings are skipped,
# and so is one that never ends, or each of its escaped quotes would start the search for its end again.
_PROSE = JitPattern(
    rb"""(["'])(?:(?!\1)[^\\\n:=]|\\[^\n:=])*+(\\?[:=])?+(?:(?!\1)[^\\\n]|\\.)*+(*SKIP)\1(*SKIP)(?(2)(?!\s*+:)|(*FAIL))"""
)
_SCRIPT_NAME = JitPattern(rb"""/?([\w.-]{1,80}\.m?js)["'?]""")
_LOADER_CALL = JitPattern(
    rb"(?:require|import|\.using|\.load|\.use)\(\s*(\[[^\]]{0,2000}\]|[\"'][^\"']{1,200}[\"'])"
)
_VERSION_PARAMETER = re.compile(rb"(?:_|v|ver|version|t|ts|rev|hash|build|digest|cb|nonce)(?:=|$)|[^=]*$")

_CLASS = rb"""class=(?|"([^"<>]{%d,300})|'([^'<>]{%d,300})|([\w-]{1,80}))"""
_CLASSES = JitPattern(_CLASS % (3, 3))  # highlighted code has thousands of shorter ones
_FIRST_CLASS = JitPattern(_CLASS % (1, 1))
_WIDGET_WORD = JitPattern(
    rb"""(?x)sortable|collaps|accordion|carousel|slide[rs]|swiper|galer|galler|lightbox|fancybox|toggle|lazy|dropdown|modal
    |popup|popover|tooltip|player|chart|mermaid|viewer|zoom|pager|paginat|load-?more|infinite|datatable
    |(?<![a-z])(?:tabs?|tabbed|map|math)(?![a-z])|(?<![\w-])js-[a-z-]+"""
)
_CONTROL = JitPattern(rb"<(button|select|details|dialog|canvas|video|audio|template)\b([^<>]{0,500})")
_ROLE = JitPattern(rb"""role=["']?(tab|button|menu|dialog|slider|listbox|combobox|switch|tree|grid|feed)\b""")
_STATE = JitPattern(rb"aria-(expanded|haspopup|controls|pressed|sort)\b")
_DIRECTIVE = JitPattern(rb"-(?:(?<=\shx-)|(?<=\sx-)|(?<=\sv-)|(?<=\sng-)|(?<=\sup-))([a-z]++)[\w:.-]{0,60}+=")
_FEATURE_ATTRIBUTE = JitPattern(rb"""data-(?:[a-z]+-)?(?:%b|toggle)[a-z]*=["']?([\w./ -]{1,80})""" % _FEATURE)
_HANDLER = JitPattern(
    rb"""(?x)on(?<=[\s"']on)(?:click|dblclick|change|input|submit|focus|key[a-z]+|mouse[a-z]+|pointer[a-z]+|touch[a-z]+)
    =["']?\s*(?:return\s+)?([a-z_$][\w.$]{0,60})"""
)
_SCRIPT_LINK = JitPattern(rb"""javascript:(?<=[="']javascript:)(?!void)\s*([a-z_$][\w.$]{0,60})""")


def handlers_in(markup: bytes) -> set[bytes]:
    """What the page's inline handlers and `javascript:` links call."""
    return {*_HANDLER.findall(markup), *_SCRIPT_LINK.findall(markup)}


def controls_in(markup: bytes) -> Iterator[bytes]:
    """The kinds of control, and of the elements that libraries turn into controls."""
    yield from _WIDGET_WORD.findall(b" ".join(set(_CLASSES.findall(markup))), b"$0")
    for control in set(_CONTROL.findall(markup, b"$1>$2")):
        tag, _, attributes = control.partition(b">")
        classes = _FIRST_CLASS.findall(attributes) if tag == b"button" else ()
        yield tag + classes[0].partition(b" ")[0] if classes else tag
    for pattern in (_ROLE, _STATE, _DIRECTIVE, _FEATURE_ATTRIBUTE):
        yield from pattern.findall(markup)


def source_traits(source: bytes) -> Iterator[bytes]:
    """A script's folder, and the parameters by which a loader such as load.php?modules=… is told what to send."""
    path, _, query = source.replace(b"&amp;", b"&").partition(b"?")
    yield path.rpartition(b"/")[0].rpartition(b"/")[2].strip(b".")
    yield from (each for each in query.split(b"&") if not _VERSION_PARAMETER.match(each))


def configuration_in(code: bytes) -> Iterator[bytes]:
    """The names that an inline script or a block of JSON sets, its switches, and the modules that it lists."""
    for setting in set(_SETTING.findall(_PROSE.sub(b'""', code), b"$1=$2")):
        name, _, value = setting.partition(b"=")
        yield name + b"=true" if value in (b"true", b"!0") else name
        if value and _NAMES_FEATURES.search(name):
            yield from _QUOTED.findall(value)
    for names in _LOADER_CALL.findall(code):
        yield from _QUOTED.findall(names)
    if b".js" in code or b".mjs" in code:
        yield from _SCRIPT_NAME.findall(code)
