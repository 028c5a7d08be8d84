"""Exit statuses and signals."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from ...domain.errors import ConfigurationError, TryAgainError

if TYPE_CHECKING:
    from lib_cli_exit_tools import SignalSpec

FAILED = 1
TRY_AGAIN = 75
BAD_CONFIGURATION = 78


def status_of(error: BaseException) -> int:
    if isinstance(error, ConfigurationError):
        return BAD_CONFIGURATION
    return TRY_AGAIN if isinstance(error, TryAgainError) else FAILED


def gravest(statuses: Iterable[int]) -> int:
    """Of several sites. Trying again is advised only when that could cure everything."""
    return max(statuses, key=[0, TRY_AGAIN, BAD_CONFIGURATION, FAILED].index, default=0)


class Signalled(BaseException):
    """The library's own signal errors are `RuntimeError`s, which any `except Exception` would swallow."""


def signal_specs() -> list[SignalSpec]:
    from lib_cli_exit_tools import default_signal_specs

    specs = default_signal_specs()
    for spec in specs:
        spec.exception = type(spec.exception.__name__, (Signalled,), {})
    return specs
