"""The other end of `process_pool`. It imports nothing until a task needs it."""

import gc
import os
import pickle
import sys
from typing import BinaryIO


def serve() -> None:
    gc.set_threshold(20_000)  # Tasks make many small containers and hardly any cycles.
    results = open(os.dup(1), "wb")  # noqa: SIM115 - open for the life of the process
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # A stray print must not end up in a result.
    try:
        while True:
            _answer(sys.stdin.buffer, results)
    except (EOFError, OSError, pickle.UnpicklingError):
        os._exit(0)  # The coordinator is gone.


def _answer(tasks: BinaryIO, results: BinaryIO) -> None:
    function, arguments, keywords = pickle.load(tasks)
    try:
        outcome = None, function(*arguments, **keywords)
    except Exception as error:
        if sys.version_info >= (3, 11):
            import traceback

            error.add_note("In a worker:\n" + "".join(traceback.format_tb(error.__traceback__)))
        outcome = error, None
    pickle.dump(outcome, results, pickle.HIGHEST_PROTOCOL)
    results.flush()
