"""Session ids and other random ids, which make one page look like many."""

import re

_SESSION = re.compile(
    r"(?<=[?&;])(?:([\w.-]{0,30}sess(?:ion)?[_-]?id)=[\w.,%-]+"
    r"|([\w.-]{0,30}(?:sess|token|nonce)[\w.-]{0,30}|[\w.-]{0,30}sid|s)=[\w-]{16,})",
    re.IGNORECASE,
)
# Never matches the last path segment, where such a string is far more often the page's name.
_RANDOM_ID = re.compile(r"(?<![0-9a-z])(?=[a-z]{0,64}\d)[0-9a-z]{16,}+(?=[^/?]{0,8}/|[&;]|$)", re.IGNORECASE)


def without_session(url: str) -> str:
    """The URL without the values of parameters that are named like session ids."""
    return _SESSION.sub(lambda found: found[1] or found[2], url) if "=" in url else url


def without_random_ids(url: str) -> str:
    """The URL with `*` for each long run of letters and digits in a folder name or a parameter's value."""
    start = url.find("/", 8)
    path, mark, query = url[start:].partition("?")
    folders, _, name = path.rpartition("/")
    return f"{url[:start]}{_RANDOM_ID.sub('*', folders + '/')}{name}{mark}{_RANDOM_ID.sub('*', query)}"
