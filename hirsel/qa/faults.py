"""Whether a replay is broken, by comparing it with its capture.

Clocks, carousels and random picks change what a page says. So the rules ask how much it shows, and not how
alike the two are.
"""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser

from hirsel.qa import likeness
from hirsel.qa.model import Cause, Miss
from hirsel.shared.capture.browser.script_errors import error_key

FEW_WORDS = 50  # a page with fewer may be a shell that its scripts failed to fill
_ACTIVE = "script, iframe, frame, object, embed, [onload], [onerror]"
_FAR_LESS = 0.5  # of the words
_NEXT_TO_NOTHING = 0.1  # of the words, or of what is drawn
_MANY_WORDS = 100
_PLACEHOLDER_WORDS = 2  # such as "Please wait"
_SMALLER = 0.8  # of the elements
_LEAST_DRAWN = 0.01  # of the screen; a capture with less is judged by its words alone


class View(NamedTuple):
    """How much a page showed."""

    words: list[str]
    elements: int
    drawn: float | None  # the share of the first screen that is not background


class ReplayFault(NamedTuple):
    cause: Cause
    detail: str


def view_of(text: str, dom: str, screenshot: bytes) -> View:
    elements = LexborHTMLParser(dom).css("body :not(script, style, link, template)")
    drawn = likeness.drawn_share(screenshot) if screenshot else None
    return View(likeness.words_in(text), len(elements), drawn)


def shortfall(captured: View, replayed: View) -> ReplayFault | None:
    had, has = len(captured.words), len(replayed.words)
    is_smaller = replayed.elements < _SMALLER * captured.elements
    # A page that keeps its elements and shows new words has only picked a shorter text.
    is_replaced = len(set(replayed.words) - set(captured.words)) > _PLACEHOLDER_WORDS
    is_emptied = has < _NEXT_TO_NOTHING * had and (not has or had >= _MANY_WORDS)
    is_cut = has < _FAR_LESS * had and had - has > _PLACEHOLDER_WORDS and (is_smaller or not is_replaced)
    if is_emptied or is_cut:
        return ReplayFault("less_text", f"it shows {has:,} words, where its capture showed {had:,}")
    if captured.drawn is None or replayed.drawn is None or captured.drawn < _LEAST_DRAWN:
        return None
    if not replayed.drawn or (is_smaller and replayed.drawn < _NEXT_TO_NOTHING * captured.drawn):
        return ReplayFault(
            "blank_screen", "its first screen is blank or nearly so, and its capture's was not"
        )
    return None


def is_all_there(markup: str, replayed: View) -> bool:
    """Whether a page runs no script and its replay has all of its words, so a browser could show no more."""
    tree = LexborHTMLParser(markup)
    if not (tree.body and replayed.drawn) or tree.css_first(_ACTIVE):
        return False
    tree.strip_tags(["style"])
    return len(likeness.words_in(tree.body.text())) <= len(replayed.words)


def new_errors(thrown: Iterable[str], known: Collection[int]) -> list[str]:
    return [error for error in thrown if error_key(error) not in known]


def unserved(missing: Iterable[Miss]) -> ReplayFault | None:
    """A fault if replay failed to serve something that was captured. That is not a gap in the crawl."""
    urls = [miss.url for miss in missing if miss.kind == "replay"]
    return ReplayFault("not_served", f"replay did not serve {urls[0]}, which was captured") if urls else None


def fault_of(errors: list[str], lack: ReplayFault | None) -> ReplayFault | None:
    """Combines script errors and missing content into one fault. An error leads, as the likely cause."""
    if not errors:
        return lack
    also = f"; {lack.detail}" if lack else ""
    return ReplayFault("script_error", f"a script failed, as it did not at capture, with {errors[0]}{also}")
