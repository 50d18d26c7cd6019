"""What a page or a PDF says."""

from typing import Literal

from msgspec import Struct

MAX_CHARACTERS = 2_000_000  # of one page's content, or of its surroundings
MAX_TITLE = 300

# Why there is less text than a reader would see. Only "cut" comes with any.
TextFlaw = Literal["cut", "scanned", "encrypted", "damaged", "too_costly", "unreachable"]


class PageText(Struct, frozen=True):
    """`content` and `surroundings` have a line for each block: a paragraph, heading, list item or table cell.

    Their white space is as the page had it, empty lines too. `blocks_of` tidies it.
    """

    title: str = ""
    content: str = ""
    surroundings: str = ""  # menus, mastheads, sidebars and footers
    pictures: tuple[str, ...] = ()  # the URLs of those in the content, if they were asked for
    is_redirect: bool = False  # it only sends the browser on to another address
    flaw: TextFlaw | None = None
    link_texts: tuple[str, ...] = ()  # of the whole page; these come only with the pictures


def blocks_of(text: str) -> list[str]:
    """The blocks of a page's content or surroundings, each with single spaces."""
    return [block for line in text.split("\n") if (block := " ".join(line.split()))]


def as_title(text: str | None) -> str:
    return " ".join((text or "").split())[:MAX_TITLE]
