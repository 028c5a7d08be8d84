"""Short ways to run the real pipeline in a test."""

import json

from hugesitemap import DirectoryRequest, FilterSpec, GenerateRequest, generate_sitemap
from support.sitemaps import published

URL = "https://example.com/"


def from_rows(output, rows, **settings):
    return generate_sitemap(GenerateRequest(URL, output, sources=[rows], **settings))


def from_tree(root, output=None, *, filters=None, directory=None, **settings):
    directories = [DirectoryRequest(root, URL, **(directory or {}))]
    output = output or root.parent / "out" / "sitemap.xml"
    spec = FilterSpec(**(filters or {}))
    return generate_sitemap(GenerateRequest(URL, output, directories=directories, filter_spec=spec, **settings))


def paths_in(result):
    return [loc.removeprefix(URL) for loc in published(result.paths_written[-1])]


def pages(numbers, lastmod="2026-01-01"):
    return [{"loc": f"/p{number:05}", "lastmod": lastmod} for number in numbers]


def snapshot(folder):
    """Equal snapshots mean that no file was touched."""
    return {path.name: (path.stat().st_ino, path.stat().st_mtime_ns, path.read_bytes()) for path in folder.iterdir()}


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def written(result):
    return sorted(file.name for file in result.files if file.written)


def changes_in(path):
    return sorted((row["loc"], row["change"]) for row in map(json.loads, path.read_text().splitlines()))


def write_unmarked_set(folder, shards):
    """Laid out as hugesitemap 2.4.3 publishes: indented, unmarked and unsorted."""
    folder.mkdir(parents=True, exist_ok=True)

    def write(name, root, tag, entries):
        body = "".join(f"  <{tag}>\n    <loc>{loc}</loc>\n{more}  </{tag}>\n" for loc, more in entries)
        head = f"<?xml version='1.0' encoding='UTF-8'?>\n<{root} xmlns=\"http://www.sitemaps.org/schemas/sitemap/0.9\">"
        (folder / name).write_text(f"{head}\n{body}</{root}>\n", encoding="utf-8")

    dated = "    <lastmod>2026-01-01</lastmod>\n"
    for number, paths in enumerate(shards, 1):
        name = f"sitemap{number}.xml" if len(shards) > 1 else "sitemap.xml"
        write(name, "urlset", "url", [(URL + path.lstrip("/"), dated) for path in paths])
    if len(shards) > 1:
        write(
            "sitemap.xml", "sitemapindex", "sitemap", [(f"{URL}sitemap{n + 1}.xml", dated) for n in range(len(shards))]
        )
