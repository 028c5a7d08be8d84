"""From merged configuration to checked sites."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, cast

from pydantic import ValidationError

from ...domain.errors import ConfigurationError
from ...domain.locations import is_local
from ...domain.settings import nearest_hint
from .loader import SECTIONS
from .models import SiteConfig, SitemapDefaults
from .problems import first_problem, keys_of, place_of, problem_at

if TYPE_CHECKING:
    from lib_layered_config import Config


def load_sites(config: Config) -> list[SiteConfig]:
    """Every `[[site]]` in order, with `[sitemap]` filled in. Raises `ConfigurationError` for the first bad setting."""
    defaults = _load_defaults(config)
    tables = config.get("site", [])
    if not isinstance(tables, list):
        raise problem_at(config, ["site"], "give a list of tables: write [[site]], with double brackets, above each.")
    sites: list[SiteConfig] = []
    for index, table in enumerate(cast("list[object]", tables)):
        try:
            sites.append(_site(table, defaults))
        except ValidationError as error:
            raise first_problem(config, ["site", index], SiteConfig, error) from None
        _refuse_unfillable_sections(config, index, sites[-1])
    _refuse_repeats(config, "name", [site.name for site in sites])
    _refuse_repeats(config, "output_path", [_entry_point(site.output_path) for site in sites])
    outputs = [site.output_path for site in sites]
    for index, site in enumerate(sites):
        site.other_outputs = site.other_outputs + outputs[:index] + outputs[index + 1 :]
    return sites


def site_from(table: Mapping[str, object], config: Config) -> SiteConfig:
    """A site that no file holds, such as the command line's. It takes the defaults of `[sitemap]` too."""
    try:
        return _site(dict(table), _load_defaults(config))
    except ValidationError as error:
        raise ConfigurationError(error.errors()[0]["msg"].removeprefix("Value error, ")) from None


def select_sites(sites: list[SiteConfig], selection: str) -> list[SiteConfig]:
    """`selection` holds names with commas between them. No name, or `all` among them, selects every site."""
    if not sites:
        raise ConfigurationError(
            "No sites configured. Add a [[site]] to the configuration (`hugesitemap config-deploy --target user` "
            "writes a template), name a file with --config, or run `hugesitemap generate DIR --base-url URL`."
        )
    names = list(dict.fromkeys(name.strip() for name in selection.split(",") if name.strip()))
    if not names or "all" in names:
        return sites
    by_name = {site.name: site for site in sites}
    for name in names:
        if name not in by_name:
            raise ConfigurationError(
                f"Unknown site {name!r}. The configured sites are {', '.join(by_name)}.{nearest_hint(name, by_name)}"
            )
    return [by_name[name] for name in names]


def _load_defaults(config: Config) -> SitemapDefaults:
    for key in config:
        if key not in SECTIONS:
            _refuse_stray(config, key)
    try:
        return SitemapDefaults.model_validate(config.get("sitemap", {}))
    except ValidationError as error:
        raise first_problem(config, ["sitemap"], SitemapDefaults, error) from None


def _refuse_stray(config: Config, key: str) -> None:
    """Other programs' tables may share the file. One that was meant for us must not be passed over."""
    from difflib import get_close_matches

    if key.lower() in keys_of(SiteConfig):
        raise problem_at(config, [key], "this has no effect at the top level. Move it under [[site]] or [sitemap].")
    if get_close_matches(key.lower(), SECTIONS, cutoff=0.75):
        raise problem_at(config, [key], f"unknown table.{nearest_hint(key, SECTIONS)}")


def _site(table: Any, defaults: SitemapDefaults) -> SiteConfig:
    if isinstance(table, dict):
        table = defaults.model_dump(exclude_unset=True, exclude={"filters"}) | table  # pyright: ignore[reportUnknownVariableType]
    site = SiteConfig.model_validate(table)
    site.filters = site.filters.after(defaults.filters)
    return site


def _refuse_unfillable_sections(config: Config, index: int, site: SiteConfig) -> None:
    """Only a source that is written in Python, as Django's are, can choose its section."""
    for number, section in enumerate(site.sections):
        if "match" not in section.given():
            sentence = "this key is required. Give a regular expression for the section's URLs, such as '/news/'."
            raise problem_at(config, ["site", index, "section", number, "match"], sentence)


def _entry_point(output_path: str) -> str:
    place = os.path.normcase(os.path.realpath(output_path)) if is_local(output_path) else output_path
    return place.removesuffix(".gz")


def _refuse_repeats(config: Config, key: str, values: list[str]) -> None:
    first_with: dict[str, int] = {}
    for index, value in enumerate(values):
        first = first_with.setdefault(value, index)
        if first != index:
            other = f"site.{first} in {place_of(config, ['site', first, key])}"
            sentence = f"duplicate {key} {value!r}, which {other} has too. Give each site its own."
            raise problem_at(config, ["site", index, key], sentence)
