"""The objects under a prefix of a bucket, as a directory."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace

from ....application.directory import DirectoryRequest
from ....application.omissions import ROBOT, fate_of, open_part
from ....application.ordering import in_order
from ....application.ports import Workspace
from ....application.request import GenerateRequest
from ....application.sources import Fate, SourceFacts
from ....domain.built_sites import UrlStyle
from ....domain.errors import ConfigurationError
from ....domain.filters import FilterSpec
from ....domain.locations import bucket_place
from ....domain.sitemap.batch import Batch, default_priority_text
from ....domain.sitemap.dates import plausible_utc_texts
from ....domain.tally import Tally
from ....domain.urls import folder_url, host_of, path_spelled_as, spell_path
from ....domain.web.robots import MAX_ROBOTS_BYTES, Robots, robots_url
from ...stores import name_of, store_holding
from ...stores.bucket_client import Bucket
from ...stores.bucket_listing import Lister
from ...stores.bucket_reading import failing_as_a_source
from ...stores.served_files import location_serving
from .keys import KeyRules
from .ranges import pages_in_parallel


def list_bucket(
    *,
    root: str,
    url_prefix: str,
    filter_spec: FilterSpec,
    default_priority: float | None,
    directory_urls: bool = True,
    directory: DirectoryRequest | None = None,
) -> BucketSource:
    """The `content_source` port, for a `root` in a bucket."""
    options = directory or DirectoryRequest(root, url_prefix)
    return BucketSource(replace(options, directory_urls=directory_urls), filter_spec, default_priority)


class BucketSource:
    def __init__(self, directory: DirectoryRequest, filter_spec: FilterSpec, default_priority: float | None) -> None:
        place = bucket_place(directory.root)
        assert place
        self._root = place._replace(key=place.key and place.key.removesuffix("/") + "/")
        self._directory, self._filter_spec = directory, filter_spec
        self._url_prefix = folder_url(directory.url_prefix, "url")
        self._style = UrlStyle(self._url_prefix, pages=False, strip_extensions=directory.strip_extensions)
        self._priority = default_priority_text(default_priority)
        self._refuse_what_needs_files()

    @property
    def facts(self) -> SourceFacts:
        return SourceFacts(
            self._url_prefix, str(self._root), self._directory.may_be_empty, (host_of(self._url_prefix),)
        )

    def batches(self, workspace: Workspace) -> Iterator[Batch]:
        with failing_as_a_source():
            robots = self._robots(workspace.request)
            for batch in in_order(self._unsorted(workspace), workspace):
                yield open_part(batch, robots, workspace.tally)

    def fates(self, locs: Sequence[str], workspace: Workspace) -> list[Fate]:
        rules, robots = self._rules(workspace.request, Tally()), self._robots(workspace.request)

        def reason(url: str) -> str:
            if not url.startswith(self._url_prefix):
                return ""
            path = path_spelled_as(url.removeprefix(self._url_prefix))
            was_stripped = self._style.endings and not url.endswith("/") and "." not in url.rpartition("/")[2]
            reasons = [
                rules.reason_against(path + ending) for ending in (self._style.endings if was_stripped else [""])
            ]
            if all(reasons):
                return reasons[0]
            return "" if robots.allows(url) else "robots_txt"

        return [fate_of(reason(loc), workspace.published_format) for loc in locs]

    def standing_folder(self, url: str) -> str | None:
        if not url.startswith(self._url_prefix):
            return None
        folder = self._root._replace(key=self._root.key + path_spelled_as(url.removeprefix(self._url_prefix)))
        with failing_as_a_source(), Lister(Bucket(folder)) as lister:
            return str(folder) if any(lister.pages(folder.key)) else None

    def _unsorted(self, workspace: Workspace) -> Iterator[Batch]:
        rules = self._rules(workspace.request, workspace.tally)
        with (
            Lister(Bucket(self._root, workspace.request.max_silence)) as lister,
            closing(pages_in_parallel(lister, self._root.key, rules.closed_folder_of)) as pages,
        ):
            for page in pages:
                if listed := rules.listed(page):
                    yield self._batch(listed, workspace.now)
        if not rules.has_met_content:
            workspace.tally.empty_directories[self._url_prefix] = str(self._root)

    def _batch(self, listed: list[tuple[str, int]], now: int) -> Batch:
        paths, times = zip(*listed, strict=True)
        locs = [self._url_prefix + spell_path(path) for path in paths]
        return Batch(
            list(map(self._style.listed_url, locs)) if self._style.endings else locs,
            plausible_utc_texts(list(times), now) if self._directory.dating == "mtime" else None,
            priorities=[self._priority] * len(locs),
        )

    def _rules(self, request: GenerateRequest, tally: Tally) -> KeyRules:
        return KeyRules(self._root, self._filter_spec, self._style, request, tally, self._directory.directory_urls)

    def _robots(self, request: GenerateRequest) -> Robots:
        location = self._directory.respect_robots and location_serving(robots_url(self._url_prefix), request)
        body = store_holding(location).read(name_of(location)) if location else None
        return Robots((body or b"")[:MAX_ROBOTS_BYTES], ROBOT).below(self._url_prefix)

    def _refuse_what_needs_files(self) -> None:
        directory, spec = self._directory, self._filter_spec
        options = {
            "pages": directory.pages,
            f'lastmod = "{directory.dating}"': directory.dating in ("content", "git"),
            "follow_symlinks": directory.follow_symlinks,
            "nested_ignore_filename": spec.nested_ignore_filename,
            "nested_keep_filename": spec.nested_keep_filename,
        }
        if option := next((name for name, is_set in options.items() if is_set), None):
            raise ConfigurationError(
                f"{option} does not work on a bucket such as {self._root}, of which only names and times are read. "
                "Remove it, or list the folder that is uploaded there."
            )
