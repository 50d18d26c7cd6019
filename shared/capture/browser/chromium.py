"""Runs Chromium so that it can reach nothing but the recording proxy.

Chromium is controlled over pipes and exits when they close, so it never outlives this process.
"""

import asyncio
import os
import re
import signal
from contextlib import suppress
from pathlib import Path
from typing import Self

from playwright.async_api import Browser, BrowserContext, Error, Playwright, ViewportSize, async_playwright

from hirsel.shared.base.errors import HirselError
from hirsel.shared.capture.browser.certificate import identity
from hirsel.shared.capture.browser.executable import NO_BROWSER, find_chromium
from hirsel.shared.runtime.settings import Settings

VIEWPORT = ViewportSize(width=1280, height=800)
START_WITHIN = 120.0
CLOSE_WITHIN = 3.0

# Each builds on those before it.
_SCRIPTS = (
    "watcher",
    "sockets",
    "explorer/changes",
    "explorer/candidates",
    "explorer/controls",
    "explorer/actions",
    "explorer/scrollers",
)
# A spare renderer process would be restarted each time a different tab navigated.
# This list replaces Playwright's own, since Chromium reads only the last --disable-features.
_FEATURES_OFF = (
    "AutofillServerCommunication,AvoidUnnecessaryBeforeUnloadCheckSync,DestroyProfileOnBrowserClose,"
    "DialMediaRouteProvider,GlobalMediaControls,HttpsFirstBalancedModeAutoEnable,HttpsUpgrades,LensOverlay,"
    "LocalNetworkAccessChecks,MediaRouter,NetworkErrorLogging,NetworkTimeServiceQuerying,OptimizationHints,"
    "PaintHolding,Prerender2,Reporting,RenderDocument,SpareRendererForSitePerProcess,"
    "ThirdPartyStoragePartitioning,Translate,"
    "WebRtcHideLocalIpsWithMdns,WebUIOmniboxPopup,WebUIOmniboxAimPopup,PreloadTopChromeWebUI"
)
_FLAGS = (
    # Chromium's own requests go to a proxy that does not exist, and it resolves no host names.
    "--proxy-server=http://nowhere.invalid",
    "--proxy-bypass-list=<-loopback>",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
    "--disable-domain-reliability",
    "--no-pings",
    "--disable-gpu",
    f"--screen-info={{{VIEWPORT['width']}x{VIEWPORT['height']}}}",
    "--disable-smooth-scrolling",
    "--autoplay-policy=no-user-gesture-required",
    f"--disable-features={_FEATURES_OFF}",
)


class NoBrowser(HirselError):
    """Chromium is missing, or will not start."""


class Chromium:
    """The browser process, started when first needed and restarted if it has died."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._playwright: Playwright | None = None
        self._browser: Browser | None = None
        self._pid: int | None = None
        self._turn = asyncio.Lock()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    @property
    def is_running(self) -> bool:
        return self._browser is not None and self._browser.is_connected()

    async def start(self) -> Browser:
        async with self._turn:
            if not (self._browser and self.is_running):
                await self._stop()
                try:
                    self._browser = await self._launch()
                except NoBrowser:  # it may only have been killed as it started
                    self._browser = await self._launch()
            return self._browser

    async def new_context(self, proxy_url: str, user_agent: str | None = None) -> BrowserContext:
        context = await (await self.start()).new_context(
            proxy={"server": proxy_url, "bypass": "<-loopback>"},
            user_agent=user_agent,
            viewport=VIEWPORT,
            ignore_https_errors=True,
            accept_downloads=False,
        )
        await context.add_init_script(
            "\n".join((Path(__file__).parent / f"{name}.js").read_text("utf-8") for name in _SCRIPTS)
        )
        return context

    async def close(self) -> None:
        async with self._turn:
            await self._stop()

    async def _launch(self) -> Browser:
        if not (program := find_chromium(self._settings)):
            raise NoBrowser(NO_BROWSER)
        self._playwright = await async_playwright().start()
        try:
            browser = await self._playwright.chromium.launch(
                executable_path=program,
                args=[*_FLAGS, f"--ignore-certificate-errors-spki-list={identity().fingerprint}"],
                chromium_sandbox=os.geteuid() != 0,  # the sandbox does not work as root
                handle_sigint=False,
                timeout=START_WITHIN * 1000,
            )
            processes = await (await browser.new_browser_cdp_session()).send("SystemInfo.getProcessInfo")
        except Error as error:
            await self._stop()
            raise NoBrowser(f"{program} would not start: {_cause(error)}") from error
        self._pid = next(each["id"] for each in processes["processInfo"] if each["type"] == "browser")
        return browser

    async def _stop(self) -> None:
        playwright, pid = self._playwright, self._pid if self.is_running else None
        self._playwright = self._browser = self._pid = None
        if pid:
            # Chromium has nothing to save, and may be frozen. Playwright gives it its own process group.
            with suppress(OSError):
                if (group := os.getpgid(pid)) != os.getpgrp():
                    os.killpg(group, signal.SIGKILL)
        if playwright:
            with suppress(Exception):  # its driver may be dead too
                await asyncio.wait_for(playwright.stop(), CLOSE_WITHIN)


def _cause(error: Error) -> str:
    if re.search(r"No usable sandbox|sandboxing failed", error.message):
        return "it has no sandbox here. Install chromium-sandbox, or allow user namespaces"
    return error.message.partition("\n")[0]
