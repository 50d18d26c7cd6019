"""Knowing a page that shows nothing but a request for consent or for payment."""

import re

_LONGEST = 3000  # characters
_LEAST_SHARE = 0.4  # of the text, in lines that speak of it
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
    """`consent` or `paywall`. It takes two different words for it, in much of a short text."""
    if len(text) > _LONGEST:
        return None
    lines = [line.strip() for line in text.lower().splitlines()]
    for kind, words in _WORDS.items():
        about = [line for line in lines if words.search(line)]
        is_most = sum(map(len, about)) >= _LEAST_SHARE * sum(map(len, lines))
        if is_most and len(set(words.findall("\n".join(about)))) > 1:
            return kind
    return None
