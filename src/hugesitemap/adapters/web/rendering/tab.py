"""One tab, which shows one page after another.

It speaks Chromium's own protocol through Playwright, whose request routing would turn off the cache of scripts.
"""

from __future__ import annotations

import asyncio
from base64 import b64encode
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.resources import files
from typing import Any, NamedTuple

from playwright.async_api import Browser, BrowserContext
from playwright.async_api import Error as BrowserError

from ....domain.urls import origin_of, spell
from ....domain.web.page import MAX_PAGE_BYTES
from ....domain.web.response import FetchError, Response
from .traffic import Request

_VIEWPORT = (1280, 1024)
_MOST_ROUNDS = 20
"""Of requests that each wait for the ones before."""
_MOST_RESTLESS_MS = 2_000
"""A page that keeps changing, as a clock does, is then taken as it is."""
_MOST_EMPTY_MS = 3_000
_NOT_PASSED_ON = ("content-encoding", "content-length", "transfer-encoding", "cache-control", "vary", "link", "date")
_STORAGE = "cookies,local_storage,indexeddb,cache_storage"


class Shown(NamedTuple):
    url: str
    """Where the page's scripts have led."""
    html: bytes = b""
    has_left: bool = False
    """They asked for another document, which was not loaded."""


class StaleTabError(FetchError):
    """The tab failed before the page had come, so the page before it is to blame."""


@dataclass
class Visit:
    document: Response
    answer: Callable[[Request], Awaitable[Response | None]]
    is_empty: Callable[[bytes], bool]
    has_begun: bool = False
    scripts_answered: int = 0
    answering: set[asyncio.Task[None]] = field(default_factory=set["asyncio.Task[None]"])
    ending: asyncio.Future[Shown] = field(default_factory=asyncio.Future[Shown])
    """Set when something ends the visit before the page has settled."""

    def fail(self, error: BaseException) -> None:
        if not self.ending.done():
            self.ending.set_exception(error)


