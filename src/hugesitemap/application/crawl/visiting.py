"""Fetching one URL and deciding what becomes of it."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, replace

from ...domain.content_dates import DIGEST_LENGTH
from ...domain.crawl.addresses import Addresses, in_one_order
from ...domain.crawl.content import Dating, kind_of, looks_like_a_file
from ...domain.crawl.health import NOT_FOUND_VIEW
from ...domain.crawl.records import LISTED, NAMED, SHELL, Earlier, Entry, Link, Record, Visit
from ...domain.crawl.settings import CrawlSettings
from ...domain.crawl.views import plain_url
from ...domain.sitemap.extension_rules import valid_alternates, valid_images
from ...domain.sitemap.extensions import pack_flat
from ...domain.urls import origin_of
from ...domain.web.page import Page, why_unlisted
from ...domain.web.response import MAX_REDIRECTS, FetchError, Response, StatusError, UnreachableError
from ..web import Renderer
from .anonymous import AnonymousVisitor, asks_for_a_login
from .browsing import SiteForScripts
from .fetching import PoliteClient
from .permission import Permission
from .ports import Readers

_ONLY_WITH_A_LOGIN = "it is shown only with a login"


@dataclass
class Visitor:
    settings: CrawlSettings
    addresses: Addresses
    client: PoliteClient
    permission: Permission
    readers: Readers
    dating: Dating
    renderer: Renderer | None

    def __post_init__(self) -> None:
        self._anonymous = AnonymousVisitor(self.client, self.settings)
        self._site_for_scripts = SiteForScripts(self.addresses, self.client, self.permission)

    async def visit(self, link: Link, earlier: Earlier) -> Visit:
        try:
            visit = await self._visit_variants(link, earlier)
            if visit.outcome in LISTED and (closed := await self._why_closed(link, visit)):
                visit.outcome, visit.detail = closed
        except FetchError as error:
            visit = _kept(earlier.published, earlier.record) if earlier.published else Visit("failed", earlier.record)
            visit.is_fresh = earlier.published is not None
            visit.problem, visit.unreachable = str(error), isinstance(error, UnreachableError)
        if visit.outcome in LISTED and (unlisted := self._why_of_no_use(link, visit)):
            visit.outcome, visit.detail, visit.target = unlisted
        return visit

    async def _why_closed(self, link: Link, visit: Visit) -> tuple[str, str] | None:
        url = visit.record.page.url if visit.record and visit.record.page else link.url
        if rule := await self.permission.rule_against_google(url):
            return "closed_to_google", f"robots.txt closes it to Googlebot ({rule})"
        return None

    def _why_of_no_use(self, link: Link, visit: Visit) -> tuple[str, str, str] | None:
        """For a good page that does not belong in this sitemap: an outcome, a clause, and the URL that does."""
        addresses, url = self.addresses, link.url
        if link.depth == 0:
            return None if addresses.is_included(url) else ("only_the_start", "it does not match `include`", "")
        if paging := addresses.unwanted_paging(url):
            return "paging", "it is a further page of a list", plain_url(url, paging)
        if link.detail == NAMED:
            return None
        if addresses.is_utility(url):
            return "utility_page", "it is a login, a basket, a search or a form", ""
        page = visit.record and visit.record.page
        if (view := addresses.view_pairs(url)) and not (page and page.canonical):
            return "other_view", f"it is a view of {(plain := plain_url(url, view))}", plain
        return None

    async def _visit_variants(self, link: Link, earlier: Earlier) -> Visit:
        """Follows redirects between URLs that are one page to us, as the frontier holds only one of them."""
        tried = [link.url]
        visit = await self._visit(link.url, earlier)
        while visit.outcome == "redirect":
            target = self.addresses.from_public(visit.target)
            if target in tried or link.trail.redirects + len(tried) > MAX_REDIRECTS:
                is_public = target != visit.target
                return Visit("broken", problem=visit.detail if is_public else "it redirects without end")
            if self.addresses.key(target) != link.key:
                break
            if refusal := self.addresses.why_never_fetched(target):  # For a parameter that we would have dropped.
                return Visit(refusal)
            tried.append(target)
            visit = await self._visit(target, earlier)
        page = visit.record and visit.record.page
        preferred = page.canonical if page and visit.outcome in LISTED and not self.settings.list_as else None
        if preferred and all(origin_of(preferred) != origin_of(url) for url in tried):
            if self.addresses.why_never_fetched(preferred):
                return visit
            try:
                better = await self._visit(preferred, earlier)
            except FetchError:
                return visit
            return better if better.outcome in LISTED else visit
        return visit

    async def _visit(self, url: str, earlier: Earlier) -> Visit:
        if not await self.permission.allows(url):
            return Visit("robots_txt")
        public = None if self.addresses.is_vouched_for(url) else await self._anonymous.answer(url)
        if public is None or public.is_ok:
            return await self._read(url, earlier)
        if asks_for_a_login(public):
            return Visit("needs_login", detail=_ONLY_WITH_A_LOGIN)
        if public.location:
            return self._redirect(url, public.location)
        # Only the login can tell a private page from a broken link.
        visit = await self._read(url, earlier)
        return Visit("needs_login", visit.record, _ONLY_WITH_A_LOGIN) if visit.outcome in LISTED else visit

    def _redirect(self, url: str, target: str) -> Visit:
        return Visit("redirect", Record(self.addresses.to_publish(url)), f"it redirects to {target}", target)

    async def _read(self, url: str, earlier: Earlier) -> Visit:
        stored, validators = earlier.record, self._validators(url, earlier)
        response = await self._answer(url, validators, stored)
        if self.renderer and _is_a_page(response) and self.addresses.is_parsed(url):
            settled = await self.renderer.settled(response, self._site_for_scripts)
            if settled is None:
                return Visit("broken", problem=NOT_FOUND_VIEW)
            response = settled
        if response.status == 304 and validators and stored and stored.page:
            self._add_headers(stored.page, response)
            visit = self._judge(stored)
            visit.outcome, visit.is_fresh = "unchanged" if visit.outcome in LISTED else visit.outcome, False
            return visit
        if target := response.location:
            return self._redirect(url, target)
        if response.status == 202:  # "Not yet" says nothing about the page.
            raise StatusError(response)
        if not response.is_ok:
            return Visit("broken", problem=f"it answers {response.status}")
        kind = kind_of(response)
        if kind is None:
            return Visit("not_a_page", detail=f"its type is {response.media_type!r}, not HTML")
        if kind == "Document" and not self.settings.include_documents:
            return Visit("document", detail="it is a document, and those are listed only on request")
        return self._judge(await self._record(response, kind, earlier))

    def _validators(self, url: str, earlier: Earlier) -> dict[str, str]:
        """Only where a 304 would let the stored page stand for the real one. That of an app's shell does not."""
        published, record = earlier
        if not (record and record.page and record.page.url == url and len(record.digest) in (0, DIGEST_LENGTH)):
            return {}
        if self.renderer or (published and not record.agrees_with(published)):
            return {}
        headers = {"If-None-Match": record.etag, "If-Modified-Since": record.last_modified}
        return {name: value for name, value in headers.items() if value and value.isprintable()}

    async def _answer(self, url: str, validators: dict[str, str], stored: Record | None) -> Response:
        if looks_like_a_file(url) and not (stored and stored.page and stored.kind == "Page"):
            with suppress(FetchError):  # Some servers refuse HEAD, each in its own way.
                response = await self.client.fetch("HEAD", url, headers=validators)
                if response.status < 400 and not _is_a_page(response):
                    return response
        return await self.client.fetch("GET", url, headers=validators, wanted=_is_a_page)

    async def _record(self, response: Response, kind: str, earlier: Earlier) -> Record:
        url = self.addresses.to_list(response.url)
        is_read = kind == "Page" and self.addresses.is_parsed(url)
        page = await self.readers.page(response, url) if is_read else Page(url)
        headers_say_more = self._add_headers(page, response)
        server_date, published = self.dating.server_date(response), earlier.published
        if published and page.digest and self._was_edited_since_format_1(response, page, earlier.record):
            published = published._replace(digest="-" * DIGEST_LENGTH)  # Unlike any real one.
        lastmod = self.dating.lastmod(page, response, server_date, published)
        record = Record(self._listed_url(page, earlier.published), kind, lastmod, digest=page.digest, page=page)
        # A 304 need not repeat headers, so it could never tell us that such a header has gone.
        if not headers_say_more:
            record.etag = response.headers.get("etag", "")
            record.last_modified = response.headers["last-modified"] if server_date else ""
        return record

    def _was_edited_since_format_1(self, response: Response, page: Page, stored: Record | None) -> bool:
        if self.renderer or not stored or len(stored.digest) in (0, DIGEST_LENGTH):
            return False
        return self.readers.format_1_digest(response, page.title) != stored.digest

    def _add_headers(self, page: Page, response: Response) -> bool:
        """Whether they changed what the page says."""
        before = _signals(page)
        page.add_headers(response.headers)
        changed = _signals(page) != before
        if self.settings.ignore_noindex:
            page.noindex = page.nofollow = False
        return changed

    def _listed_url(self, page: Page, published: Entry | None) -> str:
        """Where a site links to one page with its parameters in two orders, chance must not choose anew each night."""
        url = self.addresses.to_publish(page.url)
        if "&" not in url:
            return url
        canonical = page.canonical and self.addresses.to_publish(page.canonical)
        # Entries with no digest may be from a version that sorted the parameters.
        spellings = filter(None, (canonical, published and published.digest and published.url))
        return next((each for each in spellings if in_one_order(each) == in_one_order(url)), url)

    def _judge(self, record: Record) -> Visit:
        visit, page = Visit("listed", record), record.page
        assert page
        if page.alternates or page.images:
            public = self.addresses.to_publish
            alternates, bad_alternates = valid_alternates(
                [(code, public(url)) for code, url in page.alternates.items()]
            )
            images, bad_images = valid_images(list(map(public, page.images)))
            record.extensions = pack_flat([alternates, images])
            visit.dropped = ("invalid_hreflang",) * len(bad_alternates) + ("invalid_image",) * len(bad_images)
        if page.is_cut:
            visit.dropped += ("page_too_large",)
        if page.has_senseless_canonical:
            visit.dropped += ("senseless_canonical",)
        if page.is_shell and self.settings.render == "never":
            visit.detail = SHELL
        key = self.addresses.key
        own_urls = [url for url in (page.refresh, page.canonical) if url and key(url) == key(page.url)]
        if unlisted := why_unlisted(page, own_urls):
            visit.outcome, visit.detail = unlisted
            targets = {"meta_refresh": page.refresh, "other_canonical": page.canonical}
            visit.target = targets.get(visit.outcome) or ""
        return visit


def _kept(published: Entry, stored: Record | None) -> Visit:
    if stored and stored.kind and stored.agrees_with(published):
        return Visit("kept", replace(stored, url=published.url, extensions=published.extensions))
    return Visit("kept", Record(published.url, "Page", published.lastmod, published.extensions, published.digest))


def _is_a_page(response: Response) -> bool:
    return response.is_ok and kind_of(response) == "Page"


def _signals(page: Page) -> tuple[object, ...]:
    return page.noindex, page.nofollow, page.refresh, page.unavailable_after, len(page.canonicals)
