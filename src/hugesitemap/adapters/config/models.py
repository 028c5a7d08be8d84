"""The tables of a configuration file. CONFIG.md describes each key."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import AliasChoices, Field, create_model

from ...application.directory import DirectoryRequest
from ...application.request import SITE_KEYS, GenerateRequest
from ...domain.crawl.settings import CrawlSettings
from ...domain.notify import NotifySettings
from ...domain.rows.settings import ListSettings, QuerySettings
from ...domain.sections import Section
from .tables import SettingsTable, Table, declarations, table_for
from .values import (
    Changefreq,
    Count,
    FolderUrl,
    Fraction,
    Loc,
    Moment,
    NumberOrFalse,
    OutputPath,
    PathText,
    Regex,
    SectionName,
    Text,
)

if TYPE_CHECKING:

    class DirectoryTable(SettingsTable):
        path: str
        url: str

    ListTable = QueryTable = CrawlTable = SectionTable = NotifyTable = SettingsTable
    _SiteKeys = Table
else:
    DirectoryTable = table_for(DirectoryRequest, keys={"root": "path", "url_prefix": "url"}, url=FolderUrl)
    ListTable = table_for(ListSettings)
    QueryTable = table_for(QuerySettings)
    CrawlTable = table_for(CrawlSettings)
    SectionTable = table_for(Section, name=SectionName, match=Regex, changefreq=Changefreq | None)
    NotifyTable = table_for(NotifySettings)
    _SiteKeys = create_model(
        "SiteKeys", __base__=Table, **declarations(GenerateRequest, SITE_KEYS, default_priority=NumberOrFalse)
    )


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


class DeltaTable(Table):
    keep: Count = 50


class _Inherited(_SiteKeys):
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
    directories: list[DirectoryTable] = Field(default=[], validation_alias=AliasChoices("directory", "directories"))
    explicit_urls: list[ExplicitUrl] = Field(default=[], validation_alias=AliasChoices("url", "explicit_urls"))
    lists: list[ListTable] = Field(default=[], validation_alias=AliasChoices("list", "lists"))
    queries: list[QueryTable] = Field(default=[], validation_alias=AliasChoices("query", "queries"))
    crawls: list[CrawlTable] = Field(default=[], validation_alias=AliasChoices("crawl", "crawls"))
    sections: list[SectionTable] = Field(default=[], validation_alias=AliasChoices("section", "sections"))
    delta: DeltaTable | None = None
    notify: NotifyTable | None = None
