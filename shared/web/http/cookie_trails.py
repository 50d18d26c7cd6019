"""The cookies that travel from a page to its embeds and along its redirect, and nowhere else."""

from msgspec import Struct, structs

from hirsel.shared.web.http.cookies import Cookie
from hirsel.shared.web.links.found import Hop


class Trail(Struct, frozen=True, omit_defaults=True):
    variant: str = ""  # whose jar is used
    cookies: tuple[Cookie, ...] = ()  # laid over that jar
    is_choice: bool = False  # a link chose a language or the like, so this is not what a first visitor has
    if_refused: bool = False  # it is only for a second try

    def along(self, hop: Hop) -> "Trail | None":
        """A linked page is asked for as by a first visitor, unless it is refused to one."""
        if hop in (Hop.EMBED, Hop.REDIRECT):
            return self
        return structs.replace(self, is_choice=False, if_refused=True) if self.is_choice else None
