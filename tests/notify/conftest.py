import pytest
from support.notify import running_services

from hugesitemap.domain.web import retry


@pytest.fixture
def services(monkeypatch):
    monkeypatch.setattr(retry, "BACK_OFF_SECONDS", (0, 0))
    with running_services() as running:
        yield running
