import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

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
