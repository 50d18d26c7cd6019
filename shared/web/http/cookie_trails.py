"""Cookies that are passed from a page only to its embeds and its redirect target."""

from msgspec import Struct, structs

from hirsel.shared.web.http.cookies import Cookie
from hirsel.shared.web.links.found import Hop


class Trail(Struct, frozen=True, omit_defaults=True):
    variant: str = ""  # which cookie jar is used
    cookies: tuple[Cookie, ...] = ()  # these override the jar's
    is_choice: bool = False  # a link set a preference, such as a language, that a new visitor lacks
    if_refused: bool = False  # use the cookies only to retry a refused request

    def along(self, hop: Hop) -> "Trail | None":
        """The trail for a URL found by this hop. A linked page is fetched as a new visitor, unless refused."""
        if hop.endswith((Hop.EMBED, Hop.REDIRECT)):
            return self
        return structs.replace(self, is_choice=False, if_refused=True) if self.is_choice else None
