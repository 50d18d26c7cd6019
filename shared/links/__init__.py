"""The links of a response, found as a browser finds them."""

from shared.links.charset import decode_text
from shared.links.coding import decoded_body
from shared.links.finding import find_links, is_listing, may_hold_links
from shared.links.found import Found, Hop
from shared.links.headers import media_type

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
