"""An executor of fresh Python processes, each spoken to through its standard input and output.

multiprocessing imports the caller's `__main__` in each worker, which runs a script with no guard again. loky does
not, but its two tracker processes and its queues take a quarter of the memory that a whole run may use.
"""

from __future__ import annotations

import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

_START = f"import sys; sys.path[:] = sys.argv[1:]; from {__package__}.process_worker import serve; serve()"
_PIPE_BYTES = 1 << 20
_SMALL_HEAP = {"MALLOC_TOP_PAD_": str(2 << 20)}
"""Unless this is set, glibc moves ever larger buffers into its heap, which then cannot shrink. See mallopt(3)."""


class ProcessPool(Executor):
    def __init__(self, jobs: int, python: str) -> None:
        self._threads = ThreadPoolExecutor(jobs)
        self._processes = [_started(python) for _ in range(jobs)]
        self._idle: SimpleQueue[subprocess.Popen[bytes]] = SimpleQueue()
        for process in self._processes:
            self._idle.put(process)

    def submit(self, fn: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        return self._threads.submit(self._call, (fn, args, kwargs))

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Ends the workers at once: whoever wanted a result has waited for it."""
        for process in self._processes:
            process.kill()
        self._threads.shutdown(cancel_futures=True)
        for process in self._processes:
            with suppress(OSError), process:
                pass

    def _call(self, task: object) -> Any:
        process = self._idle.get()
        assert process.stdin
        assert process.stdout
        try:
            pickle.dump(task, process.stdin, pickle.HIGHEST_PROTOCOL)
            process.stdin.flush()
            error, result = pickle.load(process.stdout)
        except Exception as broken:
            process.kill()  # Half a message may be left in its pipe.
            raise BrokenExecutor(f"worker process {process.pid} stopped answering: {broken!r}") from broken
        finally:
            self._idle.put(process)
        if error:
            raise error
        return result


def interpreter() -> str | None:
    """This Python as a program. Under uWSGI and the like, `sys.executable` is the server."""
    if getattr(sys, "frozen", False):
        return None
    names = (f"bin/python{sys.version_info.major}.{sys.version_info.minor}", "Scripts/python.exe", "python.exe")
    candidates = [os.path.join(prefix, name) for prefix in (sys.prefix, sys.base_prefix) for name in names]
    if os.path.basename(sys.executable or "").lower().startswith("python"):
        candidates.append(sys.executable)
    return next((path for path in candidates if os.access(path, os.X_OK)), None)


def _started(python: str) -> subprocess.Popen[bytes]:
    # In a group of its own, a worker leaves Ctrl-C to the coordinator. It ends when its input does.
    process = subprocess.Popen(
        [python, "-X", f"utf8={sys.flags.utf8_mode}", "-c", _START, *map(str, sys.path)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=_SMALL_HEAP | os.environ,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )
    if sys.platform == "linux":
        import fcntl

        # Each read of a pipe costs a wait for the interpreter lock, so a result should fit in few.
        for pipe in filter(None, (process.stdin, process.stdout)):
            with suppress(OSError):
                fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
    return process
