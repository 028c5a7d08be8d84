import pytest
from support.cli import cli  # noqa: F401
from support.validation import serving, write_set

from hugesitemap.composition.validate import validate_sitemap


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr("hugesitemap.domain.web.retry.BACK_OFF_SECONDS", (0, 0))
    with serving() as running:
        yield running


@pytest.fixture
def check(tmp_path):
    return lambda files, **options: validate_sitemap(write_set(tmp_path, files), **{"jobs": 1, **options})
