"""Standard logging, sent to lib_log_rich. That is slow to import, so it waits for a setting or a record."""

from __future__ import annotations

import logging
import os
from collections.abc import Callable, Mapping
from typing import Any

from ..domain.errors import ConfigurationError
from ..domain.settings import nearest_hint
from .about import NAME

LOG_DEFAULTS = {"service": NAME, "environment": "prod", "console_level": "INFO", "console_format_preset": "short_loc"}


class LogBridge(logging.Handler):
    """Handles every logger's records until it is closed."""

    def __init__(self, clean: Callable[[str], str], *, is_quiet: Callable[[], bool]) -> None:
        super().__init__(logging.WARNING)
        self._clean = clean
        self._is_quiet = is_quiet
        self._target: logging.Handler | None = None
        self.has_backend = False
        """Whether records also go to journald, Graylog or the Windows event log."""
        logging.getLogger().addHandler(self)

    def configure(self, settings: Mapping[str, Any]) -> None:
        if settings != LOG_DEFAULTS or any(name.startswith("LOG_") for name in os.environ):
            self._stop()
            self._start(settings)

    def _start(self, settings: Mapping[str, Any]) -> logging.Handler:
        from lib_log_rich import runtime
        from pydantic import ValidationError

        # Files written for 2.4.3 spell "unset" as an empty text or list.
        given = {key: value for key, value in settings.items() if value not in ("", [], {})}
        # The queue's thread loses records at exit, and we log too little to need it.
        given["queue_enabled"] = False
        try:
            config = runtime.RuntimeConfig(**given)
            resolved = runtime.build_runtime_settings(config=config)
            runtime.init(config)
        except ValidationError as error:
            problem = error.errors()[0]
            key = str(next(iter(problem["loc"]), ""))
            hint = nearest_hint(key, runtime.RuntimeConfig.model_fields) if problem["type"] == "extra_forbidden" else ""
            raise ConfigurationError(f"[lib_log_rich] {key}: {problem['msg']}.{hint}") from None
        except (ValueError, RuntimeError) as error:
            raise ConfigurationError(f"{error}. Correct [lib_log_rich], or the LOG_ variable that sets it.") from None
        self.has_backend = resolved.flags.journald or resolved.flags.eventlog or resolved.graylog.enabled
        if not self._is_quiet():
            self.setLevel(runtime.get_minimum_log_level().to_python_level())
            logging.getLogger(NAME).setLevel(self.level)
        self._target = runtime.StdlibLoggingHandler()
        return self._target

    def emit(self, record: logging.LogRecord) -> None:
        message = record.getMessage()
        if record.name.startswith("lib_layered_config"):
            if record.levelno >= logging.ERROR:
                return  # It raises the same error, which we report.
            message = f"{message} {getattr(record, 'context', {}).get('key', '')}".rstrip()
        # lib_log_rich scrubs no message text, and lets escape codes through.
        cleaned = logging.makeLogRecord(vars(record) | {"msg": self._clean(message), "args": None})
        (self._target or self._start(LOG_DEFAULTS)).handle(cleaned)

    def close(self) -> None:
        logging.getLogger().removeHandler(self)
        self._stop()
        super().close()

    def _stop(self) -> None:
        if self._target is not None:
            from lib_log_rich import runtime

            self._target = None
            logging.getLogger(NAME).setLevel(logging.NOTSET)
            runtime.shutdown()
