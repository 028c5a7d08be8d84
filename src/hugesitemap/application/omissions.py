"""What folders and buckets share in leaving URLs out: robots.txt, and what an omission means for a published URL."""

from __future__ import annotations

from ..domain.sitemap.batch import Batch
from ..domain.tally import Tally
from ..domain.urls import origin_of
from ..domain.web.robots import Robots, robots_url
from .sources import Fate

ROBOT = "googlebot"
"""As for noindex: Google reports a listed page that is closed to its robot as an error."""
_FIRST_FORMAT_WITH_ACCESS_RULES = 2

_NEVER_PUBLIC = ("built_in_rule", "own_file", "verification_file", "error_page")
DECIDED_BY_PAGE = "decided_by_page"
"""Another program listed a page that asks not to be, or spelled it in another way. That is no loss."""
_CLOSED = ("owner_only", "htaccess", "robots_txt")
_FILTERED = ("ignored", "not_kept", "nothing_kept_inside", "server_script", "not_a_page", "directory_link")
SHOWS_EXTENSION = "shows_extension"
"""Another program listed a page as /a, and we would as /a.html."""


def predates_access_rules(published_format: int) -> bool:
    return published_format < _FIRST_FORMAT_WITH_ACCESS_RULES


def fate_of(reason: str, published_format: int) -> Fate:
    if reason in _CLOSED:
        # A URL that once passed these rules was closed since, perhaps by a wrong umask or a staging robots.txt.
        return Fate.WITHHELD if predates_access_rules(published_format) else Fate.UNLISTED
    if reason in _NEVER_PUBLIC or reason == DECIDED_BY_PAGE:
        return Fate.WITHHELD
    return Fate.UNLISTED if reason in _FILTERED or reason == SHOWS_EXTENSION else Fate.GONE


def open_part(batch: Batch, robots: Robots, tally: Tally) -> Batch:
    """The entries, sorted and of one origin, that robots.txt leaves open."""
    if not batch or robots.allows_all:
        return batch
    closed, own_url = robots.closed(batch.locs), robots_url(batch.locs[0])
    # The file itself is always open. As the last URL of a closed site, it would hide that the sitemap is empty.
    if not robots.allows(origin_of(own_url)) and own_url in batch.locs:
        closed.append(batch.locs.index(own_url))
    tally.skip_all("robots_txt", [batch.locs[at] for at in closed])
    left_out = set(closed)
    return batch.where([at not in left_out for at in range(len(batch))]) if closed else batch
