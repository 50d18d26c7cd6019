"""The links of a response, found as a browser finds them."""

from hirsel.shared.web.links.charset import decode_text
from hirsel.shared.web.links.content_codings import decoded_body
from hirsel.shared.web.links.extraction import find_links, is_listing, may_hold_links
from hirsel.shared.web.links.found import Found, Hop
from hirsel.shared.web.links.headers import media_type

__all__ = [
    "Found",
    "Hop",
    "decode_text",
    "decoded_body",
    "find_links",
    "is_listing",
    "may_hold_links",
    "media_type",
]