class Tab:
    """Each has a browser context, and so a process, of its own. After any error it is only fit to be closed."""

    def __init__(self, context: BrowserContext, session: Any, timeout: float) -> None:
        self._context = context
        self._session = session
        self._timeout = timeout
        self._frame = ""
        self._visit: Visit | None = None
        self._chores: set[asyncio.Task[None]] = set()
        self._tidying: asyncio.Task[None] | None = None

    @staticmethod
    async def open(browser: Browser, user_agent: str, timeout: float) -> Tab:
        context = await browser.new_context(
            user_agent=user_agent,
            viewport={"width": _VIEWPORT[0], "height": _VIEWPORT[1]},
            service_workers="block",
            accept_downloads=False,
            reduced_motion="reduce",
        )
        await context.add_init_script((files(__package__ or "") / "settle.js").read_text(encoding="utf-8"))
        page = await context.new_page()
        tab = Tab(context, await context.new_cdp_session(page), timeout)
        page.on("crash", lambda _: tab._lost())
        page.on("close", lambda _: tab._lost())
        tab._session.on("Fetch.requestPaused", tab._on_request)
        tab._frame = (await tab._send("Page.getFrameTree"))["frameTree"]["frame"]["id"]
        await tab._send("Fetch.enable")
        # No toolbar is drawn. A minimised window would be cheaper still, but its pages get only a frame a second.
        window = (await tab._send("Browser.getWindowForTarget"))["windowId"]
        await tab._send("Browser.setWindowBounds", windowId=window, bounds={"windowState": "fullscreen"})
        return tab

    async def close(self) -> None:
        for chore in self._chores:
            chore.cancel()
        with suppress(BrowserError, asyncio.TimeoutError):
            await asyncio.wait_for(self._context.close(), 10)

    async def show(self, visit: Visit) -> Shown:
        """Raises `FetchError`, or whatever `visit.answer` raises."""
        settling = asyncio.ensure_future(self._settle(visit))
        try:
            await asyncio.wait([settling, visit.ending], return_when=asyncio.FIRST_COMPLETED)
            shown = (visit.ending if visit.ending.done() else settling).result()
        finally:
            self._visit = None
            unfinished: list[asyncio.Future[Any]] = [settling, visit.ending, *visit.answering]
            for each in unfinished:
                each.cancel()
            await asyncio.gather(*unfinished, return_exceptions=True)
        self._tidying = self._start(self._tidy(visit.document.url))
        return shown

    async def _settle(self, visit: Visit) -> Shown:
        try:
            if self._tidying:
                await self._tidying
            self._visit = visit
            refusal = (await self._ask("Page.navigate", url=visit.document.url)).get("errorText")
        except FetchError as error:
            raise (StaleTabError if self._tidying else FetchError)(str(error)) from None
        if refusal:
            raise FetchError(f"the browser does not show it ({refusal})")
        shown = await self._at_rest(visit)
        return await self._at_rest(visit, after_a_change=True) if visit.is_empty(shown.html) else shown

    async def _at_rest(self, visit: Visit, *, after_a_change: bool = False) -> Shown:
        """The time that a request waits for its turn in the crawl is not counted against the page."""
        rounds = 0
        while True:
            scripts, most = visit.scripts_answered, _MOST_EMPTY_MS if after_a_change else _MOST_RESTLESS_MS
            options = f"mostMs: {most}, mostCharacters: {MAX_PAGE_BYTES + 1}, afterAChange: {after_a_change:d}"
            seen = await self._evaluate(f"settled({{{options}}})", most / 1000)
            # The page knows when its data has come, but not when a script that it imports has.
            if (rounds := rounds + 1) == _MOST_ROUNDS or not (visit.answering or scripts < visit.scripts_answered):
                return Shown(spell(seen["url"]) or visit.document.url, seen["html"].encode())
            after_a_change = False
            if visit.answering:
                await asyncio.wait(visit.answering)

    async def _tidy(self, url: str) -> None:
        await self._evaluate("freeze()")
        await self._ask("Storage.clearDataForOrigin", origin=origin_of(url)[:-1], storageTypes=_STORAGE)

    async def _evaluate(self, call: str, seconds: float = 0) -> Any:
        options = {"expression": f"__hugesitemap.{call}", "awaitPromise": True, "returnByValue": True}
        answer = await self._ask("Runtime.evaluate", seconds, **options)
        if "exceptionDetails" in answer:
            raise FetchError("its scripts left nothing that can be read")
        return answer["result"].get("value")

    async def _ask(self, method: str, seconds: float = 0, **parameters: object) -> dict[str, Any]:
        try:
            return await asyncio.wait_for(self._send(method, **parameters), self._timeout + seconds)
        except asyncio.TimeoutError:
            raise FetchError(f"its scripts were still running after {self._timeout:g} s") from None
        except BrowserError:
            raise FetchError("its tab crashed or ran out of memory") from None

    async def _send(self, method: str, **parameters: object) -> dict[str, Any]:
        return await self._session.send(method, parameters)

    def _lost(self) -> None:
        if visit := self._visit:
            visit.fail((FetchError if visit.has_begun else StaleTabError)("its tab crashed or ran out of memory"))

    def _start(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.ensure_future(work)
        self._chores.add(task)
        task.add_done_callback(self._chores.discard)
        task.add_done_callback(lambda done: done.cancelled() or done.exception())
        return task

    def _on_request(self, event: dict[str, Any]) -> None:
        sent, visit, paused = event["request"], self._visit, event["requestId"]
        request = Request(event["resourceType"], sent["method"], sent["url"], sent["headers"], sent.get("postData"))
        is_navigation = request.kind == "Document" and event["frameId"] == self._frame
        if visit and is_navigation and not visit.has_begun:
            visit.has_begun = True
            self._start(self._reply(paused, _as_document(visit.document)))
        elif visit and visit.has_begun and not is_navigation:
            visit.answering.add(task := self._start(self._answer(paused, request, visit)))
            task.add_done_callback(visit.answering.discard)
        else:
            target = spell(request.url)
            if visit and is_navigation and target not in (None, visit.document.url) and not visit.ending.done():
                visit.ending.set_result(Shown(target or "", has_left=True))
            self._start(self._reply(paused, None))

    async def _answer(self, paused: str, request: Request, visit: Visit) -> None:
        try:
            response = await visit.answer(request)
        except Exception as error:  # Such as the crawl being told to stop.
            visit.fail(error)
            return
        await self._reply(paused, response, keep=request.is_code)
        visit.scripts_answered += request.is_code

    async def _reply(self, paused: str, response: Response | None, *, keep: bool = False) -> None:
        with suppress(BrowserError):  # The page may have dropped the request.
            if response is None:
                await self._send("Fetch.failRequest", requestId=paused, errorReason="Aborted")
                return
            headers = [
                {"name": name, "value": value}
                for name, values in response.headers.items()
                if name not in _NOT_PASSED_ON
                for value in values.split("\n")
            ]
            headers.append({"name": "cache-control", "value": "max-age=86400" if keep else "no-store"})
            await self._send(
                "Fetch.fulfillRequest",
                requestId=paused,
                responseCode=response.status,
                responsePhrase="Answer",
                responseHeaders=headers,
                body=b64encode(response.body).decode(),
            )


def _as_document(response: Response) -> Response:
    """Other headers could make it a download, or send the tab elsewhere."""
    media_type = response.headers["content-type"].partition("\n")[0] if response.is_html else "text/html"
    cookies = {name: value for name, value in response.headers.items() if name == "set-cookie"}
    return Response(response.url, 200, {"content-type": media_type, **cookies}, response.body)
