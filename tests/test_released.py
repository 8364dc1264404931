"""Programs written against a release go on working, and the files that it stored still open."""

import subprocess
import sys

import pytest


@pytest.mark.slow
def test_the_promises_to_earlier_releases_hold(shared, kernels):
    check = [sys.executable, shared / "check_released.py"]
    result = subprocess.run(check, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
