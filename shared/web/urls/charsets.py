"""Python codecs for the charset names that pages use."""

import codecs
from functools import lru_cache

import webencodings

# Browsers read these names as a wider charset than Python's codec of the same name.
_SUPERSETS = {"shift_jis": "cp932", "euc-kr": "cp949", "gbk": "gb18030", "big5": "big5hkscs"}


@lru_cache(maxsize=256)
def web_codec(label: str) -> codecs.CodecInfo | None:
    """The codec for a label of the WHATWG Encoding standard; None for any other name."""
    encoding = webencodings.lookup(label) if label.isascii() else None
    if encoding is None:
        return None
    superset = _SUPERSETS.get(encoding.name)
    codec: codecs.CodecInfo = codecs.lookup(superset) if superset else encoding.codec_info
    return codec
