"""The links of a response, found as a browser finds them."""

from typing import TYPE_CHECKING

from hirsel.shared.web.links.content_codings import decoded_body
from hirsel.shared.web.links.found import Found, Hop
from hirsel.shared.web.links.headers import media_type

if TYPE_CHECKING:
    from hirsel.shared.web.links.extraction import find_links
else:

    def __getattr__(name: str) -> object:
        """The parsers are slow to import, and most commands need only the names above."""
        if name != "find_links":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from hirsel.shared.web.links.extraction import find_links

        return find_links
