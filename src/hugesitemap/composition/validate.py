"""Wires validation and listing. The HTTP client exists only for an address or a sample."""

from __future__ import annotations

import tempfile
import time
from collections.abc import Generator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from ..adapters.validation.disk import DiskStore
from ..adapters.validation.files import SpoolingChecker, open_file
from ..adapters.workers.disk_sort import DiskSorter
from ..adapters.workers.pool import open_workers
from ..application.validate.listing import Listing
from ..application.validate.ports import SitemapStore
from ..application.validate.run import validate
from ..domain.errors import SitemapError
from ..domain.validation.outcome import Validation
from ..domain.validation.raw import RawBatch

if TYPE_CHECKING:
    from ..adapters.validation.web import Fetcher


def validate_sitemap(target: str, *, sample: int = 0, jobs: int | None = None, statistics: bool = False) -> Validation:
    """`target` is a path, a sitemap's URL or a site's root URL. What is wrong with it is returned, not raised."""
    with ExitStack() as cleanup:
        folder = cleanup.enter_context(_scratch_folder())
        store = _store(target, folder, cleanup)
        workers = cleanup.enter_context(open_workers(jobs))

        def inspect(urls: list[str]) -> list[tuple[str, str] | None]:
            if not urls:
                return []
            from ..adapters.validation.pages import inspect_pages

            return inspect_pages(_fetcher(cleanup), urls)

        return validate(
            target,
            store=store,
            checker=SpoolingChecker(store, workers, folder, int(time.time()), statistics=statistics),
            new_sorter=lambda: closing(DiskSorter()),
            inspect=inspect,
            sample=sample,
        )


def read_entries(target: str) -> Generator[RawBatch]:
    with ExitStack() as cleanup:
        store = _store(target, cleanup.enter_context(_scratch_folder()), cleanup)
        yield from Listing(store, open_file).batches()


def _store(target: str, folder: Path, cleanup: ExitStack) -> SitemapStore:
    if "://" not in target:
        return DiskStore(target)
    from ..adapters.validation.web import WebStore

    return WebStore(target, _fetcher(cleanup), folder)


def _fetcher(cleanup: ExitStack) -> Fetcher:
    from ..adapters.validation.web import TIMEOUT, Fetcher
    from ..adapters.web.client import BlockingClient

    return Fetcher(cleanup.enter_context(BlockingClient(timeout=TIMEOUT)))


@contextmanager
def _scratch_folder() -> Generator[Path]:
    try:
        with tempfile.TemporaryDirectory(prefix="hugesitemap-") as folder:
            yield Path(folder)
    except OSError as error:
        raise SitemapError(f"cannot work in the temporary folder: {error}. Free some space, or set TMPDIR.") from error
