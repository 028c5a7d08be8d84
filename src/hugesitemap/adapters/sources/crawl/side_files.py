"""`X.crawlstate.json` and `X.crawl.log`. They may lie in a web root, so they are private and hold no secret."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Callable, Generator
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import Any

from ....domain.crawl.settings import CrawlSettings
from ....domain.errors import ConfigurationError
from ....domain.secrets import mask
from ....domain.sitemap.dates import utc_text
from ...stores.staging import write_atomically

_FORMAT = 1
_PRIVATE = 0o600
_STORED = [each.name for each in fields(CrawlSettings) if each.name not in ("headers", "proxies", "direct")]


class SideFiles:
    def __init__(self, output: Path) -> None:
        stem = Path(output.name.removesuffix(".gz")).stem
        self.description = output.with_name(f"{stem}.crawlstate.json")
        self.log = output.with_name(f"{stem}.crawl.log")
        self._output = output

    def describe(self, settings: CrawlSettings, frontier: Path, status: str, counts: dict[str, int]) -> None:
        description = {
            "format": _FORMAT,
            "status": status,
            "output": self._output.name,
            "frontier": str(frontier),
            "outcomes": counts,
            "settings": {name: getattr(settings, name) for name in _STORED} | {"url": mask(settings.url)},
            "withheld": [name for name in ("headers", "proxies") if getattr(settings, name)]
            + ["url"] * (mask(settings.url) != settings.url),
        }
        if self.description.is_symlink():
            self.description.unlink()
        write_atomically(self.description, [json.dumps(description, indent=2).encode(), b"\n"], _PRIVATE)

    def settings_to_resume(self, given: dict[str, Any]) -> dict[str, Any]:
        """The last run's settings, under those that were given anew."""
        try:
            description = json.loads(self.description.read_bytes())
            if description["format"] != _FORMAT:
                raise ValueError(f"it has format {description['format']}, and this version reads {_FORMAT}")
            if description["output"] != self._output.name:
                return given
            stored = {name: description["settings"][name] for name in _STORED}
            if description["status"] == "finished":
                del stored["max_pages"]  # It was reached, and the user asks for more.
            missing = [name for name in description["withheld"] if name not in given]
        except FileNotFoundError:
            return given
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise ConfigurationError(
                f"cannot read {self.description} ({error}). Delete it, and give the URL and options again."
            ) from None
        if missing:
            raise ConfigurationError(
                f"the saved crawl's {' and '.join(missing)} may hold secrets, so were not stored. Give them again."
            )
        if "url" in given and "url" not in description["withheld"] and CrawlSettings(given["url"]).url != stored["url"]:
            raise ConfigurationError(f"the saved crawl is of {stored['url']}. Resume that, or use --fresh.")
        return stored | given

    @contextmanager
    def open_log(self, *, append: bool) -> Generator[Callable[[str], object]]:
        if self.log.is_symlink() or not append:
            self.log.unlink(missing_ok=True)
        flags = os.O_WRONLY | os.O_CREAT | os.O_APPEND | getattr(os, "O_NOFOLLOW", 0)
        with open(os.open(self.log, flags, _PRIVATE), "wb", buffering=0) as file:
            self.log.chmod(_PRIVATE)

            def write(line: str) -> None:
                text = mask(line) if "=" in line or "@" in line else line
                file.write(f"{utc_text(int(time.time()))} {text}".encode("unicode_escape") + b"\n")

            yield write
