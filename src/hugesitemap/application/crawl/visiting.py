"""Fetching one URL and deciding what becomes of it."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, replace

from ...domain.crawl.addresses import Addresses
from ...domain.crawl.content import Dating, kind_of, looks_like_a_file
from ...domain.crawl.records import LISTED, Link, Record, Visit
from ...domain.sitemap.extension_rules import valid_alternates, valid_images
from ...domain.sitemap.extensions import pack_flat
from ...domain.urls import origin_of
from ...domain.web.page import Page, why_unlisted
from ...domain.web.response import MAX_REDIRECTS, FetchError, Response, UnreachableError
from .fetching import PoliteClient
from .lockstep import Lockstep
from .permission import Permission
from .ports import Readers


@dataclass
class Visitor:
    addresses: Addresses
    client: PoliteClient
    permission: Permission
    readers: Readers
    dating: Dating
    lockstep: Lockstep
    include_documents: bool

    async def visit(self, link: Link, earlier: Record | None) -> Visit:
        try:
            return await self._visit_variants(link, earlier)
        except FetchError as error:
            visit = self._judge(earlier) if earlier and earlier.kind else Visit("failed", earlier)
            return replace(
                visit,
                outcome="kept" if visit.outcome in LISTED else visit.outcome,
                problem=str(error),
                is_fresh=False,
                unreachable=isinstance(error, UnreachableError),
            )

    async def _visit_variants(self, link: Link, earlier: Record | None) -> Visit:
        """Follows redirects between URLs that are one page to us, as the frontier holds only one of them."""
        tried = [link.url]
        visit = await self._visit(link.url, earlier)
        while visit.outcome == "redirect":
            if visit.target in tried or link.trail.redirects + len(tried) > MAX_REDIRECTS:
                return Visit("broken", problem="it redirects without end")
            if self.addresses.key(visit.target) != link.key:
                break
            tried.append(visit.target)
            visit = await self._visit(visit.target, earlier)
        page = visit.record and visit.record.page
        preferred = page.canonical if page and visit.outcome in LISTED else None
        if preferred and all(origin_of(preferred) != origin_of(url) for url in tried):
            try:
                better = await self._visit(preferred, earlier)
            except FetchError:
                return visit
            return better if better.outcome in LISTED else visit
        return visit

    async def _visit(self, url: str, earlier: Record | None) -> Visit:
        if not await self.permission.allows(url):
            return Visit("robots_txt")
        validators = _validators(earlier) if earlier and earlier.url == url else {}
        response = await self._answer(url, validators, earlier)
        await self.lockstep.next_step()
        if response.status == 304 and validators and earlier and earlier.page:
            earlier.page.add_headers(response.headers)
            visit = self._judge(earlier)
            outcome = "unchanged" if visit.outcome in LISTED else visit.outcome
            return replace(visit, outcome=outcome, is_fresh=False)
        if target := response.location:
            return Visit("redirect", Record(url), f"it redirects to {target}", target)
        if not response.is_ok:
            return Visit("broken", problem=f"it answers {response.status}")
        kind = kind_of(response)
        if kind is None:
            return Visit("not_a_page", detail=f"its type is {response.media_type!r}, not HTML")
        if kind == "Document" and not self.include_documents:
            return Visit("document", detail="it is a document, and those are listed only on request")
        return self._judge(self._record(response, kind, earlier))

    async def _answer(self, url: str, validators: dict[str, str], earlier: Record | None) -> Response:
        def wanted(response: Response) -> bool:
            return response.is_ok and kind_of(response) == "Page"

        if looks_like_a_file(url) and not (earlier and earlier.page and earlier.kind == "Page"):
            with suppress(FetchError):  # Some servers refuse HEAD, each in its own way.
                response = await self.client.fetch("HEAD", url, headers=validators)
                if response.status < 400 and not wanted(response):
                    return response
        return await self.client.fetch("GET", url, headers=validators, wanted=wanted)

    def _record(self, response: Response, kind: str, earlier: Record | None) -> Record:
        url = self.addresses.to_list(response.url)
        page = self.readers.page(response, url) if kind == "Page" and self.addresses.is_parsed(url) else Page(url)
        page.is_cut |= response.truncated
        signals = (page.noindex, page.nofollow, len(page.canonicals))
        page.add_headers(response.headers)
        server_date = self.dating.server_date(response)
        record = Record(url, kind, self.dating.lastmod(page, response, server_date, earlier), page=page)
        # A 304 need not repeat headers, so it could never tell us that such a header has gone.
        if signals == (page.noindex, page.nofollow, len(page.canonicals)):
            record.etag = response.headers.get("etag", "")
            record.last_modified = response.headers["last-modified"] if server_date else ""
        return record

    def _judge(self, record: Record) -> Visit:
        visit, page = Visit("listed", record), record.page
        if page is None:
            return visit
        if page.alternates or page.images:
            alternates, bad_alternates = valid_alternates(page.alternates.items())
            images, bad_images = valid_images(page.images)
            record.extensions = pack_flat([alternates, images])
            visit.dropped = ("invalid_hreflang",) * len(bad_alternates) + ("invalid_image",) * len(bad_images)
        if page.is_cut:
            visit.dropped += ("page_too_large",)
        if page.has_senseless_canonical:
            visit.dropped += ("senseless_canonical",)
        key = self.addresses.key
        own_urls = [url for url in (page.refresh, page.canonical) if url and key(url) == key(page.url)]
        if unlisted := why_unlisted(page, own_urls):
            visit.outcome, visit.detail = unlisted
            targets = {"meta_refresh": page.refresh, "other_canonical": page.canonical}
            visit.target = targets.get(visit.outcome) or ""
        return visit


def _validators(record: Record) -> dict[str, str]:
    headers = {"If-None-Match": record.etag, "If-Modified-Since": record.last_modified}
    return {name: value for name, value in headers.items() if value and value.isprintable()}
