"""Exit statuses and signals."""

from __future__ import annotations

import signal
from collections.abc import Generator, Iterable
from contextlib import contextmanager

from ...domain.errors import ConfigurationError, TryAgainError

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

    def report(self) -> int:
        """Prints the library's line for this signal, and returns its exit status."""
        from lib_cli_exit_tools import default_signal_specs, handle_cli_exception

        spec = next(spec for spec in default_signal_specs() if spec.signum == self.args[0])
        return handle_cli_exception(spec.exception())


@contextmanager
def signals_raised() -> Generator[None]:
    """The library could install these too, but importing it would take a sixth of a small run."""

    def interrupt(number: int, _frame: object) -> None:
        raise Signalled(number)

    numbers = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGBREAK") if hasattr(signal, name)]
    earlier = {number: signal.signal(number, interrupt) for number in numbers}
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
