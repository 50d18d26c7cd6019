"""Screenshots of a page and of its elements."""

import base64
from collections.abc import Sequence
from typing import Any

from playwright.async_api import CDPSession, Error, Page

from hirsel.shared.capture.browser.chromium import VIEWPORT

LONGEST_SIDE = 10_000  # pixels

_BOX_OF = """selector => {
    const box = document.querySelector(selector)?.getBoundingClientRect();
    return box && {x: box.x + scrollX, y: box.y + scrollY, width: box.width, height: box.height};
}"""


async def screenshot_of(page: Page, session: CDPSession, *, whole: bool) -> bytes:
    """A JPEG of the window, or of the page from top to bottom. Empty if none could be taken."""
    try:
        height = (await session.send("Page.getLayoutMetrics"))["cssContentSize"]["height"] if whole else 0
        box = {"x": 0, "y": 0, "width": VIEWPORT["width"], "height": height}
        return await _photograph(session, box if height > VIEWPORT["height"] else None)
    except Error:
        if page.is_closed():
            raise
        return b""


async def pictures_of(page: Page, session: CDPSession, selectors: Sequence[str]) -> dict[str, bytes]:
    """A JPEG of each selector's first element. One that is invalid or shows nothing has none."""
    pictures = {}
    for selector in selectors:
        try:
            if (box := await page.evaluate(_BOX_OF, selector)) and min(box["width"], box["height"]) >= 1:
                pictures[selector] = await _photograph(session, box)
        except Error:
            if page.is_closed():
                raise
    return pictures


async def _photograph(session: CDPSession, box: dict[str, Any] | None) -> bytes:
    options: dict[str, Any] = {"format": "jpeg", "quality": 70, "optimizeForSpeed": True}
    if box:
        sides = {side: min(box[side], LONGEST_SIDE) for side in ("width", "height")}
        options |= {"captureBeyondViewport": True, "clip": box | sides | {"scale": 1}}
    return base64.b64decode((await session.send("Page.captureScreenshot", options))["data"])
