"""Chromium for the reader, which can reach only the live site, or only its replay."""

import socket
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from playwright.sync_api import Error, ProxySettings, ViewportSize, sync_playwright

from bench.readers.reader import SiteReader
from bench.readers.stage import Stage
from hirsel.shared.capture.browser.executable import NO_BROWSER, find_chromium
from hirsel.shared.runtime.settings import load_settings

SCREEN = ViewportSize(width=1280, height=900)
FLAGS = (
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.*",
    # The rest only save time: an emulated GPU and a toolbar for each window cost more than these pages.
    "--disable-gpu",
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,PreloadTopChromeWebUI,"
    "SpareRendererForSitePerProcess,PaintHolding,RenderDocument,HttpsUpgrades,MediaRouter,Translate",
)


def readings(stages: dict[str, Stage], screens: Path, prefix: str = "") -> dict[str, SiteReader]:
    """Reads each site with an empty cache: live, or in the replay at `prefix`. Saves each last screen."""
    if not (executable := find_chromium(load_settings())):
        raise SystemExit(NO_BROWSER)
    readers = {}
    with socket.socket() as closed, sync_playwright() as playwright:
        # All else goes to a proxy that refuses it. Unlike a route, that also binds service workers.
        closed.bind(("127.0.0.1", 0))
        refuser = f"http://127.0.0.1:{closed.getsockname()[1]}"
        browser = playwright.chromium.launch(
            executable_path=executable, proxy={"server": refuser}, args=FLAGS
        )
        for name, stage in stages.items():
            start = prefix + stage.seed
            proxy = ProxySettings(server=refuser, bypass=f"<-loopback>,{urlsplit(start).netloc}")
            with browser.new_context(proxy=proxy, viewport=SCREEN, locale="en-GB") as context:
                context.set_default_timeout(10_000)
                page = context.new_page()
                readers[name] = reader = SiteReader(page, stage.palette)
                with reader.attempt():
                    reader.open(start)
                    stage.exhibit.read(reader)
                with suppress(Error):
                    page.screenshot(path=screens / f"{name}.png")
    return readers
