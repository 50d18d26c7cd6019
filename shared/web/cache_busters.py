"""Removes the query parameters that differ each time a script runs: cache busters, counters and tokens.

pywb's process uses this too, so it imports only the standard library. It works on lower-case CDX keys.
"""

import re

_CLOCK = r"[12]\d{9}(?:\d{3})?(?:\.\d+)?"  # seconds or milliseconds since 1970
_FRACTION = r"0?\.[0-9a-z]{8,}"
_CERTAIN = re.compile(
    rf"""_=.*
    | (?:cb|_dc|_t|_ts|rnd|rand|random|(?:no|un)[-_]?cache|(?:cache)?[-_]?bust(?:er)?)=(?=.*\d).{{3,}}
    | (?:(?:t|ts|time|timestamp|now|r|v|z|ord|cache)=)?{_CLOCK}=?
    | (?:(?:t|r|v|x|z|ord|cache)=)?{_FRACTION}=?
    | nd={_CLOCK} | secho=\d+
    | (?:[\w.-]*(?:csrf|xsrf|nonce)[\w.-]*|(?:_|authenticity_|access_|__requestverification)token|sesskey)=.*""",
    re.VERBOSE,
)
# Less certain: these may select content, as a timestamp does in a feed's `before=`.
_LIKELY = re.compile(
    rf"(?:utm_\w+|fbclid)=.*|(?!(?:\w*id|before|after|cursor)=)[^=]*=(?:{_CLOCK}|{_FRACTION})"
)
# These are counters or state only in certain company: `draw=7` alone may be a lottery's seventh.
_BY_COMPANY = (
    (re.compile(r"(?<![^&])start="), re.compile(r"draw=\d+")),
    (re.compile(r"^(?!.*(?<![^&])id\.2_=).*(?<![^&])jsonrpc="), re.compile("id=.*")),
    (re.compile(r"(?<![^&])action="), re.compile("security=[0-9a-f]{10}")),
    (re.compile(r"__eventargument=page(?:\$|%24)\d"), re.compile(r"__(?:viewstate\w*|eventvalidation)=.*")),
)
_CALLBACK_NUMBER = re.compile(r"(?<==jquery)\d+_\d+|(?<==jsonp)[\d_]+")


def without_cache_busters(key: str, *, likely_too: bool = False) -> str:
    path, _, query = key.partition("?")
    idle = [_CERTAIN, *(pattern for company, pattern in _BY_COMPANY if company.search(query))]
    idle += [_LIKELY] if likely_too else []
    kept = [
        _CALLBACK_NUMBER.sub("", parameter)
        for parameter in query.split("&")
        if parameter and not any(pattern.fullmatch(parameter) for pattern in idle)
    ]
    return f"{path}?{'&'.join(kept)}" if kept else path
