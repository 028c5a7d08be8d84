import pytest
from support.cli import cli
from support.databases import database
from support.rows import read

from hugesitemap.adapters.sources.lists import ListSource

__all__ = ["cli", "database"]


@pytest.fixture
def listed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write_and_read(name, content, **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read(ListSource(name, **options))

    return write_and_read
