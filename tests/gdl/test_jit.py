"""Compiled code must be rebuilt whenever a source that went into it has changed."""

import shutil
import subprocess
import sys

import pytest
from support import ROOT

KERNEL = """
from gdl.jit import kernel
from gdl.trial.deep import helper

@kernel
def answer():
    return helper.doubled()
"""
HELPER = """
from gdl.jit import inlined
from ggp_player.trial_constant import (
    HALF,
)

@inlined
def doubled():
    return 2 * HALF
"""
CIRCUIT_PATH = "import gdl, gdl.circuit.cache as c; print(c._path(gdl.parse('(role a)')))"


@pytest.fixture
def copy(tmp_path):
    for package in ("gdl", "ggp_player"):
        shutil.copytree(ROOT / package, tmp_path / package)
    (tmp_path / "gdl/trial/deep").mkdir(parents=True)
    return tmp_path


def printed(folder, code):
    env = {"GGP_CACHE_DIR": str(folder / "cache"), "PYTHONDONTWRITEBYTECODE": "1"}
    return subprocess.check_output([sys.executable, "-c", code], cwd=folder, env=env, text=True)


def test_a_kernel_follows_a_constant_that_reaches_it_through_other_folders(copy):
    (copy / "gdl/trial/kernels.py").write_text(KERNEL)
    (copy / "gdl/trial/deep/helper.py").write_text(HELPER)
    for half in (3, 4):
        (copy / "ggp_player/trial_constant.py").write_text(f"HALF = {half}\n")
        code = "from gdl.trial.kernels import answer; print(answer())"
        assert int(printed(copy, code)) == 2 * half
    assert len(list(copy.glob("cache/kernels/**/*answer*.nbi"))) == 2


def test_a_circuit_is_built_again_after_a_change_in_a_subfolder(copy):
    before = printed(copy, CIRCUIT_PATH)
    (copy / "gdl/trial/deep/new_pass.py").write_text("ROUNDS = 2\n")
    assert printed(copy, CIRCUIT_PATH) != before
