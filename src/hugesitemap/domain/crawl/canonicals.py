"""Judging canonicals and redirects by where they lead, which is known only when the crawl has ended."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from ..web.response import MAX_REDIRECTS
from .records import FORWARDING, Settled
from .views import is_a_page_of_its_own

_DEAD_ENDS = ("broken", "noindex", "not_a_page")
_LEAST_TEMPLATE_PAGES = 3

Find = Callable[[str], "Settled | None"]


def _chain(start: Settled, find: Find) -> Iterator[Settled]:
    step: Settled | None = start
    for _ in range(MAX_REDIRECTS):
        if not step.target_key or (step := find(step.target_key)) is None:
            return
        yield step


def loops(start: Settled, find: Find) -> bool:
    return any(step.key == start.key for step in _chain(start, find))


def redirects_in_a_loop(start: Settled, find: Find) -> bool:
    return loops(start, find) and all(step.outcome == "redirect" for step in _chain(start, find))


def end_of(start: Settled, find: Find) -> Settled | None:
    """The first URL after `start` that sends nobody on."""
    return next((step for step in _chain(start, find) if step.outcome not in FORWARDING), None)


def leads_nowhere(page: Settled, find: Find) -> bool:
    """Obeying this page's canonical would leave its content with no URL at all."""
    end = end_of(page, find)
    return loops(page, find) or (end is not None and end.outcome in _DEAD_ENDS)


def stands_alone(view: Settled, find: Find) -> bool:
    """What looked like a view of a list is no such thing: there is no list, or it is another page."""
    plain = end_of(view, find)
    if plain is None or loops(view, find) or plain.outcome in ("broken", "not_a_page"):
        return bool(view.target_key)
    return view.digest != plain.digest and is_a_page_of_its_own(view.url, view.title, plain.title)


def claims_to_be(page: Settled, home: Settled) -> bool:
    """It names the home page as canonical, though it has another path and other content."""
    same_path = page.url.partition("?")[0] == home.url.partition("?")[0]
    return page.target_key == home.key and not same_path and page.digest != home.digest


def is_template_mistake(claimants: Iterable[Settled], good_pages: int) -> bool:
    """Most of a site claiming to be its home page means that one canonical was written into the template."""
    count = 0
    digests: set[str] = set()
    for page in claimants:
        count += 1
        if len(digests) < _LEAST_TEMPLATE_PAGES:
            digests.add(page.digest)
    return len(digests) == _LEAST_TEMPLATE_PAGES and count > good_pages / 2
