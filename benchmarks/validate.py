"""Reading sitemaps: `validate` beside `xmllint --schema`, `urls` beside two Python readers, and `diff`."""

import csv
import json
import os
import random
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from xml.sax.saxutils import escape

from harness import OURS, Bench, Row, emptied, measure, official_schema, url_fingerprint
from walk import ours_command, standard_tree

PORT = 18_431
SITE = "https://www.example.com"
WORDS = ["garden", "kitchen", "tools", "caf%C3%A9", "reviews", "2026", "how-to-choose-a-spade", "sale", "a,b"]

USP = """
import csv, sys
from usp.fetch_parse import SitemapFetcher
with open(sys.argv[2], "w", newline="") as file:
    rows = csv.writer(file)
    rows.writerow(["loc", "lastmod", "changefreq", "priority"])
    for page in SitemapFetcher(url=sys.argv[1], recursion_level=0).sitemap().all_pages():
        frequency = page.change_frequency and page.change_frequency.value
        rows.writerow([page.url, page.last_modified, frequency, page.priority])
"""
ADVERTOOLS = """
import sys, advertools
table = advertools.sitemap_to_df(sys.argv[1])
table[["loc", "lastmod", "changefreq", "priority"]].to_csv(sys.argv[2], index=False)
"""


def rows(bench: Bench):
    if bench.wants("validate"):
        yield validate_row(bench)
    if bench.wants("urls"):
        yield urls_row(bench)
    if bench.wants("diff"):
        yield from diff_rows(bench)


def validate_row(bench: Bench) -> Row:
    schema = official_schema()
    output = emptied(bench.folder / "validated")
    state = {**os.environ, "XDG_STATE_HOME": str(bench.folder / "state")}
    measure(ours_command(standard_tree(bench), output), env=state)
    ours = [OURS, "validate", output / "sitemap.xml"]
    checked = json.loads(subprocess.check_output([*ours, "--format", "json"]))["url_count"]
    if checked != url_fingerprint(output)[0]:
        raise SystemExit(f"validate read {checked} URLs, which is not what {output} lists")
    shards = sorted(output.glob("sitemap?*.xml")) or [output / "sitemap.xml"]
    peer = ["xmllint", "--noout", "--schema", schema, *shards]
    return Row("validate", bench.time_ours(ours), "xmllint --schema", bench.time_peer(peer), 1, f"{checked:,} URLs")


def urls_row(bench: Bench) -> Row:
    """The peers read only from the web, so all three get the set from one server on loopback."""
    count, output = bench.sized(2_000_000), emptied(bench.folder / "listed")
    with serving(foreign_set(bench, count, changes=0)) as index:
        command = ["sh", "-c", 'exec "$0" urls "$1" --format csv > "$2"', OURS, index, output / "ours"]
        ours = bench.time_ours(command)
        peers = {
            name: bench.time_peer([bench.python_peer(name) / "python", "-c", script, index, output / name])
            for name, script in (("ultimate-sitemap-parser", USP), ("advertools", ADVERTOOLS))
        }
    if {fingerprint(output / name) for name in peers} != {mine := fingerprint(output / "ours")} or mine[0] != count:
        raise SystemExit(f"the tables in {output} do not list the same {count:,} URLs")
    faster, slower = sorted(peers, key=lambda name: peers[name].seconds)
    remark = f"{count:,} entries to CSV; {slower} takes {peers[slower].seconds:.1f} s"
    return Row("urls", ours, faster, peers[faster], 5, remark)


def diff_rows(bench: Bench):
    for workload, count in (("diff, small", 1_000), ("diff", bench.sized(2_000_000))):
        command = [OURS, "diff", foreign_set(bench, count, changes=0), foreign_set(bench, count, changes=100)]
        lines = subprocess.run(command, capture_output=True, check=False).stdout.splitlines()
        if not lines or not lines[-1].startswith(b"100 added, 0 changed, 100 removed"):
            raise SystemExit(f"diff did not find the 100 replaced URLs: {lines[-1:]}")
        yield Row(workload, bench.time_ours(command, statuses=(1,)), remark=f"{count:,} entries a side, 100 replaced")


def foreign_set(bench: Bench, count: int, changes: int) -> Path:
    """As other generators write it: unsorted, in files of uneven size, some indented, with optional fields."""

    def build(folder: Path) -> None:
        chance, replaced = random.Random(1), set(random.Random(2).sample(range(count), changes))
        names, start = [], 0
        while start < count:
            end = min(count, start + chance.randint(5_000, 50_000))
            gap = "\n    " if len(names) % 3 == 2 else ""
            entries = "".join(entry(chance, f"{n}-new" if n in replaced else n, gap) for n in range(start, end))
            names.append(f"part-{len(names)}.xml")
            (folder / names[-1]).write_text(document("urlset", entries))
            start = end
        children = "".join(f"<sitemap><loc>http://127.0.0.1:{PORT}/{name}</loc></sitemap>\n" for name in names)
        (folder / "sitemap.xml").write_text(document("sitemapindex", children))

    return bench.built(f"foreign-{count}-{changes}", build)


def entry(chance: random.Random, name: object, gap: str) -> str:
    path = "/".join(chance.choices(WORDS, [20, 20, 20, 1, 20, 10, 10, 5, 0.2], k=chance.randint(1, 4)))
    fields = {"loc": escape(f"{SITE}/{path}/{name}" + ("?colour=red&size=2" if chance.random() < 0.02 else ""))}
    if chance.random() < 0.9:
        fields["lastmod"] = time.strftime(
            "%Y-%m-%dT%H:%M:%S+00:00", time.gmtime(chance.randint(15 * 10**8, 17 * 10**8))
        )
    if chance.random() < 0.3:
        fields |= {"changefreq": chance.choice(["daily", "weekly"]), "priority": chance.choice(["0.5", "0.8"])}
    return "<url>" + "".join(f"{gap}<{tag}>{text}</{tag}>" for tag, text in fields.items()) + f"{gap[:3]}</url>\n"


def document(root: str, body: str) -> str:
    namespace = "http://www.sitemaps.org/schemas/sitemap/0.9"
    return f'<?xml version="1.0" encoding="UTF-8"?>\n<{root} xmlns="{namespace}">\n{body}</{root}>\n'


@contextmanager
def serving(folder: Path):
    command = [sys.executable, "-u", "-m", "http.server", "--bind", "127.0.0.1", "--directory", folder, str(PORT)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            if not server.stdout.readline():
                raise SystemExit(f"cannot serve on port {PORT}")
            yield f"http://127.0.0.1:{PORT}/sitemap.xml"
        finally:
            server.terminate()


def fingerprint(table: Path) -> tuple[int, int]:
    """The count and an order-free checksum of the URLs."""
    with table.open(newline="") as file:
        hashes = [hash(row["loc"]) for row in csv.DictReader(file)]
    return len(hashes), sum(hashes)
