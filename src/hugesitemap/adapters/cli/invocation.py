"""The global options of one run of the command, and the configuration that they select."""

from __future__ import annotations

import logging
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ..logs import LogBridge
from .terminal import describe, is_foreseen, presentable, say

if TYPE_CHECKING:
    from lib_layered_config import Config

    from ..config.models import SiteConfig


@dataclass
class Invocation:
    quiet: bool = False
    traceback: bool = False
    config_file: str | None = None
    env_file: str | None = None
    profile: str | None = None
    overrides: dict[str, Any] = field(default_factory=dict[str, Any])

    def __post_init__(self) -> None:
        self.logs = LogBridge(presentable, is_quiet=lambda: self.quiet)

    @cached_property
    def config(self) -> Config:
        """Read on first use, so that a broken file stops only the commands that need it."""
        from ..config.loader import read_layers

        config = read_layers(
            profile=self.profile, dotenv_path=self.env_file, config_file=self.config_file, overrides=self.overrides
        )
        self.logs.configure(config["lib_log_rich"])
        return config

    def sites(self, selection: str = "all") -> list[SiteConfig]:
        from ..config.site_loader import load_sites, select_sites

        return select_sites(load_sites(self.config), selection)

    def report_error(self, error: BaseException, site: str | None = None) -> None:
        """Once on stderr: as a log record where a backend collects those, else as a plain line."""
        if self.traceback:
            from traceback import format_exception

            for line in "".join(format_exception(error)).splitlines():
                say(line, err=True)
        if site is not None:
            line = f"Error [{site}]: {describe(error)}"
        else:
            line = f"Error: {describe(error)}" if is_foreseen(error) else describe(error)
        if self.logs.has_backend:
            logging.getLogger(__name__).error("%s", line)
        else:
            say(line, err=True)
