"""`X.crawlstate.json` and `X.crawl.log`. They are private and hold no secret."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Callable, Generator
from contextlib import contextmanager, suppress
from dataclasses import fields
from pathlib import Path
from typing import Any

from ....application.crawl.ports import Frontier
from ....application.crawl.session import Session
from ....domain.crawl.settings import CrawlSettings
from ....domain.errors import ConfigurationError, PublishError
from ....domain.secrets import mask
from ....domain.sitemap.dates import utc_text
from ...state.database import SqliteState
from ...stores.staging import write_atomically

_FORMAT = 2
"""Format 1 had fewer settings and no `options`, and lay beside every output."""
_PRIVATE = 0o600
_NOT_STORED = ("headers", "proxies", "direct", "browser")
_STORED = [each.name for each in fields(CrawlSettings) if each.name not in _NOT_STORED]


class SideFiles:
    def __init__(self, beside: Path, output_name: str, formerly_beside: Path | None = None) -> None:
        self.description, self.log = _paths(beside)
        self.options: dict[str, str] = {}
        """What the command was told about its output, which a resumed run needs too."""
        self.keeps_progress = False
        self._output_name = output_name
        self._former = _paths(formerly_beside) if formerly_beside else None

    def settings_to_resume(self, given: dict[str, Any]) -> dict[str, Any]:
        """The last run's settings, under those that were given anew. Its `options` are taken up likewise."""
        path = self._former[0] if self._former and not self.description.exists() else self.description
        try:
            description = json.loads(path.read_bytes())
            if description["format"] > _FORMAT:
                raise ValueError(f"it has format {description['format']}, and this version reads {_FORMAT}")
            if description["output"] != self._output_name:
                return given
            stored = {name: value for name, value in description["settings"].items() if name in _STORED}
            if description["status"] == "finished":
                del stored["max_pages"]  # It was reached, and the user asks for more.
            missing = [name for name in description["withheld"] if name not in given | self.options]
            self.options = description.get("options", {}) | self.options
        except FileNotFoundError:
            return given
        except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
            raise ConfigurationError(
                f"cannot read {path} ({error}). Delete it, and give the URL and options again."
            ) from None
        if missing:
            raise ConfigurationError(
                f"the saved crawl's {' and '.join(missing)} may hold secrets, so were not stored. Give them again."
            )
        if "url" in given and "url" not in description["withheld"] and CrawlSettings(given["url"]).url != stored["url"]:
            raise ConfigurationError(f"the saved crawl is of {stored['url']}. Resume that, or use --fresh.")
        return stored | given

    @contextmanager
    def kept(self, session: Session, frontier: Frontier, state: SqliteState, continues: bool) -> Generator[None]:
        """Call under the output's lock. With no lasting state there is nothing to describe."""
        if not state.durable:
            yield
            return
        try:
            with self._open_log(append=continues) as session.monitor.write_log:
                self._describe(session.settings, state.path, "unfinished", {})
                self.keeps_progress = True
                self._remove_former()
                yield
            status = "unfinished" if session.shortfall else "finished"
            self._describe(session.settings, state.path, status, frontier.counts())
        except OSError as error:
            raise PublishError(f"cannot write in {self.log.parent}: {error}. Free some space there.") from error

    def _describe(self, settings: CrawlSettings, frontier: Path, status: str, counts: dict[str, int]) -> None:
        addresses = {"url": settings.url, **self.options}
        description = {
            "format": _FORMAT,
            "status": status,
            "output": self._output_name,
            "frontier": str(frontier),
            "outcomes": counts,
            "settings": {name: getattr(settings, name) for name in _STORED} | {"url": mask(settings.url)},
            "options": {name: mask(value) for name, value in self.options.items()},
            "withheld": [name for name in ("headers", "proxies") if getattr(settings, name)]
            + [name for name, value in addresses.items() if mask(value) != value],
        }
        if self.description.is_symlink():
            self.description.unlink()
        write_atomically(self.description, [json.dumps(description, indent=2).encode(), b"\n"], _PRIVATE)

    def _remove_former(self) -> None:
        with suppress(OSError, ValueError, KeyError, TypeError):
            if self._former and json.loads(self._former[0].read_bytes())["output"] == self._output_name:
                for path in self._former:
                    path.unlink()

    @contextmanager
    def _open_log(self, *, append: bool) -> Generator[Callable[[str], object]]:
        if self.log.is_symlink() or not append:
            self.log.unlink(missing_ok=True)
        flags = os.O_WRONLY | os.O_CREAT | os.O_APPEND | getattr(os, "O_NOFOLLOW", 0)
        with open(os.open(self.log, flags, _PRIVATE), "wb") as file:
            self.log.chmod(_PRIVATE)
            second, stamp = 0, ""

            def write(line: str) -> None:
                nonlocal second, stamp
                text = mask(line) if "=" in line or "@" in line else line
                if is_late := (now := int(time.time())) != second:
                    second, stamp = now, utc_text(now)
                file.write(f"{stamp} {text}".encode("unicode_escape") + b"\n")
                if is_late:  # Once a second is enough for whoever follows the log.
                    file.flush()

            yield write


def _paths(beside: Path) -> tuple[Path, Path]:
    stem = Path(beside.name.removesuffix(".gz")).stem
    return beside.with_name(f"{stem}.crawlstate.json"), beside.with_name(f"{stem}.crawl.log")
