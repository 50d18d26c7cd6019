"""Answers a page's cookie banners. The supervisor is told first, as the answer is a press like any other."""

from playwright.async_api import Page

from hirsel.shared.capture.browser.explorer.supervisor import Supervisor
from hirsel.shared.capture.browser.quiet import ask_all
from hirsel.shared.rules.steps import BANNER_KEY, Control


class Banners:
    def __init__(self, page: Page, supervisor: Supervisor, notes: list[str]) -> None:
        self._page, self._supervisor, self._notes = page, supervisor, notes
        self.was_answered = False

    async def answer(self) -> bool:
        """Returns whether a button was pressed."""
        label = next(filter(None, await ask_all(self._page, "findBanner()")), None)
        if not (
            label and self._supervisor.before_banner(Control(kind="button", key=BANNER_KEY, label=label))
        ):
            return False
        pressed = {
            _note(each["accepts"], each["label"])
            for each in await ask_all(self._page, "answerBanner()")
            if each
        }
        self._notes += sorted(pressed.difference(self._notes))
        self.was_answered |= bool(pressed)
        return bool(pressed)


def _note(accepts: bool, label: str) -> str:
    label = " ".join(label.replace(";", ",").split())  # notes are stored with semicolons between them
    return f'a cookie banner was {"accepted" if accepts else "dismissed"}, by pressing "{label}"'
