"""A list's bytes, from a file, a pipe, a program, the web or a bucket."""

from __future__ import annotations

import io
import os
import signal
import sys
from collections.abc import Generator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import partial
from typing import IO, Any

from ....application.request import absolute
from ....domain.errors import SourceError
from ....domain.locations import bucket_place, is_web_address
from ....domain.secrets import mask

_PIECE_BYTES = 1 << 20
_SHOWN_BYTES = 400


@contextmanager
def open_location(location: str, name: str, silence: float) -> Generator[Any]:
    if is_web_address(location):
        with _downloaded(location, name, silence) as file:
            yield file
    elif bucket_place(location):
        from ...stores.bucket_reading import open_object

        with open_object(location, silence) as file:
            yield file
    elif location == "-":
        with _piped(_standard_input(), name, silence) as file:
            yield file
    elif (path := absolute(location)).is_fifo():
        with _piped(_named_pipe(path), name, silence) as file:
            yield file
    else:
        with path.open("rb") as file:
            yield file


@contextmanager
def open_command(command: Sequence[str], name: str, silence: float) -> Generator[Any]:
    """Its output ends only if it succeeds. Otherwise the last read raises."""
    import subprocess
    import tempfile

    with tempfile.TemporaryFile() as errors:
        try:
            # In a session of its own, so that the whole of a pipeline can be ended.
            process = subprocess.Popen(
                command, 0, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=errors, start_new_session=True
            )
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", error)
            raise SourceError(
                f"cannot start {name}: {cause}. Correct command, or give the program's whole path."
            ) from None

        def output() -> Generator[bytes]:
            assert process.stdout
            with process.stdout:
                yield from _pieces(process.stdout)
            if status := process.wait():
                raise _failed(name, status, errors)

        try:
            with _piped(output(), name, silence) as file:
                yield file
        finally:
            if process.returncode is None:
                with suppress(OSError):
                    if sys.platform != "win32":
                        os.killpg(process.pid, signal.SIGKILL)
                process.kill()
                process.wait()


def _failed(name: str, status: int, errors: IO[bytes]) -> SourceError:
    errors.seek(max(0, errors.seek(0, os.SEEK_END) - 10 * _SHOWN_BYTES))
    said = mask(errors.read().decode(errors="replace")).strip().rpartition("\n")[2][-_SHOWN_BYTES:]
    ending = f"ended with status {status}" if status > 0 else f"was ended by signal {-status}"
    return SourceError(
        f"{name} {ending}{f', saying {said!r}' if said else ''}. Its list may be cut short, so the published sitemap "
        "was left as it is. Run it by hand to see why."
    )


@contextmanager
def _downloaded(url: str, name: str, silence: float) -> Generator[IO[bytes]]:
    import tempfile

    from ....domain.web.response import FetchError
    from ...web.blocking import Web

    with tempfile.TemporaryFile() as file:
        try:
            with Web(timeout=silence) as web:
                web.download(url, file)
        except FetchError as error:
            raise SourceError(
                f"cannot read {name}: {error}. The published sitemap was left as it is. Check the address."
            ) from None
        yield file


def _standard_input() -> Generator[bytes]:
    if sys.stdin is None:
        raise OSError("it is closed")
    # Python cannot shut down while a thread waits inside the buffer of its standard input.
    yield from _pieces(getattr(sys.stdin.buffer, "raw", sys.stdin.buffer))


def _named_pipe(path: os.PathLike[str]) -> Generator[bytes]:
    with open(path, "rb", 0) as pipe:
        yield from _pieces(pipe)


def _pieces(pipe: IO[bytes]) -> Generator[bytes]:
    yield from iter(partial(pipe.read, _PIECE_BYTES), b"")


@contextmanager
def _piped(pieces: Generator[bytes], name: str, silence: float) -> Generator[io.BufferedReader]:
    from ...patience import with_patience

    with closing(with_patience(pieces, name, silence)) as watched:
        yield io.BufferedReader(_Joined(watched))


class _Joined(io.RawIOBase):
    def __init__(self, pieces: Generator[bytes]) -> None:
        self._pieces = pieces
        self._unread = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        unread = self._unread or memoryview(next(self._pieces, b""))
        size = min(len(buffer), len(unread))
        buffer[:size], self._unread = unread[:size], unread[size:]
        return size
