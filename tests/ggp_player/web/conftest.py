import pytest
from pages import DESKTOP, new_page, serving


@pytest.fixture(scope="module")
def site(tmp_path_factory, kernels):
    with serving(record_dir=str(tmp_path_factory.mktemp("matches")), play_clock=0.1, seed=1) as url:
        yield url


@pytest.fixture
def page(browser):
    with new_page(browser, DESKTOP) as page:
        yield page
