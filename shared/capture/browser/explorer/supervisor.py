"""What the explorer asks before it acts."""

from hirsel.shared.rules.controls import ControlFacts
from hirsel.shared.rules.steps import Control


class Supervisor:
    """Allows everything, which suits replay. A capture's supervisor protects the live site."""

    def is_first_to_follow(self, url: str) -> bool:
        """Whether no other page has pressed a link to this URL. An application's menu is on all of its pages."""
        return True

    def note_explored(self, frame_url: str) -> None:
        """The controls of a frame's document are being used."""

    def has_explored(self, url: str) -> bool:
        """Whether this document's controls are used in another page's frame."""
        return False

    def allows(self, control: Control, facts: ControlFacts) -> bool:
        return True

    async def before(self, control: Control) -> bool:
        """Awaited before every step, and may rest. False ends exploring."""
        return True

    def before_banner(self, button: Control) -> bool:
        """Called before a cookie banner is answered. False leaves it alone."""
        return True

    def before_behaviour(self) -> None:
        """What the page sends from now on may be the doing of the user's own script."""

    def note_unsent_form(self, control: Control) -> None:
        """The control's script tried to submit a POST form, as ASP.NET's pagers do."""

    def end_scrolling(self) -> None:
        """What the page sends from now on is no longer the result of scrolling it."""
