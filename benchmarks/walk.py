"""The walk rows: a million files, beside hugesitemap 2.4.3."""

import json
import os
import random
import sys
from itertools import count
from pathlib import Path

from harness import OURS, Bench, Row, check_same_urls, emptied, met

PEER = "hugesitemap==2.4.3"
URL = "https://www.example.com/"
IGNORE = ["*~", ".*", "*.txt", "*.log", "*.py", "zsvc/"]
LISTED_ENDINGS = [".html"] * 10 + [".pdf"] * 3 + [".jpg"] * 5 + [".txt", ".py"]
WORDS = ["a", "doc", "news", "report", "products", "IMG", "annual-review", "press_release", "2024", "handbook"]
ODD_WORDS = ["price list", "Übersicht", "café & bar", "資料"]
ROBOTS_RULES = [
    *(f"Disallow: /{word}{number}x/" for word in WORDS for number in range(3)),
    *(f"Disallow: /*?{name}=" for name in ("sort", "page", "session", "q", "utm_source", "filter", "replytocom")),
    *(f"Disallow: /*.{ending}$" for ending in ("xls", "doc", "json", "cgi")),
    *(f"Disallow: /*/{name}/" for name in ("print", "feed", "embed", "trackback", "amp")),
    *("Disallow: /*preview", "Disallow: /*-draft", "Allow: /news1x/open", "Allow: /*.css$"),
]
"""Fifty, of the kinds that real files have. They close nothing, so that the list stays the same."""
COMPRESS_ONLY = """
import concurrent.futures, pathlib, sys, deflate
def again(path):
    deflate.gzip_compress(deflate.gzip_decompress(path.read_bytes()), 12)
with concurrent.futures.ThreadPoolExecutor(2) as threads:
    list(threads.map(again, pathlib.Path(sys.argv[1]).glob("*.gz")))
"""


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


def fill_uneven_tree(root: Path, files: int) -> None:
    """Folders of 5 to 265 files, one to eight levels deep. One name in a hundred needs encoding."""
    chance = random.Random(1)
    parents = [(str(root), 0)]
    for number in count():
        parent, depth = chance.choice(parents)
        folder = f"{parent}/zsvc" if number % 200 == 199 else f"{parent}/{chance.choice(WORDS)}{number}"
        os.makedirs(folder, exist_ok=True)
        if depth < 7 and chance.random() < 0.15 and not folder.endswith("zsvc"):
            parents.append((folder, depth + 1))
        size = min(files, chance.randint(5, 265))
        for _ in range(size):
            stem = chance.choice(ODD_WORDS if chance.random() < 0.01 else WORDS)
            touch(
                f"{folder}/{stem}-{chance.getrandbits(chance.randint(32, 64)):x}{chance.choice(LISTED_ENDINGS)}", chance
            )
        if not (files := files - size):
            return


def standard_tree(bench: Bench, files: int = 1_000_000) -> Path:
    size = bench.sized(files) if files > 200 else files
    return bench.built(f"uneven-tree-{size}", lambda root: fill_uneven_tree(root, size))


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

    def again(tree, name, peer, target, **settings):
        before = stamps(output)
        ours = bench.time_ours([OURS, "generate"], **site_options(bench, tree, output, **settings))
        touched = sum(before[file] != stamp for file, stamp in stamps(output).items())
        return Row(name, ours, "2.4.3, plain", peer, target, f"{touched} files touched")

    if bench.wants("walk"):
        tree = standard_tree(bench)
        ours, plain_peer = first_runs(bench, tree, ignore=IGNORE)
        yield Row("walk", ours, "2.4.3", plain_peer, 13)
        yield again(tree, "walk again, nothing changed", plain_peer, 20, ignore=IGNORE)
        yield with_robots_txt(bench, tree, ours)
    if bench.wants("walk, no filters"):
        ours, peer = first_runs(bench, standard_tree(bench))
        yield Row("walk, no filters", ours, "2.4.3", peer, 4)
    if bench.wants("walk, gzip"):
        tree = standard_tree(bench)
        ours, peer = first_runs(bench, tree, gzip=True, ignore=IGNORE)
        mine, theirs = (sum(p.stat().st_size for p in (bench.folder / n).iterdir()) for n in ("ours", "peer"))
        floor = bench.time_peer([sys.executable, "-c", COMPRESS_ONLY, output]).seconds
        share = f"{ours.seconds / floor:.2f}x the time of libdeflate alone; 1.2x, {met(ours.seconds <= 1.2 * floor)}"
        yield Row("walk, gzip", ours, "2.4.3", peer, remark=f"{share}. {mine:,} bytes against {theirs:,}")
        yield again(tree, "walk again, gzip, nothing changed", plain_peer, 18, gzip=True, ignore=IGNORE)
        yield small_change(bench, tree, peer)
    yield from start_up(bench)


def with_robots_txt(bench: Bench, tree: Path, without) -> Row:
    output = bench.folder / "ours"
    (tree / "robots.txt").write_text("\n".join(["User-agent: *", *ROBOTS_RULES]))
    try:
        options = site_options(bench, tree, output, ignore=IGNORE)
        ours = bench.time_ours([OURS, "generate"], before=lambda: emptied(output), **options)
    finally:
        (tree / "robots.txt").unlink()
    check_same_urls(output, bench.folder / "peer")
    return Row("walk, robots.txt of 50 rules", ours, "ourselves with none", without)


def small_change(bench: Bench, tree: Path, peer) -> Row:
    output, chance = bench.folder / "ours", random.Random(2)
    folders = sorted(folder for folder, _, _ in os.walk(tree) if "zsvc" not in folder)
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
