"""Content digests travel with the published set, and are no change to a search engine."""

import gzip
import json
import re
import zlib
from hashlib import sha256

import pytest
from support.runs import URL, from_rows, snapshot, written
from support.sitemaps import fields_by_loc, parse, xml_bytes

from hugesitemap import GenerateRequest, generate_sitemap
from hugesitemap.application.ordering import in_order
from hugesitemap.domain.sitemap.batch import Batch
from hugesitemap.domain.sitemap.digests import contents_digest, entries_digest
from hugesitemap.domain.sitemap.extensions import pack

IMAGE = pack([("image:image", {}, [("image:loc", {}, f"{URL}caf%C3%A9.png?a&b")])])


class Digested:
    def __init__(self, digests):
        self.digests = digests

    def batches(self, workspace):
        self.found = {
            loc.removeprefix(URL): digest
            for batch in workspace.published_entries()
            for loc, digest in zip(batch.locs, batch.digests, strict=True)
        }
        batches = [
            Batch([URL + path], ["2026-01-01"], extensions=[IMAGE * (path == "rich")], digests=[digest])
            for path, digest in self.digests.items()
        ]
        return in_order(batches, workspace)


def run(output, digests, **settings):
    source = Digested(digests)
    return generate_sitemap(GenerateRequest(URL, output, sources=[source], max_urls=2, **settings)), source.found


@pytest.mark.parametrize("name", ["sitemap.xml", "sitemap.xml.gz"])
def test_digests_come_back_on_a_new_machine(tmp_path, name):
    digests = {"z": "00ff", "a?x=1&y=2": "12ab", "none": "", "rich": "cd34", "b": "9"}
    run(tmp_path / "out" / name, digests)
    before = snapshot(tmp_path / "out")
    assert run(tmp_path / "out" / name, digests, state_dir=tmp_path / "new")[1] == digests
    assert snapshot(tmp_path / "out") == before


def test_a_new_digest_alone_is_stored_but_is_no_change(tmp_path):
    output, changes = tmp_path / "out" / "sitemap.xml", tmp_path / "changes.jsonl"
    run(output, dict.fromkeys("abcd", ""))
    dates = fields_by_loc(parse(output))
    result, _ = run(output, {"a": "", "b": "", "c": "11", "d": ""}, changes_path=changes)
    assert written(result) == ["sitemap2.xml"]
    assert (result.changed, list(map(json.loads, changes.read_text().splitlines()))) == (0, [])
    assert fields_by_loc(parse(output)) == dates


def test_digests_outlive_an_edit_of_the_file(tmp_path):
    output = tmp_path / "sitemap.xml"
    run(output, {"a": "11", "b": "22"})
    output.write_text(output.read_text().replace("</loc>", "</loc>\n  "))
    assert run(output, {"a": "11", "b": "22"})[1] == {"a": "11", "b": "22"}


@pytest.mark.parametrize("text", ["plain", "café | <b> \\"])
def test_stored_digests_are_as_the_manual_defines_them(text):

    def digest_of(*values):
        return sha256("".join(f"{value}\n" for value in values).encode()).digest()

    packed = pack([("image:image", {}, [("image:loc", {}, text)]), ("xhtml:link", {"href": "x"}, "")])
    batch = Batch([f"{URL}a", f"{URL}b"], ["2026-01-01", ""], None, ["0.5000"] * 2, ["", packed], ["ab", ""])
    image = f"image:image image:loc xhtml:link href\t{text}\tx"
    columns = [batch.locs, ["2026-01-01", ""], ["", ""], ["0.5000"] * 2, ["", image]]
    assert entries_digest(batch.packed()) == sha256(b"".join(digest_of(*each) for each in columns)).hexdigest()[:32]
    assert contents_digest(batch.packed()) == digest_of("ab", "").hex()[:16]


def as_format_1(xml):
    """Whose digests we can no longer work out. Here they are ours with other first digits."""
    xml = re.sub(rb" sources=\S+", b"", xml.replace(b"format=2", b"format=1"))
    xml = re.sub(rb"(entries=|children=|,)[0-9a-f]{4}", rb"\g<1>0000", xml)
    blank = re.sub(rb"crc32=\w+", b"crc32=00000000", xml)
    return blank.replace(b"crc32=00000000", b"crc32=%08x" % zlib.crc32(blank))


def test_format_1_files_with_extensions_keep_their_dates(tmp_path):
    output, settings = tmp_path / "out" / "sitemap.xml.gz", {"max_urls": 2, "delta_keep": 2}
    rows = [{"loc": f"/{number}", "lastmod": "2026-01-01", "images": ["/i.png"]} for number in range(5)]
    from_rows(output, rows[:4], **settings)
    from_rows(output, rows, **settings)
    for path in output.parent.iterdir():
        path.write_bytes(gzip.compress(as_format_1(xml_bytes(path))))
    dates = fields_by_loc(parse(output))
    result = from_rows(output, rows, **settings)
    assert (result.added, result.changed, result.removed, fields_by_loc(parse(output))) == (0, 0, 0, dates)
    assert from_rows(output, rows, **settings).status == "unchanged"
