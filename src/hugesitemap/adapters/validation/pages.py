"""Fetches listed pages, and says what would keep each out of a search index."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Future
from multiprocessing.pool import ThreadPool
from typing import TypeVar

from ...domain.web.page import MAX_PAGE_BYTES, Page, why_unlisted
from ...domain.web.response import FetchError
from ..web.html_page import parse_page
from ..web.robots import Robots, robots_url
from ..workers.waiting import result_of
from .web import Fetcher

T = TypeVar("T")

_CONNECTIONS = 4
_CODES = {"noindex": "sample-noindex", "meta_refresh": "sample-redirect", "other_canonical": "sample-canonical"}


def inspect_pages(fetcher: Fetcher, urls: list[str]) -> list[tuple[str, str] | None]:
    def rules_of(url: str) -> Robots | FetchError:
        try:
            return fetcher.robots(url)
        except FetchError as error:
            return error

    def inspect(url: str) -> tuple[str, str] | None:
        return _fault(fetcher, url.partition("#")[0], rules[robots_url(url)])

    sites = list(dict.fromkeys(map(robots_url, urls)))
    # Unlike an executor's, these threads do not hold up an interrupted process while a server stalls.
    with ThreadPool(_CONNECTIONS) as threads:
        rules = dict(zip(sites, _mapped(threads, rules_of, sites), strict=True))
        return _mapped(threads, inspect, urls)


def _mapped(threads: ThreadPool, function: Callable[[str], T], urls: list[str]) -> list[T]:
    if not urls:
        return []  # The pool would call neither callback.
    results: Future[list[T]] = Future()
    threads.map_async(function, urls, 1, results.set_result, results.set_exception)
    return result_of(results)


def _fault(fetcher: Fetcher, url: str, robots: Robots | FetchError) -> tuple[str, str] | None:
    if isinstance(robots, Robots) and not robots.allows(url):
        return "sample-blocked", f"robots.txt, {robots.rule_against(url)}"
    try:
        response = fetcher.get(url, MAX_PAGE_BYTES)
    except FetchError as error:
        return "sample-status", str(error)
    if response.is_redirect:
        return "sample-redirect", f"it answers {response.status}, to {response.location or 'no web address'}"
    if response.status != 200:
        return "sample-status", f"it answers {response.status}"
    if isinstance(robots, FetchError):
        return "sample-blocked", f"robots.txt cannot be read ({robots}), which forbids everything"
    page = parse_page(response.body, url, charset=response.charset) if response.is_html else Page(url)
    page.add_headers(response.headers)
    reason = why_unlisted(page)
    return reason and (_CODES[reason[0]], reason[1])
