"""The layers of configuration. lib_layered_config finds, parses and merges them."""

from __future__ import annotations

import logging
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, cast

from lib_layered_config import OVERRIDE_LAYER, Config, ConfigError, default_env_prefix
from lib_layered_config.adapters.file_loaders import expand_dot_d
from lib_layered_config.adapters.path_resolvers import DefaultPathResolver
from lib_layered_config.application.merge import LayerSnapshot, merge_layers

from ...domain.errors import ConfigurationError
from ..about import NAME
from ..logs import LOG_DEFAULTS
from .env_file import first_with_settings, read_variables
from .parsing import settings_in_file, settings_in_variables

if TYPE_CHECKING:
    from lib_layered_config.domain.config import SourceInfo

    from ...application.request import StrPath

VENDOR = "bitranox"
"""Part of the paths on macOS and Windows. People who switch from 2.4.3 have their files there."""

SECTIONS = ("site", "sitemap", "lib_log_rich", "lib_layered_config")

_DEFAULTS = {"lib_log_rich": LOG_DEFAULTS, "lib_layered_config": {"default_permissions": {"enabled": True}}}


def read_layers(
    *,
    profile: str | None = None,
    start_dir: StrPath | None = None,
    dotenv_path: StrPath | None = None,
    config_file: StrPath | None = None,
    overrides: Mapping[str, object] | None = None,
) -> Config:
    """`config_file` replaces the app, host and user files. `.env` is sought from `start_dir` upward."""
    try:
        start = Path(start_dir).absolute() if start_dir else None
        places = DefaultPathResolver(vendor=VENDOR, app=NAME, slug=NAME, profile=profile, cwd=start)
        if config_file is None:
            files = {"app": places.app(), "host": places.host(), "user": places.user()}
        else:
            files = {"file": [_existing(config_file)]}
        layers = [
            LayerSnapshot("defaults", _DEFAULTS, None),
            *(snapshot for layer, paths in files.items() for snapshot in _file_layer(layer, paths)),
            _dotenv_layer(dotenv_path, places),
            LayerSnapshot("env", settings_in_variables(os.environ, default_env_prefix(NAME)), None),
            LayerSnapshot(OVERRIDE_LAYER, overrides or {}, None),
        ]
        merged = merge_layers(layers)
    except (ConfigError, ValueError, OSError) as error:
        raise ConfigurationError(f"cannot read the configuration: {error}") from None
    if not isinstance(merged.data["lib_log_rich"], dict):
        raise ConfigurationError("lib_log_rich must be a table. Write [lib_log_rich], with its keys below.")
    return Config(merged.data, _with_tables(merged.provenance))


@lru_cache
def get_config(
    *,
    profile: str | None = None,
    start_dir: StrPath | None = None,
    dotenv_path: StrPath | None = None,
    config_file: StrPath | None = None,
) -> Config:
    """The merged settings, read once; `get_config.cache_clear()` forgets them. They hold secrets unmasked."""
    return read_layers(profile=profile, start_dir=start_dir, dotenv_path=dotenv_path, config_file=config_file)


def origin_of(config: Config, key: Sequence[str | int]) -> SourceInfo | None:
    """The layer that set a key, else the table or list around it."""
    origins = (config.origin(".".join(map(str, key[:length]))) for length in range(len(key), 0, -1))
    return next(filter(None, origins), None)


def _existing(path: StrPath) -> str:
    """The library passes over a missing file without a word."""
    expanded = os.path.expanduser(path)
    if not os.path.isfile(expanded):
        raise ConfigurationError(f"{expanded} is not a file. Correct the path.")
    return expanded


def _file_layer(layer: str, paths: Iterable[str]) -> Iterator[LayerSnapshot]:
    site_count = 0
    for path in (each for main_file in paths for each in expand_dot_d(main_file)):
        if path.lower().endswith((".yaml", ".yml")):
            # Passing over it could publish what its rules leave out.
            raise ConfigurationError(f"{path} is YAML, which is not read. Write it as TOML or JSON, or move it away.")
        try:
            settings = settings_in_file(path)
        except FileNotFoundError as error:  # A link to nothing.
            logging.getLogger(__name__).warning("%r was not read: %s", path, error.strerror)
            continue
        if isinstance(settings.get("site"), list):
            sites = cast("list[object]", settings["site"])
            if site_count:
                # A list would replace the sites of this layer's earlier files. Numbered tables extend them.
                del settings["site"]
                settings |= {"site": {str(n): site for n, site in enumerate(sites, site_count)}} if sites else {}
            site_count += len(sites)
        yield LayerSnapshot(layer, settings, path)


def _dotenv_layer(named: StrPath | None, places: DefaultPathResolver) -> LayerSnapshot:
    if named is None:
        path, variables = first_with_settings(places.dotenv())
    else:
        path = os.path.expanduser(named)
        variables = read_variables(path, named=True)
    return LayerSnapshot("dotenv", settings_in_variables(variables), path)


def _with_tables(origins: dict[str, SourceInfo]) -> dict[str, SourceInfo]:
    """The library records where values came from. An error about a whole table needs its file too."""
    completed = dict(origins)
    for key, origin in origins.items():
        table = key
        while table := table.rpartition(".")[0]:
            if origin["path"] or not key.startswith("site."):
                completed.setdefault(table, origin)
    return completed
