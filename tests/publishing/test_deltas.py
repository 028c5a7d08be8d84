import re

from support.runs import URL, from_rows, pages, snapshot
from support.sitemaps import fields_by_loc, parse, published, url_files


def deltas(output):
    files = sorted(path for path in url_files(output) if "-delta-" in path.name)
    assert all(re.fullmatch(r"sitemap-delta-\d{8}-\d{6}-\d\.xml\.gz", path.name) for path in files)
    assert files == sorted(output.parent.glob("*-delta-*"))
    return [[int(loc.removeprefix(URL + "p")) for loc in fields_by_loc(parse(path))] for path in files]


def test_the_life_of_deltas(tmp_path):
    output = tmp_path / "sitemap.xml"

    def run(rows):
        result = from_rows(output, rows, delta_keep=2, max_urls=3)
        assert len(published(output)) == len(rows)
        return result

    assert not run(pages([0])).was_split
    run(pages(range(5)))
    assert deltas(output) == [[1, 2, 3], [4]]

    before = snapshot(tmp_path)
    run(pages(range(5)))
    assert snapshot(tmp_path) == before

    edited = pages([2], "2026-05-05")
    run([*pages([0, 1, 3]), *edited])
    assert deltas(output) == [[1, 3], [2]]
    run([*pages([0, 1, 3, 7]), *edited])
    assert deltas(output) == [[2], [7]]
    assert not run(pages([0, 1, 3])).was_split
    assert list(tmp_path.iterdir()) == [output]
