"""The tables of a configuration file. CONFIG.md describes each key."""

from __future__ import annotations

from typing import Annotated, Literal

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, model_validator

from ...domain.sections import Section
from ...domain.sitemap.limits import MAX_ENTRIES
from .values import (
    Amount,
    AnyCase,
    Changefreq,
    Count,
    Depth,
    FolderUrl,
    Fraction,
    FractionOrFalse,
    GzipLevel,
    Loc,
    MaxUrls,
    Moment,
    OutputPath,
    PathText,
    Pause,
    Regex,
    Text,
    WebUrl,
    Zone,
    checked,
)


class Table(BaseModel):
    # A name such as 2024 arrives from the environment as a number.
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, hide_input_in_errors=True, defer_build=True)


class DirectorySpec(Table):
    path: PathText
    url: FolderUrl
    directory_urls: bool | None = None
    follow_symlinks: bool = False
    pages: bool = False
    strip_extensions: list[Text] = []
    lastmod: Annotated[Literal["mtime", "content", "git", "none"], AnyCase] = "mtime"


class ExplicitUrl(Table):
    loc: Loc
    lastmod: Moment | None = None
    changefreq: Changefreq | None = None
    priority: Fraction | None = None
    """None takes the section's, else the site's default."""


class FilterConfig(Table):
    ignore: list[str] = []
    ignore_file: PathText | None = None
    nested_ignore_filename: Text | None = None
    keep: list[str] = []
    keep_file: PathText | None = None
    nested_keep_filename: Text | None = None

    def after(self, defaults: FilterConfig) -> FilterConfig:
        """Patterns follow the default ones, so that they can undo them. Files replace the default ones."""
        patterns = {"ignore": defaults.ignore + self.ignore, "keep": defaults.keep + self.keep}
        return defaults.model_copy(update={key: value for key, value in self if value} | patterns)


class ListSpec(Table):
    path: PathText
    format: Annotated[Text, AnyCase] | None = None
    encoding: Text | None = None
    date_format: Text | None = None
    columns: dict[str, str] | list[str] | None = None


class QuerySpec(Table):
    sql: Text
    dsn: Text | None = Field(default=None, repr=False)
    dsn_env: Text | None = None

    @model_validator(mode="after")
    def _has_one_database(self) -> QuerySpec:
        if (self.dsn is None) == (self.dsn_env is None):
            raise ValueError("give either dsn, or dsn_env with the name of a variable that holds it.")
        return self


class ParamsSpec(Table):
    match: Regex
    keep: list[str] | None = None
    drop: list[str] | None = None

    @model_validator(mode="after")
    def _keeps_or_drops(self) -> ParamsSpec:
        if (self.keep is None) == (self.drop is None):
            raise ValueError("give either keep or drop.")
        return self


class CrawlSpec(Table):
    """None leaves the choice to the crawler."""

    url: WebUrl
    workers: Count | None = None
    requests_per_second: Amount | None = None
    delay: Pause | None = None
    burst: Count | None = None
    timeout: Amount | None = None
    user_agent: Text | None = None
    headers: dict[str, str] | None = Field(default=None, repr=False)
    respect_robots: bool = True
    use_sitemaps: bool = True
    include_subdomains: bool | None = None
    include_documents: bool | None = None
    include_images: bool | None = None
    max_pages: Count | None = None
    max_depth: Depth | None = None
    no_follow: list[Regex] | None = None
    exclude: list[Regex] | None = None
    strip_query: bool | None = None
    strip_www: bool | None = None
    merge_schemes: bool | None = None
    proxies: list[Text] | None = Field(default=None, repr=False)
    direct: bool = True
    params: list[ParamsSpec] | None = None


class SectionSpec(Table):
    name: Annotated[str, checked(lambda name, _: Section(name, match=""))]
    match: Regex
    max_urls: MaxUrls | None = None
    changefreq: Changefreq | None = None
    priority: Fraction | None = None


class DeltaSpec(Table):
    keep: Count = 50


class NotifySpec(Table):
    indexnow_key: Text | None = Field(default=None, repr=False)
    indexnow_key_location: Text | None = Field(default=None, repr=False)
    indexnow_endpoint: Text | None = None
    search_console_credentials: PathText | None = None
    search_console_property: Text | None = None
    search_console_endpoint: Text | None = None
    ping: list[Text] | None = Field(default=None, repr=False)


def _check_notify(spec: NotifySpec, _key: str) -> None:
    from ...domain.notify import NotifySettings

    NotifySettings(**spec.model_dump(exclude_none=True))


class _Inherited(Table):
    gzip: bool = False
    gzip_level: GzipLevel = 12
    default_priority: FractionOrFalse = 0.5
    directory_urls: bool = True
    max_urls: MaxUrls = MAX_ENTRIES
    max_shrink: Fraction = 0.5
    timezone: Zone = "UTC"
    public_url: FolderUrl | None = None
    allowed_hosts: list[Text] = []
    state_dir: PathText | None = None
    robots_txt: PathText | None = None
    scheduler: Text | None = None
    filters: FilterConfig = Field(default_factory=FilterConfig)


class SitemapDefaults(_Inherited):
    name: Text | None = None
    base_url: FolderUrl | None = None
    output_path: OutputPath | None = None


class SiteConfig(_Inherited):
    name: Text
    base_url: FolderUrl
    output_path: OutputPath
    other_outputs: list[PathText] = []
    directories: list[DirectorySpec] = Field(default=[], validation_alias=AliasChoices("directory", "directories"))
    explicit_urls: list[ExplicitUrl] = Field(default=[], validation_alias=AliasChoices("url", "explicit_urls"))
    lists: list[ListSpec] = Field(default=[], validation_alias=AliasChoices("list", "lists"))
    queries: list[QuerySpec] = Field(default=[], validation_alias=AliasChoices("query", "queries"))
    crawls: list[CrawlSpec] = Field(default=[], validation_alias=AliasChoices("crawl", "crawls"))
    sections: list[SectionSpec] = Field(default=[], validation_alias=AliasChoices("section", "sections"))
    delta: DeltaSpec | None = None
    notify: Annotated[NotifySpec, checked(_check_notify)] | None = None
