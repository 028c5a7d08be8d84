"""Finding, starting and watching the browser."""

from __future__ import annotations

import asyncio
import os
import shutil
import signal
import sys
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from typing import Any

from playwright.async_api import Browser, Playwright, async_playwright
from playwright.async_api import Error as BrowserError

from ....domain.crawl.settings import CrawlSettings
from ....domain.errors import ConfigurationError
from ....domain.web.response import FetchError
from ..identity import USER_AGENT
from .tab import Shown, StaleTabError, Tab, Visit

_MOST_TABS = 8
_PAGES_A_TAB = 500
"""A tab grows with each page that it has shown."""
_MOST_HEAP_MB = 512
_MOST_TAB_BYTES = 2**30
_PROGRAMS = (
    "chromium-headless-shell",  # It has no window to keep up, and so is the fastest.
    *("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome"),
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    *(rf"%{root}%\Google\Chrome\Application\chrome.exe" for root in ("ProgramFiles", "LocalAppData")),
)
_UNWANTED_FEATURES = (
    # Each page would start a spare process, and each tab a toolbar that is a web page itself.
    "SpareRendererForSitePerProcess,RenderDocument,PreloadTopChromeWebUI,InitialWebUI,WebUIReloadButton,"
    "WebUIOmniboxPopup,WebUIOmniboxAimPopup,"
    # Our list replaces Playwright's, which has these.
    "HttpsUpgrades,HttpsFirstBalancedModeAutoEnable,PaintHolding,DestroyProfileOnBrowserClose,Translate,MediaRouter,"
    "LensOverlay,OptimizationHints,NetworkTimeServiceQuerying,AimEnabled,PreconnectToSearch"
)
_FLAGS = (
    f"--disable-features={_UNWANTED_FEATURES}",
    # Whatever we do not answer ourselves, such as a WebSocket or the browser's own calls home, finds no host.
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    *("--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"),
    *("--disable-gpu", "--no-first-run", "--blink-settings=imagesEnabled=false", "--disable-remote-fonts"),
    f"--js-flags=--max-old-space-size={_MOST_HEAP_MB}",
)


def find_program(setting: str | None) -> str:
    for name in [os.path.expanduser(setting)] if setting else _PROGRAMS:
        if found := shutil.which(os.path.expandvars(name)):
            return found
    if setting:
        raise ConfigurationError(
            f"browser is {setting!r}, which is not a program. Give the path of Chromium or Chrome."
        )
    raise ConfigurationError(
        "rendering needs Chromium or Chrome, and neither was found. Install one (on Debian: apt install chromium), "
        "or give its path as `browser` (--browser)."
    )


class Chromium:
    """Starts with the first page. It ends when its pipe to us does, so it cannot outlive a run that is killed."""

    def __init__(self, settings: CrawlSettings) -> None:
        self._settings = settings
        self._program = find_program(settings.browser)
        self._cleanup = AsyncExitStack()
        self._starting: asyncio.Task[Browser] | None = None
        self._playwright: Playwright | None = None
        self._room = asyncio.Semaphore(min(settings.workers, _MOST_TABS))
        self._idle: list[tuple[Tab, int]] = []

    async def close(self) -> None:
        if self._starting:
            await asyncio.gather(self._starting, return_exceptions=True)
        await self._cleanup.aclose()

    async def show(self, visit: Visit) -> Shown:
        async with self._room:
            if self._idle:
                with suppress(StaleTabError):
                    return await self._show_in(*self._idle.pop(), visit)
            fresh = Visit(visit.document, visit.answer, visit.is_empty)
            return await self._show_in(await self._new_tab(), 0, fresh)

    async def _show_in(self, tab: Tab, pages: int, visit: Visit) -> Shown:
        try:
            shown = await tab.show(visit)
        except Exception:
            await tab.close()
            raise
        if pages < _PAGES_A_TAB:
            self._idle.append((tab, pages + 1))
        else:
            await tab.close()
        return shown

    async def _new_tab(self) -> Tab:
        if self._starting is None or (self._starting.done() and not self._starting.result().is_connected()):
            self._starting = asyncio.ensure_future(self._start())
        browser = await asyncio.shield(self._starting)
        try:
            opening = Tab.open(browser, self._settings.user_agent or USER_AGENT, self._settings.timeout)
            return await asyncio.wait_for(opening, 60)
        except (BrowserError, asyncio.TimeoutError):
            raise FetchError("the browser could not open a tab") from None

    async def _start(self) -> Browser:
        self._playwright = self._playwright or await self._cleanup.enter_async_context(async_playwright())
        is_root = sys.platform == "linux" and os.geteuid() == 0  # Chromium has no sandbox for root.
        try:
            browser = await self._playwright.chromium.launch(
                executable_path=self._program,
                args=_FLAGS,
                ignore_default_args=["--disable-popup-blocking"],
                chromium_sandbox=not is_root,
                handle_sigint=False,  # The crawl saves its progress first.
                handle_sigterm=False,
            )
        except BrowserError as error:
            raise ConfigurationError(f"cannot start {self._program}: {_why_not_started(error.message)}") from None
        self._cleanup.push_async_callback(browser.close)
        if sys.platform == "linux":
            self._cleanup.callback(asyncio.ensure_future(_end_hogs(browser)).cancel)
        return browser


def _why_not_started(log: str) -> str:
    if "sandboxing failed" in log or "No usable sandbox" in log:
        return (
            "it finds no sandbox here, and pages' scripts are not run without one. Allow user namespaces, "
            "or install your system's chromium-sandbox package."
        )
    return (
        f"{log.partition(chr(10))[0].rpartition(': ')[2].rstrip('.')}. Check that it is Chromium or Chrome, and runs."
    )


async def _end_hogs(browser: Browser) -> None:
    """The limit on a script's heap does not cover its buffers or its elements."""
    with suppress(BrowserError):
        session: Any = await browser.new_browser_cdp_session()
        while True:
            await asyncio.sleep(0.5)
            for process in (await session.send("SystemInfo.getProcessInfo"))["processInfo"]:
                with suppress(OSError):
                    if process["type"] == "renderer" and _is_our_hog(process["id"]):
                        os.kill(process["id"], signal.SIGKILL)


def _is_our_hog(pid: int) -> bool:
    """A browser in a container of its own has other numbers for its processes than we see."""
    if int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") < _MOST_TAB_BYTES:
        return False
    while pid not in (0, os.getpid()):
        pid = int(Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()[1])
    return pid != 0
