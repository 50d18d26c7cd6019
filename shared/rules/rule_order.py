"""Finds the rules of a policy that an earlier rule keeps from applying.

Patterns cannot be compared in general, so each is tried on examples. A rule with no example is not judged.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from hirsel.shared.base.regexes import SlowPattern
from hirsel.shared.rules.policy import PatternRule, applies

MOST_JUDGED = 100
_SEED, _ELSEWHERE = "seed.example", "127.0.0.9:81"
_SEEDS = (f"https://{_SEED}/",)
_ANY_TYPE = ("text/html", "image/png", "video/mp4", "application/pdf", "font/woff2", "x/y")
_STAND_INS = {r"\d": "1", r"\w": "w", ".*": "x", ".+": "x", "[0-9]": "1", "[^/]": "x", "https?": "https"}
_TOKEN = re.compile(r"https\?|\.[*+]|(\\[dw]|\[0-9\]|\[\^/\])(?:[+*]|\{+(\d\d?),?\d*\}+)?|\\\W|[\^$]")


class ShadowedRule(NamedTuple):
    place: int
    behind: int  # the earlier rule that decides
    on_own_site: bool  # it may still apply on other sites than the seed's

    def in_words(self) -> str:
        where = " on the seed's own site" if self.on_own_site else ""
        return f"never applies{where}, because rule {self.behind + 1} decides first"


def unreachable(rules: Sequence[PatternRule], *, of_types: bool = False) -> list[ShadowedRule]:
    found = []
    for place in range(1, min(len(rules), MOST_JUDGED)):
        with suppress(SlowPattern):
            if each := _judge(rules, place, of_types):
                found.append(each)
    return found


def _judge(rules: Sequence[PatternRule], place: int, of_types: bool) -> ShadowedRule | None:
    rule, earlier = rules[place], list(enumerate(rules[:place]))
    anything = _ANY_TYPE if of_types else [*_urls("", _SEED), *_urls("", _ELSEWHERE)]
    for at, other in earlier:
        is_repeated = (other.pattern, _is_inverted(other)) == (rule.pattern, _is_inverted(rule))
        has_opposite = any(
            each.pattern == other.pattern and _is_inverted(each) != _is_inverted(other) for each in rules[:at]
        )
        if is_repeated or has_opposite or _takes_all(other, anything):
            return ShadowedRule(place, at, False)
    if rule.pattern is None or _is_inverted(rule):
        return None
    texts = _texts_in(rule.pattern)
    for hosts in ((_SEED, _ELSEWHERE), (_SEED,)):
        made = (
            [each for text in texts for each in (text, f"x/{text}", f"{text}x", f"{text}/x")]
            if of_types
            else [url for text in texts for host in hosts for url in _urls(text, host)]
        )
        examples = [each for each in made if applies(rule, each, _SEEDS)]
        for at, other in earlier:
            if examples and _takes_all(other, examples):
                return ShadowedRule(place, at, len(hosts) == 1)
    return None


def _is_inverted(rule: PatternRule) -> bool:
    return rule.match == "DOES_NOT_MATCH"


def _takes_all(rule: PatternRule, examples: Sequence[str]) -> bool:
    """An inverted rule takes any made-up example, which says nothing of real ones."""
    return not _is_inverted(rule) and all(applies(rule, each, _SEEDS) for each in examples)


def _texts_in(pattern: str) -> list[str]:
    """Some text that each alternative of a simple pattern may match."""

    def stand_in(token: re.Match[str]) -> str:
        written = token[1] or token[0]
        return _STAND_INS.get(written, written[1:]) * int(token[2] or 1)

    group = re.fullmatch(r"([^()]*)\((?:\?:)?([^()]*)\)([^()]*)", pattern)
    before, choices, after = group.groups() if group else ("", pattern, "")
    return [_TOKEN.sub(stand_in, before + choice + after) for choice in choices.split("|")[:10]]


def _urls(text: str, host: str) -> Iterator[str]:
    for scheme in ("http", "https"):
        yield f"{scheme}://{host}/{text.removeprefix('/')}"
        yield f"{scheme}://{host}/Z9/{text}"
        yield f"{scheme}://{host}/{text}q.z?7=7"
