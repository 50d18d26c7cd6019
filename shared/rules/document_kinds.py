"""Which responses are documents."""

import re
from urllib.parse import unquote

_MEDIA_TYPES = re.compile(
    r"application/(x-pdf|pdf|acrobat|rtf|x-rtf|epub\+zip|msword|(x-)?(ms)?-?(excel|powerpoint)"
    r"|vnd\.ms-(word|excel|powerpoint).*|vnd\.openxmlformats-officedocument\..*|vnd\.oasis\.opendocument\..*)"
    r"|text/(pdf|rtf)"
)
# What servers say when they do not know what they are sending.
_VAGUE_TYPES = re.compile(r"|-|unknown|no-type|.*(octet-stream|download|binary|unknown|zip|zip-compressed)")
_SUFFIXES = re.compile(r".*\.(pdf|rtf|epub|(doc|xls|ppt|pps)[xm]?|od[tsp])", re.IGNORECASE | re.DOTALL)
_SCHEME = re.compile(r"^https?://", re.IGNORECASE)


def is_document(url: str, media_type: str | None) -> bool:
    """Decides by media type, and by file name only if the type is vague: report.pdf as HTML is an error page."""
    media_type = (media_type or "").partition(";")[0].strip().lower()
    if _MEDIA_TYPES.fullmatch(media_type):
        return True
    return bool(_VAGUE_TYPES.fullmatch(media_type) and _SUFFIXES.fullmatch(file_name(url)))


def file_name(url: str) -> str:
    """The last part of the path, or the host if there is none."""
    path = without_scheme(url).partition("#")[0].partition("?")[0]
    name = unquote(path.rstrip("/").rpartition("/")[2].partition(";")[0])
    return "".join(c if c.isprintable() and c not in "/\\" else "_" for c in name)[-255:] or "_"


def without_scheme(url: str) -> str:
    """W3ACT identifies documents and document prefixes by their URL without the scheme."""
    return _SCHEME.sub("", url.strip())


def is_under_prefix(url: str, prefix: str | None) -> bool:
    return unquote(without_scheme(url)).startswith(unquote(without_scheme(prefix or "")))
