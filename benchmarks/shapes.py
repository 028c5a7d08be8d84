"""Trees and jobs that nobody tuned for, beside hugesitemap 2.4.3."""

import os
import random
import sys
from pathlib import Path

from harness import OURS, RULE_FILE, Bench, Row, check_same_urls, emptied
from walk import IGNORE, PEER, URL, fill_tree, first_runs, site_options, standard_tree, touch

EXPLICIT_API = f"""
import sys
from hugesitemap.adapters.filesystem import walk_directory
from hugesitemap.adapters.sitemap_lxml import write_sitemap
from hugesitemap.application.generate import DirectoryRequest, GenerateRequest, generate_sitemap
from hugesitemap.domain.filters import FilterSpec

request = GenerateRequest(
    base_url={URL!r}, output_path=sys.argv[2] + "/sitemap.xml", gzip=False, default_priority=0.5,
    directories=(DirectoryRequest(root=sys.argv[1], url_prefix={URL!r}),),
    filter_spec=FilterSpec(patterns=tuple({IGNORE!r})),
)
generate_sitemap(request, content_source=walk_directory, write_sitemap=write_sitemap)
"""
MANY_RULES = [
    rule
    for n in range(40)
    for rule in (f"*.ex{n}", f"tmp{n}-*", f"/section{n}/topic{n}/part1/", f"doc-{n:02}[0-7]*.jpg", f"!doc-{n:02}0*.jpg")
]


def one_folder(root: Path, files: int) -> None:
    chance = random.Random(3)
    for _ in range(files):
        touch(f"{root}/{chance.getrandbits(64):016x}.html", chance)


def with_rule_files(root: Path, files: int) -> None:
    fill_tree(root, files)
    for number, (folder, _, _) in enumerate(os.walk(root)):
        Path(folder, RULE_FILE).write_text(f"*{number % 16:x}.pdf\ndraft-{number}.html\n")


def drop_caches() -> None:
    os.sync()
    Path("/proc/sys/vm/drop_caches").write_text("3")


def rows(bench: Bench):
    def tree(name, files, fill):
        return lambda: bench.built(f"{name}-{bench.sized(files)}", lambda root: fill(root, bench.sized(files)))

    # The peer's time grows with files times rules, so those shapes are smaller.
    shapes = {
        "one folder of 2M files": (tree("flat", 2_000_000, one_folder), {}),
        "300,000 folders of one file": (tree("thin", 300_000, lambda root, n: fill_tree(root, n, per_folder=1)), {}),
        "200 rules, 100,000 files": (tree("tree", 100_000, fill_tree), {"ignore": MANY_RULES}),
        "a rule file in every folder, 20,000 files": (
            tree("nested", 20_000, with_rule_files),
            {"nested_ignore_filename": RULE_FILE},
        ),
        "keep rules": (lambda: standard_tree(bench), {"keep": ["*.html", "*.pdf"]}),
        "names that all need encoding": (
            tree("encoded", 1_000_000, lambda root, n: fill_tree(root, n, stem="Übersicht für März ")),
            {},
        ),
        "20,000 files": (tree("tree", 20_000, fill_tree), {"ignore": IGNORE}),
    }
    for name, (build, filters) in shapes.items():
        if bench.wants(name):
            ours, peer = first_runs(bench, build(), **filters)
            yield Row(name, ours, "2.4.3", peer, 1)

    for name, files in (("walk, Python API", 1_000_000), ("walk, Python API, 200 files", 200)):
        if bench.wants(name):
            yield Row(name, *python_api(bench, standard_tree(bench, files)), 1)
    if bench.wants("walk again, every date changed"):
        yield every_date_changed(bench)
    if bench.wants("walk, cold cache") and os.access("/proc/sys/vm/drop_caches", os.W_OK):
        ours, peer = first_runs(bench, standard_tree(bench), before=drop_caches, ignore=IGNORE)
        yield Row("walk, cold cache", ours, "2.4.3", peer, 1)


def python_api(bench: Bench, tree: Path):
    def timed(timer, python, output):
        return timer([python, "-c", EXPLICIT_API, tree, output], before=lambda: emptied(output))

    ours = timed(bench.time_ours, sys.executable, bench.folder / "ours")
    peer = timed(bench.time_peer, bench.python_peer(PEER) / "python", bench.folder / "peer")
    check_same_urls(bench.folder / "ours", bench.folder / "peer")
    return ours, "2.4.3", peer


def every_date_changed(bench: Bench) -> Row:
    """A site builder's rebuild: the worst case for finding changes, which the peer does not look for."""
    tree = bench.built(f"rebuilt-{bench.sized(300_000)}", lambda root: fill_tree(root, bench.sized(300_000)))
    _, peer = first_runs(bench, tree, ignore=IGNORE)
    chance = random.Random()

    def rebuild() -> None:
        for folder, _, names in os.walk(tree):
            for name in names:
                touch(f"{folder}/{name}", chance)

    options = site_options(bench, tree, bench.folder / "ours", ignore=IGNORE)
    ours = bench.time_ours([OURS, "generate"], before=rebuild, **options)
    return Row("walk again, every date changed, 300,000 files", ours, "2.4.3", peer, 1)
