import pytest

from hugesitemap.adapters.web.rendering.chromium import find_program
from hugesitemap.domain.errors import ConfigurationError
from hugesitemap.domain.web import retry


@pytest.fixture(autouse=True, scope="module")
def browser_and_no_back_off():
    try:
        find_program(None)
    except ConfigurationError:
        pytest.skip("needs Chromium")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(retry, "BACK_OFF_SECONDS", (0, 0))
        yield
