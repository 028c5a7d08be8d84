"""Serving the published files. Web processes load this, so it keeps clear of the pipeline."""

from __future__ import annotations

import hashlib
import logging
from functools import lru_cache
from typing import TYPE_CHECKING

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import FileResponse, Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.utils.cache import get_conditional_response
from django.utils.http import http_date, quote_etag
from django.views.decorators.http import require_safe

from ..adapters.stores import name_of, store_holding
from ..domain.errors import SitemapError
from ..domain.publishing.naming import Naming

if TYPE_CHECKING:
    from ..application.publishing.store import Store

_store_holding = lru_cache(maxsize=4)(store_holding)


def could_be_ours(name: str) -> bool:
    try:
        return Naming.of(name_of(settings.HUGESITEMAP["output_path"])).fits(name)
    except (AttributeError, KeyError, TypeError):
        return False  # The system check reports it, and the project's other pages must go on working.


@login_not_required
@require_safe
def sitemap_file(request: HttpRequest, name: str) -> HttpResponseBase:
    try:
        return _response(request, _store_holding(str(settings.HUGESITEMAP["output_path"])), name)
    except FileNotFoundError:
        raise Http404("No such sitemap is published.") from None
    except SitemapError as error:
        # A 404 would tell search engines that the sitemap is gone.
        logging.getLogger(__name__).error("%s", error)
        return HttpResponse("The sitemap cannot be read just now.", "text/plain", 503, headers={"Retry-After": "60"})


def _response(request: HttpRequest, store: Store, name: str) -> HttpResponseBase:
    version = store.version(name) if could_be_ours(name) else None
    if version is None:
        raise FileNotFoundError
    _check_mark(store, name, version.tag)
    etag = quote_etag(hashlib.sha256(version.tag.encode()).hexdigest()[:32])
    response = get_conditional_response(request, etag=etag, last_modified=int(version.modified))
    if response is None:
        content_type = "application/gzip" if name.endswith(".gz") else "application/xml"
        response = FileResponse(store.file(name).open(), content_type=content_type, filename=name)
    response["ETag"] = etag
    response["Last-Modified"] = http_date(version.modified)
    response["X-Robots-Tag"] = "noindex, noodp, noarchive"  # As Django's own view says.
    if cache_control := settings.HUGESITEMAP.get("cache_control"):
        response["Cache-Control"] = cache_control
    return response


@lru_cache(maxsize=4096)
def _check_mark(store: Store, name: str, _tag: str) -> None:
    """Someone else's file may have a name like ours. Each version of one of ours is looked at once."""
    from ..adapters.sitemap_lxml.inspection import marked_part

    if marked_part(store.file(name)) is None:
        store.file(name).open().close()  # A file that cannot be read has no mark either, but is not missing.
        raise FileNotFoundError
