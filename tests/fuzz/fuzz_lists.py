"""Fuzzes the list readers and the normaliser behind them. It needs atheris, and is no part of the test suite.

PYTHONPATH=src:tests python tests/fuzz/fuzz_lists.py CORPUS_FOLDER -max_total_time=120

The first byte picks the format. For a workbook the rest is one of its XML parts, since a changed zip only fails its
checksum. A list must be refused with a message, or give entries that pass the writer's checks.
"""

import io
import json
import sys
import tempfile
import zipfile
from contextlib import ExitStack
from datetime import date
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["hugesitemap"]):
    from support.rows import SITE, workbook, workspace_for

    from hugesitemap.adapters.sitemap_lxml.writer import write_file
    from hugesitemap.adapters.sources.lists import ListSource, json_rows, table, text  # noqa: F401 - instrumented
    from hugesitemap.adapters.sources.lists import workbook as _  # noqa: F401
    from hugesitemap.domain.errors import SourceError
    from hugesitemap.domain.publishing.screening import within_length_limits
    from hugesitemap.domain.rows import extension_columns  # noqa: F401
    from hugesitemap.domain.sitemap.mark import Mark

VIDEO = {"thumbnail_loc": "/t", "title": "T", "description": "D", "player_loc": "/p", "tag": ["a"], "rating": 4.5}
NEWS = {"publication": {"name": "N", "language": "en"}, "publication_date": "2026-03-04", "title": "T"}
ROW = {"loc": "/a", "lastmod": "3/24/26", "img": [{"url": "/i"}], "links": {"de": "/d"}, "video": VIDEO, "news": NEWS}
BOOK = zipfile.ZipFile(io.BytesIO(workbook(A=[["T"], ["url", "lastmod", "priority"], ["/a", date(2026, 3, 4), 0.5]])))
PARTS = [name for name in BOOK.namelist() if name.startswith("xl/") and "theme" not in name]
NAMES = ["a.txt", "a.csv", "a.json", "a.xml", *PARTS]
SEEDS = [
    ("a.txt", f"Links\n{SITE}/a\nb\n".encode("utf-16")),
    ("a.csv", b'T\nloc;lastmod;images;deleted;Status Code\n/a;4.3.2026;"[""/i""]";no;200\n"/b\n";;;1;404\n'),
    ("a.csv", f"Top pages,Clicks\n{SITE}/a,1\n".encode()),
    ("a.json", json.dumps([ROW, "/b", ["/c", 1772600767]]).encode()),
    ("a.json", f"{json.dumps(ROW)}\n".encode() * 2),
    (
        "a.xml",
        b'<urlset xmlns:v="http://www.google.com/schemas/sitemap-video/1.1"><url><loc>/a</loc><v:video><v:title>T'
        b"</v:title><v:description>D</v:description><v:thumbnail_loc>/t</v:thumbnail_loc><v:player_loc>/p"
        b'</v:player_loc><v:uploader info="/u">U</v:uploader></v:video></url></urlset>',
    ),
    *((name, BOOK.read(name)) for name in PARTS),
]
FOLDER = tempfile.TemporaryDirectory()


def saved(name, content):
    path = Path(FOLDER.name, "a.xlsx" if name in PARTS else name)
    if name not in PARTS:
        path.write_bytes(content)
        return path
    with zipfile.ZipFile(path, "w") as book:
        for each in BOOK.namelist():
            book.writestr(each, content if each == name else BOOK.read(each))
    return path


def check(data):
    if len(data) < 2 or b"sitemapindex" in data.replace(b"\0", b""):  # An index would have other files read.
        return
    text._PIECE_BYTES = 1 << (3 + data[0] // 16)
    with ExitStack() as cleanup:
        workspace = workspace_for(cleanup)
        try:
            batches = list(ListSource(saved(NAMES[data[0] % 16 % len(NAMES)], data[1:])).batches(workspace))
        except SourceError:
            return
        for batch in filter(None, (within_length_limits(each, workspace.tally) for each in batches)):
            write_file("sitemap.xml", None, Mark(), batch.packed())


if __name__ == "__main__":
    corpus = Path(sys.argv[1])
    corpus.mkdir(exist_ok=True)
    for number, (name, content) in enumerate(SEEDS):
        (corpus / f"seed{number}").write_bytes(bytes([128 + NAMES.index(name)]) + content)
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
