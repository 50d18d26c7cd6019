"""Removes cache busters: query parameters that a script adds to defeat caches, and that differ on each run.

pywb's process uses this too, so it imports only the standard library. It works on lower-case CDX keys.
"""

import re

_CLOCK = r"[12]\d{9}(?:\d{3})?(?:\.\d+)?"  # seconds or milliseconds since 1970
_FRACTION = r"0?\.[0-9a-z]{8,}"
_CERTAIN = re.compile(
    rf"""_=.*
    | (?:cb|_dc|_t|_ts|rnd|rand|random|(?:no|un)[-_]?cache|(?:cache)?[-_]?bust(?:er)?)=(?=.*\d).{{3,}}
    | (?:(?:t|ts|time|timestamp|now|r|v|z|ord|cache)=)?{_CLOCK}=?
    | (?:(?:t|r|v|x|z|ord|cache)=)?{_FRACTION}=?""",
    re.VERBOSE,
)
# Less certain: these may select content, as a timestamp does in a feed's `before=`.
_LIKELY = re.compile(
    rf"(?:utm_\w+|fbclid)=.*|(?!(?:\w*id|before|after|cursor)=)[^=]*=(?:{_CLOCK}|{_FRACTION})"
)
_CALLBACK_NUMBER = re.compile(r"(?<==jquery)\d+_\d+|(?<==jsonp)[\d_]+")


def without_cache_busters(key: str, *, likely_too: bool = False) -> str:
    path, _, query = key.partition("?")
    kept = [
        _CALLBACK_NUMBER.sub("", parameter)
        for parameter in query.split("&")
        if parameter and not (_CERTAIN.fullmatch(parameter) or (likely_too and _LIKELY.fullmatch(parameter)))
    ]
    return f"{path}?{'&'.join(kept)}" if kept else path
