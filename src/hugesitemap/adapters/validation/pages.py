"""Fetches listed pages, and says what would keep each out of a search index."""

from __future__ import annotations

from concurrent.futures import Future
from functools import partial
from multiprocessing.pool import ThreadPool

from ...domain.crawl.actions import acting_word
from ...domain.crawl.records import SHELL
from ...domain.validation.codes import CODE_OF_OUTCOME
from ...domain.web.page import Page, why_unlisted
from ...domain.web.response import FetchError, StatusError
from ...domain.web.robots import Robots
from ..web.blocking import Web
from ..web.html_page import read_page
from ..workers.waiting import result_of
from .web import GooglebotRules, explained

_CONNECTIONS = 4

Fault = tuple[str, str] | None


def inspect_pages(web: Web, rules: GooglebotRules, urls: list[str], *, logged_in: bool) -> list[Fault]:
    faults: Future[list[Fault]] = Future()
    pages = [(url.partition("#")[0], rules.of(url)) for url in urls]
    # Unlike an executor's, these threads do not hold up an interrupted process while a server stalls.
    with ThreadPool(_CONNECTIONS) as threads:
        threads.starmap_async(partial(_fault, web, logged_in), pages, 1, faults.set_result, faults.set_exception)
        return result_of(faults) if pages else []


def _fault(web: Web, logged_in: bool, url: str, robots: Robots | FetchError) -> Fault:
    if isinstance(robots, Robots) and (rule := robots.rule_against(url)):
        return "sample-blocked", f"robots.txt, {rule}"
    if word := acting_word(url, logged_in=logged_in):
        return "sample-acts", f"it holds {word!r}"
    try:
        response = web.get(url, redirects=0)
    except FetchError as error:
        return "sample-status", str(error)
    if response.is_redirect:
        return "sample-redirect", f"it answers {response.status}, to {response.location or 'no web address'}"
    if not response.is_ok:
        return "sample-status", explained(StatusError(response))
    if isinstance(robots, FetchError):
        return "sample-blocked", f"robots.txt cannot be read ({robots}), which forbids everything"
    page = read_page(response) if response.is_html else Page(url)
    page.add_headers(response.headers)
    if reason := why_unlisted(page):
        return CODE_OF_OUTCOME[reason[0]], reason[1]
    return ("sample-shell", SHELL) if page.is_shell else None
