"""Everything that a caller can ask of one run."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, field, fields
from pathlib import Path, PurePath, PurePosixPath
from typing import TYPE_CHECKING, Any

from ..domain.errors import ConfigurationError
from ..domain.filters import FilterSpec
from ..domain.locations import bucket_place, check_local, check_output, check_path_or_bucket, check_readable_location
from ..domain.settings import (
    MAX_SILENCE,
    StrPath,
    check_fraction,
    check_gzip_level,
    check_header_value,
    check_max_urls,
    check_seconds,
    zone_named,
)
from ..domain.sitemap.limits import MAX_ENTRIES
from ..domain.urls import folder_url, spell_path
from .directory import DirectoryRequest

if TYPE_CHECKING:
    from ..domain.model import SitemapEntry
    from ..domain.notify import NotifySettings
    from ..domain.sections import Section
    from .ports import Source

LOCK_WAIT = 120.0
"""Seconds. Most full runs end sooner, and a longer wait would pile up updates behind one that does not."""


def absolute(path: StrPath) -> Path:
    try:
        return Path(path).expanduser().absolute()
    except RuntimeError:
        raise ConfigurationError(f"{path} starts with a home folder that is not known. Give the whole path.") from None


def _site_key(default: Any, check: Callable[[Any, str], object] = lambda _value, _key: None) -> Any:
    """Declares a field that is also a key of `[[site]]` and `[sitemap]`."""
    return field(default=default, metadata={"check": check})


@dataclass(frozen=True)
class GenerateRequest:
    base_url: str
    output_path: StrPath
    gzip: bool = _site_key(False)
    default_priority: float | None = _site_key(0.5, check_fraction)
    directories: Sequence[DirectoryRequest] = ()
    explicit_entries: Sequence[SitemapEntry] = ()
    filter_spec: FilterSpec = field(default_factory=FilterSpec)
    directory_urls: bool = _site_key(True)
    dry_run: bool = False
    _: KW_ONLY
    sources: Sequence[Source | Iterable[object]] = ()
    """Lists, queries, crawls, DB-API cursors, and iterables of URLs, mappings or entries."""
    name: str = "sitemap"
    allow_shrink: bool = False
    gzip_level: int = _site_key(12, lambda level, _: check_gzip_level(level))
    max_urls: int = _site_key(MAX_ENTRIES, lambda count, _: check_max_urls(count))
    max_shrink: float = _site_key(0.2, check_fraction)
    timezone: str = _site_key("UTC", lambda name, _: zone_named(name))
    public_url: str | None = _site_key(None, folder_url)
    previous: StrPath | None = _site_key(None, check_readable_location)
    cache_control: str | None = _site_key(None, check_header_value)
    max_silence: float = _site_key(MAX_SILENCE, check_seconds)
    """Seconds that a worker, database or producer may say nothing before the run fails."""
    allowed_hosts: Sequence[str] = _site_key(())
    state_dir: StrPath | None = _site_key(None, check_local)
    robots_txt: StrPath | None = _site_key(None, check_path_or_bucket)
    scheduler: str | None = _site_key(None)
    jobs: int | None = None
    lock_wait: float = 0.0
    """Seconds to wait for another run's lock. An update takes 0 for `LOCK_WAIT`."""
    sections: Sequence[Section] = ()
    delta_keep: int | None = None
    """How many runs' delta sitemaps stay; None makes none."""
    notify: NotifySettings | None = None
    send_notifications: bool = True
    """False leaves them queued for `notify`."""
    changes_path: StrPath | None = None
    other_outputs: Sequence[StrPath] = ()
    """Other sites' output paths: no walk lists their files, and no shard takes their names."""
    side_files: Sequence[StrPath] = ()
    """Other files that the caller writes, such as a report: no walk lists them."""

    def __post_init__(self) -> None:
        folder_url(self.base_url, "base_url")
        check_output(self.output_path, "output_path")
        if self.default_priority is False:
            object.__setattr__(self, "default_priority", None)
        for key in SITE_KEYS:
            if (value := getattr(self, key.name)) is not None:
                key.metadata["check"](value, key.name)
        check_local(self.changes_path or "", "changes_path")
        for path in filter(None, (self.output_path, self.state_dir, self.previous)):
            absolute(path)  # An unknown home folder is refused here, before any site runs.
        for setting, count in (("jobs", self.jobs), ("delta keep", self.delta_keep)):
            if count is not None and count < 1:
                raise ConfigurationError(f"{setting} is {count}. Give 1 or more.")
        names = [section.name.lower() for section in self.sections]
        if len(set(names)) < len(names):
            raise ConfigurationError(f"two sections are named {max(names, key=names.count)!r}. Rename one.")

    def output_folder_url(self) -> str:
        """Where the web server offers the folder that holds the sitemap files."""
        if self.public_url is not None:
            return folder_url(self.public_url, "public_url")
        folder = _folder_holding(self.output_path)
        roots = {_resolved(each.root): each.url_prefix for each in reversed(self.directories)}
        for root in (folder, *folder.parents):
            if root in roots:
                below = "".join(f"{name}/" for name in folder.relative_to(root).parts)
                return folder_url(roots[root], "url") + spell_path(below)
        return folder_url(self.base_url, "base_url")


SITE_KEYS = [each for each in fields(GenerateRequest) if "check" in each.metadata]


def _resolved(location: StrPath) -> PurePath:
    place = bucket_place(location)
    return PurePosixPath(str(place)) if place else absolute(location).resolve()


def _folder_holding(file: StrPath) -> PurePath:
    return _resolved(file).parent if bucket_place(file) else absolute(file).parent.resolve()
