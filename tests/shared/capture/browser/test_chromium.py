"""Starting and replacing the browser."""

import asyncio
from dataclasses import replace

import pytest
from playwright.async_api import BrowserType, Error

from hirsel.shared.capture.browser.chromium import Chromium, NoBrowser
from hirsel.shared.capture.browser.tabs import Tabs
from hirsel.shared.runtime.settings import Settings


def test_it_is_replaced_after_so_many_pages(chromium, tmp_path):
    settings = Settings(dir=tmp_path)
    tabs = Tabs(replace(settings, browser=replace(settings.browser, render_restart_after=2)), 1)

    async def browsers_of_three_pages():
        used = []
        try:
            for _ in range(3):
                async with tabs.tab(1, "agent") as tab:
                    used.append(tab.page.context.browser)
                    tab.is_sound = True
            return used, [each.is_connected() for each in used]
        finally:
            await tabs.close()

    (first, second, third), alive = asyncio.run(browsers_of_three_pages())
    assert first is second is not third and alive[2]


def test_only_root_goes_without_the_sandbox(chromium, tmp_path, monkeypatch):
    """The launch is a stand-in, since a test cannot be both root and someone else."""
    asked = []

    async def launch(_, **options):
        asked.append(options["chromium_sandbox"] and "--no-sandbox" not in options["args"])
        raise Error("No usable sandbox!")

    monkeypatch.setattr(BrowserType, "launch", launch)
    for user, sandboxed in ((0, False), (1000, True)):
        monkeypatch.setattr("os.geteuid", lambda user=user: user)
        with pytest.raises(NoBrowser, match="chromium-sandbox"):
            asyncio.run(Chromium(Settings(dir=tmp_path)).start())
        assert set(asked) == {sandboxed}
        asked.clear()
