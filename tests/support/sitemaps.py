"""Reading published files without the product's own reader, and running the real command."""

import gzip
import os
import subprocess
import sys
from functools import cache
from pathlib import Path
from urllib.parse import unquote

import pytest
from lxml import etree

NS = "{http://www.sitemaps.org/schemas/sitemap/0.9}"
COMMAND = [sys.executable, "-m", "hugesitemap"]


def run_cli(*arguments, **options):
    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=120, **options)


def make_tree(root, *names, mtime=1_700_000_000):
    """A name that ends in a slash is a folder."""
    root.mkdir(parents=True, exist_ok=True)
    for name in names:
        path = root / name
        (path if name.endswith("/") else path.parent).mkdir(parents=True, exist_ok=True)
        path.touch()
        os.utime(path, (mtime, mtime))
    return root


def xml_bytes(path):
    data = Path(path).read_bytes()
    return gzip.decompress(data) if str(path).endswith(".gz") else data


def parse(path):
    return etree.fromstring(xml_bytes(path), etree.XMLParser(remove_comments=True))


def fields_by_loc(root):
    return {
        entry.findtext(f"{NS}loc"): {field.tag.removeprefix(NS): field.text for field in entry[1:]} for entry in root
    }


def url_files(entry_point):
    """Every urlset that the entry point is or names, deltas and news included."""
    root = parse(entry_point)
    if root.tag == f"{NS}urlset":
        return [Path(entry_point)]
    return [Path(entry_point).with_name(unquote(loc.rpartition("/")[2])) for loc in fields_by_loc(root)]


def published(entry_point):
    """URL to its fields, over the whole set but its deltas."""
    files = [path for path in url_files(entry_point) if "-delta-2" not in path.name]
    return {loc: fields for path in files for loc, fields in fields_by_loc(parse(path)).items()}


@cache
def _official_schema(name):
    return etree.XMLSchema(etree.parse(str(Path(os.environ["SITEMAP_XSD_DIR"], name))))


needs_official_schemas = pytest.mark.skipif(
    not os.environ.get("SITEMAP_XSD_DIR"), reason="SITEMAP_XSD_DIR does not name the official schemas"
)


def assert_passes_official_schemas(entry_point):
    """For a test of its own, marked `needs_official_schemas`."""
    for path in {Path(entry_point), *url_files(entry_point)}:
        root = parse(path)
        _official_schema("all.xsd" if root.tag == f"{NS}urlset" else "siteindex.xsd").assertValid(root)
