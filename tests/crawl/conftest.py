import pytest
from support.web import Proxy, Site

from hugesitemap.domain.web import retry


@pytest.fixture(autouse=True)
def short_back_off(monkeypatch):
    monkeypatch.setattr(retry, "BACK_OFF_SECONDS", (0.01, 0.02))


@pytest.fixture
def started():
    """Closes the servers that pass through it."""
    servers = []
    yield lambda server: servers.append(server) or server
    for server in servers:
        server.close()


@pytest.fixture
def site(started):
    return started(Site())


@pytest.fixture
def other(started):
    """Another host, which no crawl of `site` may contact."""
    return started(Site())


@pytest.fixture
def by_name(started, site):
    """Settings under which `site` answers for every host name."""
    return {"proxies": [started(Proxy(site)).url], "direct": False}
