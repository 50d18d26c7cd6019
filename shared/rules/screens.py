"""Detects a page that shows only a cookie consent screen or a paywall."""

import re

_LONGEST = 3000  # characters
_LEAST_SHARE = 0.4  # of the text must be in lines that have one of _WORDS
_WORDS = {
    "consent": re.compile(
        r"cookie|consent|your privacy|privacy (?:choices|settings)|our partners|personal data|\baccept|\bagree"
        r"|before you continue|zustimm|einwillig|akzeptier|aceptar|accett|toestemming"
    ),
    "paywall": re.compile(
        r"subscri(?:be\b|ber|ption)|paywall|(?:continue|keep) reading|free articles|(?:members|subscribers) only"
        r"|unlimited access|(?:sign|log) in to (?:read|continue)|abonn|suscr[ií]|weiterlesen"
    ),
}


def screen_in(text: str) -> str | None:
    """`consent` or `paywall`, if the text is short, is largely about that, and has two different keywords."""
    if len(text) > _LONGEST:
        return None
    lines = [line.strip() for line in text.lower().splitlines()]
    for kind, words in _WORDS.items():
        about = [line for line in lines if words.search(line)]
        is_most = sum(map(len, about)) >= _LEAST_SHARE * sum(map(len, lines))
        if is_most and len(set(words.findall("\n".join(about)))) > 1:
            return kind
    return None
