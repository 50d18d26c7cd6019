"""The language, currency or look that a URL asks for. Each such variant of a site has cookies of its own.

A URL that is wrongly taken for one only gets a session of its own, so the rules err on that side.
"""

import re
from functools import lru_cache
from itertools import pairwise
from urllib.parse import unquote

from hirsel.shared.web.http.cookie_roles import names_a_choice
from hirsel.shared.web.urls import split

_SETTING = (
    r"(lang(uage)?|locale|culture|lng|iaith|sprache|idioma|currency|theme|skin|mobile|desktop|layout|country|region"
    r"|store|contrast|(font|text).?size|(dark|night).?mode|full.?site|pref(erence)?s?)"
)
_VERB = r"(set|switch(er)?|change|toggle|select|choose|use)"
_KEY = re.compile(
    rf"(.*[\W_]|set|use|ui|site)?({_SETTING}[\W_]?(id|code)?|hl|l|cur|curr|ccy|dark|nomo|noamp)"
)
_VAGUE_KEY = re.compile(r"(use|set)?(view|mode|format|display|style|site|version|device)")
_VAGUE_VALUE = re.compile(r"full|print|text|lite|basic|grid|list|large|wide|m")
_SWITCH = re.compile(rf"{_VERB}.?(to.?)?({_SETTING}|view|mode|style|dark)|({_SETTING}|view).?{_VERB}")
_ONE_SETTING = re.compile(_SETTING)
_ENDING = re.compile(r"\.(php|aspx?|jsp|do|action|s?html?)$")
_LONGEST_VALUE = 16


def choices_in(url: str, home: str) -> frozenset[str]:
    """`home` is the seed's host, whose own name chooses nothing."""
    parts = split(url)
    label = parts.host.partition(".")[0]
    by_host = parts.host != home and parts.host.count(".") > 1 and (label == "m" or names_a_choice(label))
    return _in_target(parts.target) | ({label} if by_host else set())


def is_switch(url: str) -> bool:
    """Whether its only purpose is to change a setting, as with /set-language/cy or /currency/switch."""
    steps = _steps(split(url).target)
    pairs = (f"{first}/{second}" for first, second in pairwise(steps))
    return any(_SWITCH.fullmatch(each) for each in (*steps, *pairs))


def _steps(target: str) -> list[str]:
    path = target[:2000].partition("?")[0].lower()
    return [_ENDING.sub("", step) for step in path.split("/") if 0 < len(step) < 40]


@lru_cache(1024)
def _in_target(target: str) -> frozenset[str]:
    steps = _steps(target)
    found = {step for step in steps if names_a_choice(step)} | ({"m"} if steps[:1] == ["m"] else set())
    for step, following in pairwise([*steps, ""]):
        is_set = _SWITCH.fullmatch(step) or _SWITCH.fullmatch(f"{step}/{following}")
        if is_set or (_ONE_SETTING.fullmatch(step) and following == steps[-1] and len(following) < 9):
            found.add(following if names_a_choice(following) else f"{step}/{following[:_LONGEST_VALUE]}")
    for pair in re.split("[&;]", target[:2000].partition("?")[2].lower()):
        key, _, value = map(unquote, pair.partition("="))
        if names_a_choice(value):
            found.add(value)
        elif len(key) < 40 and len(value) <= _LONGEST_VALUE and _is_a_setting(key, value):
            found.add(f"{key}={value}")
    return frozenset(each for each in found if each.isprintable())


def _is_a_setting(key: str, value: str) -> bool:
    if key == "m":  # the mobile view on Blogger, but a month on WordPress
        return value in ("0", "1")
    return bool(_KEY.fullmatch(key) or (_VAGUE_KEY.fullmatch(key) and _VAGUE_VALUE.fullmatch(value)))
