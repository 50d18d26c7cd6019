"""The links of a response, found as a browser finds them."""

from hirsel.shared.web.links.content_codings import decoded_body
from hirsel.shared.web.links.extraction import find_links
from hirsel.shared.web.links.found import Found, Hop
from hirsel.shared.web.links.headers import media_type
