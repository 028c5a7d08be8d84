"""Everything that a caller can ask of one run."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from ..domain.errors import ConfigurationError
from ..domain.filters import FilterSpec
from ..domain.settings import StrPath, check_fraction, check_gzip_level, check_max_urls, zone_named
from ..domain.sitemap.limits import MAX_ENTRIES
from ..domain.urls import folder_url, spell_path
from .directory import DirectoryRequest

if TYPE_CHECKING:
    from ..domain.model import SitemapEntry
    from ..domain.notify import NotifySettings
    from ..domain.sections import Section
    from .ports import Source


def absolute(path: StrPath) -> Path:
    return Path(path).expanduser().absolute()


@dataclass(frozen=True)
class GenerateRequest:
    """Fields that share a name with a key of `[[site]]` mean the same."""

    base_url: str
    output_path: StrPath
    gzip: bool = False
    default_priority: float | None = 0.5
    directories: Sequence[DirectoryRequest] = ()
    explicit_entries: Sequence[SitemapEntry] = ()
    filter_spec: FilterSpec = field(default_factory=FilterSpec)
    directory_urls: bool = True
    dry_run: bool = False
    _: KW_ONLY
    sources: Sequence[Source | Iterable[object]] = ()
    """Lists, queries, crawls, DB-API cursors, and iterables of URLs, mappings or entries."""
    name: str = "sitemap"
    allow_shrink: bool = False
    gzip_level: int = 12
    max_urls: int = MAX_ENTRIES
    max_shrink: float = 0.5
    timezone: str = "UTC"
    public_url: str | None = None
    previous: StrPath | None = None
    cache_control: str | None = None
    max_silence: float = 600.0
    """Seconds that a worker, database or producer may say nothing before the run fails."""
    lock_wait: float = 0.0
    """Seconds to wait for another run's lock."""
    allowed_hosts: Sequence[str] = ()
    state_dir: StrPath | None = None
    robots_txt: StrPath | None = None
    scheduler: str | None = None
    jobs: int | None = None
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
        if self.default_priority is False:
            object.__setattr__(self, "default_priority", None)
        if self.default_priority is not None:
            check_fraction(self.default_priority, "default_priority")
        check_fraction(self.max_shrink, "max_shrink")
        check_max_urls(self.max_urls)
        check_gzip_level(self.gzip_level)
        zone_named(self.timezone)
        if not Path(self.output_path).name:
            raise ConfigurationError("output_path names no file. Give one, such as /srv/www/sitemap.xml.")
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
        folder = absolute(self.output_path).parent.resolve()
        roots = {absolute(each.root).resolve(): each.url_prefix for each in reversed(self.directories)}
        for root in (folder, *folder.parents):
            if root in roots:
                below = "".join(f"{name}/" for name in folder.relative_to(root).parts)
                return folder_url(roots[root], "url") + spell_path(below)
        return folder_url(self.base_url, "base_url")
