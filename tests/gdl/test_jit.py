"""Compiled code is rebuilt when its source has changed or its file is damaged, and only then."""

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
CIRCUIT_KEY = "import gdl, gdl.circuit.cache as c; print(c._identity(gdl.parse('(role a)')))"
ADDERS = "from gdl.jit import kernel\n" + "".join(
    f"@kernel\ndef add{n}(x): return x + {n}\n" for n in range(5)
)
ADD = """
from gdl.trial import adders
kernels = [getattr(adders, f"add{n}") for n in range(5)]
assert [kernel(10) for kernel in kernels] == [10, 11, 12, 13, 14]
print(sum(len(kernel.stats.cache_misses) for kernel in kernels), flush=True)
"""
"""Prints how many kernels it had to compile."""


@pytest.fixture
def copy(tmp_path):
    for package in ("gdl", "ggp_player"):
        shutil.copytree(ROOT / package, tmp_path / package)
    (tmp_path / "gdl/trial/deep").mkdir(parents=True)
    return tmp_path


def printed(folder, code, **env):
    env |= {"GGP_CACHE_DIR": str(folder / "cache"), "PYTHONDONTWRITEBYTECODE": "1"}
    return subprocess.check_output([sys.executable, "-c", code], cwd=folder, env=env, text=True)


def test_a_kernel_follows_a_constant_that_reaches_it_through_other_folders(copy):
    (copy / "gdl/trial/kernels.py").write_text(KERNEL)
    (copy / "gdl/trial/deep/helper.py").write_text(HELPER)
    for half in (3, 4):
        (copy / "ggp_player/trial_constant.py").write_text(f"HALF = {half}\n")
        code = "from gdl.trial.kernels import answer; print(answer())"
        assert int(printed(copy, code)) == 2 * half
    assert len(list(copy.glob("cache/kernels/*"))) == 2


def test_a_circuit_is_built_again_after_a_change_in_a_subfolder(copy):
    before = printed(copy, CIRCUIT_KEY)
    (copy / "gdl/trial/deep/new_pass.py").write_text("ROUNDS = 2\n")
    assert printed(copy, CIRCUIT_KEY) != before


@pytest.fixture
def adders(copy):
    (copy / "gdl/trial/adders.py").write_text(ADDERS)
    return copy


@pytest.mark.slow
def test_damaged_kernels_are_compiled_again_and_mended(adders):
    assert int(printed(adders, ADD)) == 5
    paths = list(adders.glob("cache/kernels/*"))
    old = [path.read_bytes() for path in paths]
    still_unpickles = old[2].replace(b"\x7fELF", b"\x7fELG").replace(b"BC\xc0\xde", b"BC\0\0")
    for path, new in zip(paths, [b"", old[1][:-99], still_unpickles, old[4]], strict=False):
        path.write_bytes(new)
    assert [int(printed(adders, ADD)) for _ in range(2)] == [4, 0]


def test_kernels_run_though_the_disk_is_full(adders):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (99, 99))"
    assert int(printed(adders, limit + ADD)) == 5
    assert not list(adders.glob("cache/kernels/*"))


@pytest.mark.slow
def test_children_share_their_kernels_though_the_cache_cannot_be_written(adders):
    (adders / "cache").write_text("a file is in the way")
    (adders / "temporary").mkdir()
    child = "from gdl.process import connect_to_parent; print = connect_to_parent().send"
    (adders / "child.py").write_text(child + ADD.replace(", flush=True", ""))
    parent = "from gdl.process import Child; print([Child('child').receive() for _ in range(2)])"
    assert printed(adders, parent, TMPDIR=str(adders / "temporary")) == "[5, 0]\n"
    assert not list((adders / "temporary").iterdir())


@pytest.mark.slow
def test_processors_with_other_features_keep_their_own_kernels(adders):
    other = {"NUMBA_CPU_FEATURES": ""}
    assert [int(printed(adders, ADD, **env)) for env in ({}, other, {})] == [5, 5, 0]


@pytest.mark.slow
def test_a_receipt_is_good_only_while_the_cache_has_its_kernels(copy):
    (copy / "gdl/trial/adders.py").write_text(ADDERS)
    receipt = "from gdl.jit import Receipt; receipt = Receipt('adders', 'gdl.trial.adders')\n"
    ask = receipt + "print(receipt.is_good())"
    assert printed(copy, ask) == "False\n"
    printed(copy, ADD + receipt + "receipt.write()")
    assert printed(copy, ask) == "True\n"
    assert printed(copy, ask, NUMBA_CPU_FEATURES="") == "False\n"
    max((copy / "cache/kernels").iterdir(), key=lambda path: path.stat().st_size).unlink()
    assert printed(copy, ask) == "False\n"
