"""Detects a page that shows only a cookie consent screen or a paywall."""

from hirsel.shared.base.jit_patterns import JitTextPattern

_LONGEST = 3000  # characters
_LEAST_SHARE = 0.4  # of the text must be in lines that have one of _WORDS
_WORDS = {
    "consent": JitTextPattern(
        r"cookie|consent|your privacy|privacy (?:choices|settings)|our partners|personal data|\baccept"
        r"|\bagree|before you continue|zustimm|einwillig|akzeptier|aceptar|accett|toestemming"
    ),
    "paywall": JitTextPattern(
        r"subscri(?:be\b|ber|ption)|paywall|(?:continue|keep) reading|free articles|unlimited access"
        r"|(?:members|subscribers) only|(?:sign|log) in to (?:read|continue)|abonn|suscr[ií]|weiterlesen"
    ),
}


def screen_in(text: str) -> str | None:
    """`consent` or `paywall`, if the text is short, is largely about that, and has two different keywords."""
    if len(text) > _LONGEST:
        return None
    text = text.lower()
    for kind, words in _WORDS.items():
        if len(set(words.findall(text, "$0"))) > 1:
            lines = [line.strip() for line in text.splitlines()]
            about = [line for line in lines if words.is_in(line)]
            if sum(map(len, about)) >= _LEAST_SHARE * sum(map(len, lines)):
                return kind
    return None
