"""`lastmod = "git"`: each file's last commit, from one pass over the log."""

from __future__ import annotations

import os
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from ...domain.errors import SourceError
from ...domain.sitemap.dates import plausible_utc_texts
from ...domain.tally import Tally
from ...domain.urls import spell_path
from ..state.pages import DateLookup

_LOG = (
    *("-c", "diff.relative=false", "log", "-z", "--name-only"),
    # No path starts with a slash, so it marks a commit.
    "--format=/%ct %p",
    # A merge counts for the files that differ from all its parents.
    "-c",
    # Whatever the user's git configuration says.
    *("--root", "--no-renames", "--no-follow", "--no-show-signature", "--no-color"),
    *("--", "."),
)


class GitDates:
    def __init__(self, root: Path, now: int) -> None:
        self._root = root
        answers = b"".join(_git(root, "rev-parse", "--is-shallow-repository", "--show-prefix"))
        shallow, _, prefix = answers.removesuffix(b"\n").partition(b"\n")
        self._shallow = shallow == b"true"
        self._lookup = DateLookup(lambda: _commit_dates(root, prefix, now, shallow=self._shallow))
        self._any_committed = self._any_undated = False

    def dates(self, paths: list[str], tally: Tally) -> list[str]:
        """Of spelled paths below the root. The path "" gets no date."""
        dates = [self._lookup.get(path) if path else None for path in paths]
        tally.skip_all("no_commit_date", [path for path, date in zip(paths, dates, strict=True) if path and not date])
        self._any_committed |= dates.count(None) < len(dates)
        self._any_undated |= "" in dates
        return [date or "" for date in dates]

    def warnings(self) -> list[str]:
        if not self._any_committed:
            return [f'No file listed from {self._root} is in git. For built files, use lastmod = "content".']
        if self._shallow and self._any_undated:
            return [
                f"{self._root} is in a shallow clone, so files that last changed before its history begins have no "
                "date. Run `git fetch --unshallow`."
            ]
        return []

    def close(self) -> None:
        self._lookup.close()


def _commit_dates(root: Path, prefix: bytes, now: int, *, shallow: bool) -> Iterator[tuple[str, str]]:
    """Spelled paths below the root with their dates, newest commit first. A path may recur, and a date may be ""."""
    lastmod, follows_commit, rest = "", False, b""
    for block in _git(root, *_LOG):
        *fields, rest = (rest + block).split(b"\0")
        seen: set[bytes] = set()
        for field in fields:
            if field.startswith(b"/"):
                seconds, *parents = field[1:].split()
                # Where a shallow history is cut off, every file looks new.
                lastmod = plausible_utc_texts([int(seconds)], now)[0] if parents or not shallow else ""
                follows_commit = True
                continue
            path, follows_commit = field.removeprefix(b"\n") if follows_commit else field, False
            if path and path not in seen:
                seen.add(path)
                # git's own --relative leaves the paths of a merge as they are.
                yield spell_path(os.fsdecode(path.removeprefix(prefix))), lastmod


def _git(root: Path, *arguments: str) -> Iterator[bytes]:
    with tempfile.TemporaryFile() as errors:
        try:
            process = subprocess.Popen(
                ["git", "-C", root, *arguments],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=errors,
                env={**os.environ, "GIT_FLUSH": "0"},
            )
        except OSError as error:
            raise SourceError(
                f'lastmod = "git" cannot run git: {error.strerror}. Install it, or use lastmod = "content".'
            ) from error
        with process:
            assert process.stdout
            while block := process.stdout.read(1 << 20):
                yield block
        if process.returncode:
            errors.seek(0)
            cause = errors.readline(500).decode(errors="replace").strip()
            raise SourceError(
                f'lastmod = "git" cannot read the history of {root} ({cause}). '
                'Run it in a checkout that this user may read, or use lastmod = "content".'
            )
