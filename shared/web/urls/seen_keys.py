"""When two URLs count as the same page. If in doubt they differ: losing a page is worse than fetching it twice."""

import re
import string
from functools import lru_cache
from urllib.parse import unquote

_UNRESERVED = frozenset(string.ascii_letters + string.digits + "-._~")
_ESCAPE = re.compile(r"%[0-9A-Fa-f]{2}")
_STRAY_PERCENT = re.compile(r"%(?![0-9A-Fa-f]{2})")
_PATH_PARAMETER = re.compile(r";([^;/=]+)=[^;/]*")


def seen_key(url: str, normalise: bool = True, strip_parameters: tuple[str, ...] = ()) -> str:
    """The seen-set key of a resolved URL. Without `normalise` it is the URL itself."""
    if not normalise or not ("?" in url or "%" in url or ";" in url):
        return url
    unwanted = _lower_cased(strip_parameters)
    path, mark, query = _fold_escapes(url).partition("?")
    if unwanted and ";" in path:
        path = _without_path_parameters(path, unwanted)
    if not mark:
        return path
    # The sort is stable and by name alone: the order of a repeated name's values may matter.
    kept = sorted((pair for pair in query.split("&") if _name(pair) not in unwanted), key=_name)
    return f"{path}?{'&'.join(kept)}" if kept else path


@lru_cache(maxsize=256)
def _lower_cased(names: tuple[str, ...]) -> frozenset[str]:
    return frozenset(name.lower() for name in names if name)


def _name(pair: str) -> str:
    return unquote(pair.partition("=")[0]).lower()


def _without_path_parameters(url: str, unwanted: frozenset[str]) -> str:
    start = url.find("/", 8)
    path = _PATH_PARAMETER.sub(lambda found: "" if found[1].lower() in unwanted else found[0], url[start:])
    return url[:start] + path


def _fold_escapes(url: str) -> str:
    # Next to a stray percent sign, unescaping could create a new escape: %%32F is not %2F.
    if "%" not in url or _STRAY_PERCENT.search(url):
        return url
    return _ESCAPE.sub(_fold_escape, url)


def _fold_escape(escape: re.Match[str]) -> str:
    character = chr(int(escape[0][1:], 16))
    return character if character in _UNRESERVED else escape[0].upper()
