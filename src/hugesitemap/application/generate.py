"""A full run: every source is read to its end, and the site is published as they have it."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Protocol

from ..domain.errors import ConfigurationError
from ..domain.urls import folder_url, host_of, spell
from .gathering import Gathering, Reading
from .ports import Source
from .publishing.run import AnnouncerFor, publish
from .request import DirectoryRequest, GenerateRequest, StrPath
from .result import GenerateResult
from .sources import Described, SourceFacts

if TYPE_CHECKING:
    from ..domain.filters import FilterSpec
    from ..domain.publishing.memory import Memory
    from ..domain.sitemap.batch import Batch
    from .publishing.output import WriteSitemap
    from .publishing.sharding import Sharding

__all__ = ["ContentSource", "DirectoryRequest", "GenerateRequest", "GenerateResult", "generate_sitemap"]


class ContentSource(Protocol):
    def __call__(
        self,
        *,
        root: StrPath,
        url_prefix: str,
        filter_spec: FilterSpec,
        default_priority: float | None,
        directory_urls: bool,
    ) -> Source | Iterable[object]:
        """A directory that sets any other option is also passed whole, as the keyword `directory`."""
        ...


def generate_sitemap(
    request: GenerateRequest,
    *,
    content_source: ContentSource,
    write_sitemap: WriteSitemap,
    announcer_for: AnnouncerFor | None = None,
    watch: Callable[[Batch], object] | None = None,
) -> GenerateResult:
    """`watch` sees each batch of the new set as it passes."""
    started = time.perf_counter()
    if request.notify and announcer_for is None:
        raise ConfigurationError(
            "notify needs the announcer_for port. Call hugesitemap.generate_sitemap, which has it."
        )
    readings = [_directory_reading(content_source, request, directory) for directory in request.directories]
    readings += [reading_of(each, number) for number, each in enumerate(request.sources, 1)]
    with write_sitemap(request=completed(request, [reading.facts for reading in readings])) as output:
        published = output.published
        gathering = Gathering(readings, replace(output.workspace, published_format=published.format))

        def fill(sharding: Sharding) -> Memory:
            with closing(gathering.batches(published.memory if published.children else None)) as batches:
                for batch, sections in batches:
                    if watch:
                        watch(batch)
                    sharding.add(batch, sections)
            return gathering.memory

        return publish(output, fill, announcer_for=announcer_for, started=started, gathering=gathering)


def reading_of(given: Any, number: int) -> Reading:
    """Of one of a request's `sources`, counted from 1."""
    source = _as_source(given)
    if isinstance(source, Described):
        return Reading(source, source.facts)
    name = type(source).__name__
    return Reading(source, SourceFacts(name, f"source {number} ({name})"))


def completed(request: GenerateRequest, sources: Sequence[SourceFacts]) -> GenerateRequest:
    """Every host that the site's own settings name is allowed."""
    for source in sources:
        if source.section and source.section not in [section.name for section in request.sections]:
            raise ConfigurationError(f"{source.label} goes to section {source.section!r}. Add that to sections.")
    urls = [folder_url(request.base_url, "base_url"), request.output_folder_url()]
    urls += [folder_url(directory.url_prefix, "url") for directory in request.directories]
    urls += filter(None, (spell(entry.loc) for entry in request.explicit_entries))
    hosts = [*request.allowed_hosts, *map(host_of, urls), *(host for source in sources for host in source.hosts)]
    return replace(request, allowed_hosts=tuple(dict.fromkeys(hosts)))


def _directory_reading(content_source: ContentSource, request: GenerateRequest, directory: DirectoryRequest) -> Reading:
    is_plain = directory == DirectoryRequest(directory.root, directory.url_prefix, directory.directory_urls)
    options: dict[str, Any] = {} if is_plain else {"directory": directory}
    given = content_source(
        root=directory.root,
        url_prefix=directory.url_prefix,
        filter_spec=request.filter_spec,
        default_priority=request.default_priority,
        directory_urls=request.directory_urls if directory.directory_urls is None else directory.directory_urls,
        **options,
    )
    if isinstance(given, Described):
        return Reading(_as_source(given), given.facts)
    return Reading(_as_source(given), SourceFacts(directory.url_prefix, str(directory.root), directory.may_be_empty))


def _as_source(given: Any) -> Source:
    if isinstance(given, Source):
        return given
    from .rows import IterableSource

    return IterableSource(given)
