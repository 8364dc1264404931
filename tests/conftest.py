import contextlib
import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

from gdl.files import cache_home

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

QUIET_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--enable-unsafe-swiftshader",
    "--no-first-run",
]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A test that needs the browser is slow: the quick tier does not install one."""
    for item in items:
        if "browser" in item.fixturenames:
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session")
def cache(tmp_path_factory):
    """The user's cache, but for its value nets, which the tests must neither use nor replace."""
    folder = tmp_path_factory.mktemp("cache")
    for name in ("circuits", "games", "kernels"):
        with contextlib.suppress(OSError):
            (cache_home() / name).mkdir(parents=True, exist_ok=True)
            (folder / name).symlink_to(cache_home() / name)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GGP_CACHE_DIR", str(folder))
        yield folder


@pytest.fixture(autouse=True)
def _no_kept_nets(cache):
    shutil.rmtree(cache / "value_nets", ignore_errors=True)


@pytest.fixture(scope="session")
def shared():
    """The folder of public test data, which lies beside the checkout."""
    folder = Path(__file__).parents[2] / "shared"
    if not (folder / "corpus").is_dir():
        reason = "the public test data is not in ../shared"
        if os.environ.get("CI"):
            pytest.fail(reason)
        pytest.skip(reason)
    return folder


@pytest.fixture(scope="session")
def kernels():
    """Compile the kernels here, so that no test's clock runs while a child process does it."""
    from ggp_player.search.warm_up import warm_up

    warm_up()


@pytest.fixture(scope="module")
def browser():
    """Chromium, for one file of tests: playwright's event loop would disturb the other files."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        chromium = shutil.which("chromium")
        assert chromium, "these tests need chromium on PATH"
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET_FLAGS)
