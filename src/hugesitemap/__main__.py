"""The process that `hugesitemap` and `python -m hugesitemap` start."""

import gc
import os
import sys


def run() -> int:
    # Importing makes many objects and no garbage. Collecting then, and again at exit, takes a sixth of a small run.
    gc.set_threshold(20_000)
    # Pydantic would search every installed package for plugins, and show them our settings.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    from .adapters.cli.main import main

    try:
        return main()
    finally:
        gc.freeze()


if __name__ == "__main__":
    sys.exit(run())
