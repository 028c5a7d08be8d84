import io
import zipfile
from datetime import date, datetime

import pytest
from openpyxl import Workbook
from support.rows import workbook

from hugesitemap.adapters.sources.lists import workbook as workbook_reader
from hugesitemap.domain.errors import SourceError


def zipped(name, text, archive=b""):
    file = io.BytesIO(archive)
    with zipfile.ZipFile(file, "a") as members:
        members.writestr(zipfile.ZipInfo(name), text)
    return file.getvalue()


def test_a_workbook_is_read_from_its_first_sheet_with_urls(listed):
    pages = [["All pages"], [], [None, "URL", "lastmod", "priority"], [None, "/café", date(2026, 3, 24), 0.8]]
    pages += [[None, 42, datetime(2026, 3, 24, 5, 6, 7)], [None, "/x", "soon"]]
    data = workbook(Empty=[], Queries=[["Top queries", "Clicks"], ["tea", 3]], Pages=pages, Old=[["/old"]])
    found, tally = listed("export", data)
    assert found == {
        "/caf%C3%A9": {"lastmod": "2026-03-24", "priority": "0.8000"},
        "/42": {"lastmod": "2026-03-24T05:06:07Z"},
        "/x": {},
    }
    assert tally.examples == {"heading": ["export, row 1: All pages"], "invalid_lastmod": ["export, row 6: soon"]}
    assert "'Old', which also has URLs, was not. Choose with --sheet" in tally.warnings[0]
    assert listed("export.xlsx", data, sheet="Old")[0] == {"/old": {}}
    with pytest.raises(SourceError, match=r"no sheet 'pagse'.*'Pages'"):
        listed("export.xlsx", data, sheet="pagse")


def test_a_workbook_with_one_cell_far_out_is_refused_before_it_is_loaded(listed):
    book, file = Workbook(), io.BytesIO()
    book.active["A1"] = book.active["XFD1048576"] = "/a"
    book.save(file)
    with pytest.raises(SourceError, match="spans over 20,000,000 cells"):
        listed("a.xlsx", file.getvalue())


def test_cells_that_do_not_name_their_place_are_read_and_count_towards_the_size(listed):
    def book_of(rows):
        file, name = io.BytesIO(), "xl/worksheets/sheet1.xml"
        with zipfile.ZipFile(io.BytesIO(workbook(Pages=[]))) as given, zipfile.ZipFile(file, "w") as members:
            for each in set(given.namelist()) - {name}:
                members.writestr(each, given.read(each))
        return zipped(name, f"<worksheet><sheetData>{rows}</sheetData></worksheet>", file.getvalue())

    cell = '<c t="str"><v>/a</v></c>'
    assert listed("a.xlsx", book_of(f"<row>{cell}</row>" * 5_000))[0] == {"/a": {}}
    with pytest.raises(SourceError, match="spans over 20,000,000 cells"):
        listed("a.xlsx", book_of(f"<row>{cell * 5_000}</row>{'<row/>' * 5_000}<row>{cell}</row>"))


@pytest.mark.parametrize("piece_bytes", [300, 1 << 20])
def test_only_cells_with_values_count_towards_a_workbooks_size(listed, monkeypatch, piece_bytes):
    monkeypatch.setattr(workbook_reader, "_PIECE_BYTES", piece_bytes)
    book, file = Workbook(), io.BytesIO()
    book.active.append(["loc", "note"])
    book.active.append(["/a", '<font color="FF0000" number="123456789">'])
    for far_out in ("XFD1", "XFD1048576"):
        book.active[far_out].number_format = "0.0"
    book.save(file)
    drawing = '<a:outerShdw dir="21540000"/><a:sysClr lastClr="CCE8CF"/>'
    assert listed("a.xlsx", zipped("xl/drawings/drawing1.xml", drawing, file.getvalue()))[0] == {"/a": {}}


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.xlsx", b"PK\x03\x04"), ("a.zip", zipped("a.csv", "/a")), ("a.xls", b"\xd0\xcf\x11\xe0")],
    ids=["cut-short", "zip", "xls"],
)
def test_what_is_no_whole_workbook_is_refused(listed, name, content):
    with pytest.raises(SourceError, match=r"no whole xlsx workbook.*Save the sheet as xlsx or CSV"):
        listed(name, content)
