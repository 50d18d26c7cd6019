"""Decides whether a reply is so dense that its record is stored, since deflating it would only cost time."""

import re

from isal import isal_zlib

from hirsel.shared.web.http.exchange import Exchange
from hirsel.shared.web.http.spool import MOST_IN_MEMORY

_TIMES_THE_HEAD = 10  # beside a shorter body, the headers are worth compressing
_WORTH_SAMPLING = 16 * 1024  # bytes
_SLICES, _SLICE = 8, 512
_HARDLY_SMALLER = 0.97
_TEXT = re.compile("text|json|xml|script")


def is_dense(exchange: Exchange) -> bool:
    """True for gzip. Images and other files are sampled, since some shrink by a tenth or more and most do not."""
    size = exchange.body.size
    if not _TIMES_THE_HEAD * len(exchange.head) < size <= MOST_IN_MEMORY:
        return False
    if exchange.header("content-encoding") == "gzip":
        return next(exchange.payload(), b"").startswith(b"\x1f\x8b")
    if size < _WORTH_SAMPLING or _TEXT.search(exchange.header("content-type") or ""):
        return False
    body, step = b"".join(exchange.body), size // _SLICES
    sample = b"".join([body[at : at + _SLICE] for at in range(step // 2, size, step)])
    return len(isal_zlib.compress(sample, 1)) > _HARDLY_SMALLER * len(sample)
