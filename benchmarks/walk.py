"""The walk rows: a million files, beside hugesitemap 2.4.3."""

import json
import os
import random
from pathlib import Path

from harness import OURS, Bench, Row, check_same_urls, emptied

PEER = "hugesitemap==2.4.3"
URL = "https://www.example.com/"
IGNORE = ["*~", ".*", "*.txt", "*.log", "*.py", "zsvc/"]
LISTED_ENDINGS = [".html"] * 10 + [".pdf"] * 3 + [".jpg"] * 5 + [".txt", ".py"]


def touch(path: str, chance: random.Random) -> None:
    os.close(os.open(path, os.O_CREAT | os.O_WRONLY))
    time = chance.randrange(1_500_000_000, 1_760_000_000)
    os.utime(path, (time, time))


def fill_tree(root: Path, files: int, stem: str = "doc-", per_folder: int = 100) -> None:
    """Three levels. No name meets a built-in rule, so that both tools list the same with and without filters."""
    chance = random.Random(1)
    folders = -(-files // per_folder)
    width = max(1, round(folders ** (1 / 3)))
    for number in range(folders):
        leaf = "zsvc" if number % 200 == 199 else f"part{number % width}"
        folder = f"{root}/section{number // width**2}/topic{number // width % width}/{leaf}"
        os.makedirs(folder, exist_ok=True)
        for _ in range(per_folder):
            touch(f"{folder}/{stem}{chance.getrandbits(40):010x}{chance.choice(LISTED_ENDINGS)}", chance)


def standard_tree(bench: Bench, files: int = 1_000_000) -> Path:
    count = bench.sized(files) if files > 200 else files
    return bench.built(f"tree-{count}", lambda root: fill_tree(root, count))


def site_options(bench: Bench, tree: Path, output: Path, *, gzip: bool = False, **filters) -> dict:
    """Both tools read the same configuration from the same place."""
    home = emptied(bench.folder / f"config-{output.name}")
    (home / "hugesitemap").mkdir()
    lines = ["[[site]]", 'name = "bench"', f'base_url = "{URL}"', f'output_path = "{output}/sitemap.xml"']
    lines += [f"gzip = {json.dumps(gzip)}", "[[site.directory]]", f'path = "{tree}"', f'url = "{URL}"']
    lines += ["[site.filters]", *(f"{key} = {json.dumps(value)}" for key, value in filters.items())]
    (home / "hugesitemap" / "config.toml").write_text("\n".join(lines))
    return {"env": {"XDG_CONFIG_HOME": str(home)}, "cwd": home}


def ours_command(tree: Path, output: Path) -> list:
    """The first row's job, with no configuration."""
    ignores = [part for pattern in IGNORE for part in ("--ignore", pattern)]
    return [OURS, "generate", tree, "--base-url", URL, "-o", output / "sitemap.xml", *ignores]


def first_runs(bench: Bench, tree: Path, *, same_urls: bool = True, before=lambda: None, **settings):
    """Our timing and the peer's, each into an empty folder."""
    timings = []
    peer = bench.python_peer(PEER) / "hugesitemap"
    for command, timer, name in ((OURS, bench.time_ours, "ours"), (peer, bench.time_peer, "peer")):
        output = bench.folder / name
        options = site_options(bench, tree, output, **settings)
        timings.append(timer([command, "generate"], before=lambda out=output: (emptied(out), before()), **options))
    if same_urls:
        check_same_urls(bench.folder / "ours", bench.folder / "peer")
    return timings


def stamps(folder: Path) -> dict:
    return {path.name: (path.stat().st_ino, path.stat().st_mtime_ns) for path in folder.iterdir()}


def rows(bench: Bench):
    output = bench.folder / "ours"
    plain_peer = None

    def again(tree, name, peer, **settings):
        before = stamps(output)
        ours = bench.time_ours([OURS, "generate"], **site_options(bench, tree, output, **settings))
        touched = sum(before[file] != stamp for file, stamp in stamps(output).items())
        return Row(name, ours, "2.4.3, plain", peer, 18, f"{touched} files touched")

    if bench.wants("walk"):
        tree = standard_tree(bench)
        ours, plain_peer = first_runs(bench, tree, ignore=IGNORE)
        yield Row("walk", ours, "2.4.3", plain_peer, 10)
        yield again(tree, "walk again, nothing changed", plain_peer, ignore=IGNORE)
    if bench.wants("walk, no filters"):
        ours, peer = first_runs(bench, standard_tree(bench))
        yield Row("walk, no filters", ours, "2.4.3", peer, 4)
    if bench.wants("walk, gzip"):
        tree = standard_tree(bench)
        ours, peer = first_runs(bench, tree, gzip=True, ignore=IGNORE)
        mine, theirs = (sum(p.stat().st_size for p in (bench.folder / n).iterdir()) for n in ("ours", "peer"))
        yield Row("walk, gzip", ours, "2.4.3", peer, 4, f"{mine:,} bytes against {theirs:,}")
        yield again(tree, "walk again, gzip, nothing changed", plain_peer, gzip=True, ignore=IGNORE)
        yield small_change(bench, tree, peer)
    yield from start_up(bench)


def small_change(bench: Bench, tree: Path, peer) -> Row:
    output, chance = bench.folder / "ours", random.Random(2)
    folders = sorted(tree.glob("*/*/part0"))
    added, before = [], {}

    def add_files() -> None:
        # Each run gets a folder in a shard that is still full, and so has to split it.
        folder = folders[len(folders) * (1 + len(added) // 500) // (bench.runs + 2)]
        for number in range(500):
            added.append(f"{folder}/new-{number}.html")
            touch(added[-1], chance)
        before.update(stamps(output))

    try:
        options = site_options(bench, tree, output, gzip=True, ignore=IGNORE)
        ours = bench.time_ours([OURS, "generate"], before=add_files, **options)
    finally:
        for path in added:
            os.unlink(path)
    written = sum(before.get(name) != stamp for name, stamp in stamps(output).items())
    return Row("walk again, gzip, 500 files added", ours, "2.4.3", peer, 15, f"{written} files written")


def start_up(bench: Bench):
    often = Bench(bench.folder, runs=11, peer_runs=11)
    if bench.wants("walk, 200 files"):
        ours, peer = first_runs(often, standard_tree(bench, 200), ignore=IGNORE)
        yield Row("walk, 200 files", ours, "2.4.3", peer, 1.3)
    for flag in ("--help", "--version"):
        if bench.wants(flag):
            peer = often.time_peer([bench.python_peer(PEER) / "hugesitemap", flag])
            yield Row(f"`{flag}`", often.time_ours([OURS, flag]), "2.4.3", peer, 2)
