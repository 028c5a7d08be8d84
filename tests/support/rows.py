"""Reading one source to its end, with the real sort and no publishing."""

import io
from contextlib import ExitStack, closing

from hugesitemap.adapters.workers.disk_sort import DiskSorter
from hugesitemap.adapters.workers.pool import open_workers
from hugesitemap.application.ports import Workspace
from hugesitemap.application.request import GenerateRequest
from hugesitemap.application.rows import IterableSource
from hugesitemap.domain.sitemap.extension_rules import row_values
from hugesitemap.domain.sitemap.extensions import unpack
from hugesitemap.domain.tally import Tally

SITE = "https://example.com"
NOW = 1_798_761_600
"""2027-01-01T00:00:00Z"""


def workspace_for(cleanup, **settings):
    request = GenerateRequest(**{"base_url": SITE, "output_path": "unused.xml", **settings})

    def new_sorter():
        return cleanup.enter_context(closing(DiskSorter()))

    return Workspace(request, NOW, cleanup.enter_context(open_workers(1)), Tally(), None, new_sorter, lambda: iter(()))


def fields_of(batches):
    """Each URL, without the site's origin, to the columns that it fills."""
    found = {}
    for batch in batches:
        for loc, *values, packed in zip(*batch.columns, strict=True):
            fields = dict(zip(("lastmod", "changefreq", "priority"), values, strict=True)) | row_values(unpack(packed))
            assert loc.removeprefix(SITE) not in found
            found[loc.removeprefix(SITE)] = {name: value for name, value in fields.items() if value}
    return found


def read(source, **settings):
    """The fields and the tally."""
    with ExitStack() as cleanup:
        workspace = workspace_for(cleanup, **settings)
        source = source if hasattr(source, "batches") else IterableSource(source)
        return fields_of(source.batches(workspace)), workspace.tally


def changes(take, **settings):
    """The saved fields and the deleted paths of the `RowChanges` that `take(workspace)` gives."""
    with ExitStack() as cleanup:
        saved, deleted, _ = take(workspace_for(cleanup, **settings))
        return fields_of(saved), [loc.removeprefix(SITE) for locs in deleted for loc in locs]


def workbook(**sheets):
    from openpyxl import Workbook

    book, file = Workbook(write_only=True), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()
