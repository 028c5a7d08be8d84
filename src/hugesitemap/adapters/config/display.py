"""Configuration that is fit to show. The library hides values by their key's name, which misses most secrets."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any, cast

from lib_layered_config import Config

from ...domain.secrets import MASK, mask, mask_address
from .loader import origin_of

if TYPE_CHECKING:
    from lib_layered_config.domain.config import SourceInfo

_WEB_ORIGIN = re.compile(r"https?://[^/?#@\s]+(?=[/?#]|$)")


def for_display(config: Config, *, numbered: bool) -> Config:
    """`numbered` turns a list of tables, which the library prints on one line, into `[site.0]`, `[site.1]`..."""
    origins: dict[str, SourceInfo] = {}

    def shown(value: object, key: tuple[str, ...]) -> Any:
        if isinstance(value, dict):
            return {name: shown(each, (*key, name)) for name, each in cast("dict[str, object]", value).items()}
        if origin := origin_of(config, key):
            origins[".".join(key)] = origin
        if not isinstance(value, list):
            return _masked(value, ".".join(key).lower())
        items = {str(n): shown(each, (*key, str(n))) for n, each in enumerate(cast("list[object]", value))}
        return items if numbered and isinstance(items.get("0"), dict) else list(items.values())

    return Config(shown(config.as_dict(), ()), origins)


def _masked(value: object, key: str) -> object:
    """Parts of the dotted key decide, since `config` also shows files whose keys are misspelt."""
    if "header" in key or "authorization" in key or key.endswith("key"):
        return MASK
    if re.search(r"\.command\.[1-9]", key):  # Each program has its own way to take a password.
        return MASK
    if not isinstance(value, str):
        return value
    if ".ping" in key:
        # A webhook's secret may be anywhere after its host.
        origin = _WEB_ORIGIN.match(value)
        return f"{origin[0]}/{MASK}" if origin else MASK
    return mask_address(value) if "dsn" in key or "prox" in key else mask(value)
