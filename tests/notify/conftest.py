import pytest
from support.notify import running_services


@pytest.fixture
def services():
    with running_services() as running:
        yield running
