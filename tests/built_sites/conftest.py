import os
from dataclasses import replace

import pytest
from support.sitemaps import published

from hugesitemap.application.request import DirectoryRequest, GenerateRequest
from hugesitemap.composition import generate_sitemap


class Site:
    def __init__(self, folder):
        self.root, self.state, self.output = folder / "www", folder / "state", folder / "sitemap.xml"
        self.url = "https://example.com/"
        self.root.mkdir()

    def write(self, files, mtime=1_700_000_000):
        for name, text in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
            os.utime(path, (mtime, mtime))

    def request(self, **directory):
        directories = [DirectoryRequest(self.root, self.url, **directory)]
        return GenerateRequest(self.url, self.output, directories=directories, state_dir=self.state)

    def run(self, *, dry_run=False, watch=None, **directory):
        """The published dates, by URL below the site's."""
        self.result = generate_sitemap(replace(self.request(**directory), dry_run=dry_run), watch=watch)
        return {loc.removeprefix(self.url): fields.get("lastmod") for loc, fields in published(self.output).items()}


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path)


@pytest.fixture(scope="session")
def new_site(tmp_path_factory):
    return lambda: Site(tmp_path_factory.mktemp("site"))
