"""`lastmod = "git"`: each file's last commit, from one pass over the log."""

from __future__ import annotations

import os
import subprocess
import tempfile
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ...application.ports import Workspace
from ...domain.errors import SourceError
from ...domain.sitemap.dates import plausible_utc_texts
from ...domain.urls import path_spelled_as, spell_path
from ..state.pages import VersionLookup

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
_SET_FOR_HOOKS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR")
_MOST_ERROR_BYTES = 2_000


class GitDates:
    def __init__(self, root: Path, workspace: Workspace) -> None:
        self._root = root
        self._tally = workspace.tally
        git, self._shallow, prefix = _repository_of(root, workspace.request.max_silence)
        self._lookup = VersionLookup(lambda: _commit_dates(git, prefix, workspace.now, shallow=self._shallow))
        self._any_committed = self._any_undated = False

    def dates(self, paths: list[str]) -> list[str]:
        """Of spelled paths below the root. The path "" gets no date."""
        keys = [_key(path_spelled_as(path)) if "%" in path else path for path in paths]
        found = self._lookup.among(keys)
        dates = [found[key].lastmod if key in found else "" for key in keys]
        self._tally.drop_all(
            "no_commit_date", [path for path, date in zip(paths, dates, strict=True) if path and not date]
        )
        self._any_committed |= bool(found)
        self._any_undated |= not all(version.lastmod for version in found.values())
        return dates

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


def _key(path: str) -> str:
    """On macOS git composes the accents that the disk may keep apart."""
    return spell_path(unicodedata.normalize("NFC", path))


def _repository_of(root: Path, max_silence: float) -> tuple[_Git, bool, bytes]:
    """Also whether it is shallow, and the root's path in it.

    A hook's variables name the hook's own repository, often by a relative path. They count only if the root is in no
    checkout, as when a bare repository deploys by `git checkout -f`.
    """

    def asked(environment: dict[str, str]) -> tuple[_Git, bool, bytes]:
        git = _Git(root, environment, max_silence)
        answers = b"".join(git.output("rev-parse", "--is-shallow-repository", "--show-prefix"))
        shallow, _, prefix = answers.removesuffix(b"\n").partition(b"\n")
        return git, shallow == b"true", prefix

    plain = {name: value for name, value in os.environ.items() if name not in _SET_FOR_HOOKS} | {"GIT_FLUSH": "0"}
    try:
        return asked(plain)
    except SourceError:
        if "GIT_DIR" not in os.environ:
            raise
    places = {"GIT_DIR": os.environ["GIT_DIR"], "GIT_WORK_TREE": os.environ.get("GIT_WORK_TREE", root)}
    return asked(plain | {name: os.path.abspath(path) for name, path in places.items()})


def _commit_dates(git: _Git, prefix: bytes, now: int, *, shallow: bool) -> Iterator[tuple[str, str, str]]:
    """Paths below the root with their dates, newest commit first. A path may recur, and a date may be ""."""
    folders = prefix.count(b"/")
    lastmod, follows_commit, rest = "", False, b""
    for block in git.output(*_LOG):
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
                yield _key(os.fsdecode(path.split(b"/", folders)[-1])), "", lastmod


class _Git(NamedTuple):
    root: Path
    environment: dict[str, str]
    max_silence: float

    def output(self, *arguments: str) -> Iterator[bytes]:
        with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
            try:
                command = ["git", "-C", self.root, *arguments]
                process = subprocess.Popen(
                    command, stdin=subprocess.DEVNULL, stdout=output, stderr=errors, env=self.environment
                )
            except OSError as error:
                raise SourceError(
                    f'lastmod = "git" cannot run git: {error.strerror}. Install it, or use lastmod = "content".'
                ) from error
            with process:
                try:
                    self._wait(process, output.fileno())
                finally:
                    process.kill()
            if process.returncode:
                errors.seek(0)
                cause = " ".join(errors.read(_MOST_ERROR_BYTES).decode(errors="replace").split())
                raise SourceError(
                    f'lastmod = "git" cannot read the history of {self.root}, so the published sitemap was left as it '
                    f'is. Run it in a checkout that this user may read, or use lastmod = "content". git says: {cause}'
                )
            output.seek(0)
            while block := output.read(1 << 20):
                yield block

    def _wait(self, process: subprocess.Popen[bytes], output: int) -> None:
        written = -1
        while written < (written := os.fstat(output).st_size):
            with suppress(subprocess.TimeoutExpired):
                process.wait(self.max_silence)
                return
        raise SourceError(
            f"git said nothing about {self.root} for {self.max_silence:g} s, so the published sitemap was left as it "
            "is. Check the checkout, or raise max_silence."
        )
