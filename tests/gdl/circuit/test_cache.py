import math
import os
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from unittest import mock

import pytest
from support import FOUR_STEPS

import gdl
from gdl.checks.comparison import Comparison
from gdl.circuit import build, cache
from gdl.circuit.compiler import compile_rules
from gdl.circuit.limits import DEFAULT_LIMITS


def rules(goal=70, move="go"):
    return gdl.parse(f"(role a) (legal a {move}) (goal a {goal}) {FOUR_STEPS}")


def built(rulesheet, agrees=True):
    comparison = Comparison(is_complete=agrees)
    return cache.Built(compile_rules(rulesheet), gdl.BuildLimits(1.0, 100), comparison)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("GGP_CACHE_DIR", str(tmp_path))
    return tmp_path / "circuits"


def no_builder():
    return mock.patch.object(build, "Child", side_effect=AssertionError("it was built again"))


def test_a_game_seen_before_is_not_built_again(folder):
    gdl.load(rules(), "circuit")
    with no_builder():
        game = gdl.load(rules(), "circuit")
    assert game.goals(game.initial_state) == (70,)
    for other in (rules(goal=71), rules(move="GO")):
        assert cache.find(other, DEFAULT_LIMITS) is None


def test_auto_begins_on_a_circuit_that_has_agreed_with_prolog(folder):
    cache.keep(rules(), built(rules(), agrees=False))
    assert build.built_before(build.BuildRequest(rules(), DEFAULT_LIMITS, True)) is None
    cache.keep(rules(), built(rules()))
    with no_builder(), gdl.load(rules()) as game:
        assert game.engine == game.best_engine(math.inf).engine == "circuit"
        assert game.is_terminal(game.state(["(step 4)", "(never reached)"]))


def test_a_cap_below_what_the_build_took_is_not_met_from_the_cache(folder):
    cache.keep(rules(), built(rules()))
    assert cache.find(rules(), gdl.BuildLimits(seconds=0.5)) is None
    assert cache.find(rules(), gdl.BuildLimits(megabytes=50)) is None


@pytest.mark.parametrize(
    "damage", [lambda old: b"", lambda old: old[:-9], lambda old: old[:-9] + b"x" + old[-8:]]
)
def test_a_damaged_file_is_a_miss_and_is_mended(folder, damage):
    cache.keep(rules(), built(rules()))
    (path,) = folder.iterdir()
    path.write_bytes(damage(path.read_bytes()))
    assert cache.find(rules(), DEFAULT_LIMITS) is None
    gdl.load(rules(), "circuit")
    assert cache.find(rules(), DEFAULT_LIMITS)


def test_the_circuits_unused_for_longest_are_dropped(folder, monkeypatch):
    for goal in (1, 2):
        cache.keep(rules(goal), built(rules(goal)))
    for path in folder.iterdir():
        os.utime(path, (0, 0))
    cache.find(rules(1), DEFAULT_LIMITS)
    room_for_two = cache._CIRCUITS._replace(most_bytes=int(2.5 * path.stat().st_size))
    monkeypatch.setattr(cache, "_CIRCUITS", room_for_two)
    cache.keep(rules(3), built(rules(3)))
    assert [goal for goal in (1, 2, 3) if cache.find(rules(goal), DEFAULT_LIMITS)] == [1, 3]


def test_a_cache_that_cannot_be_written_costs_one_build_in_a_run(folder):
    folder.write_text("a file is in the way")
    assert gdl.load(rules(goal=72), "circuit").engine == "circuit"
    with no_builder():
        assert gdl.load(rules(goal=72), "circuit").engine == "circuit"


def test_another_system_does_not_take_our_machine_code(folder):
    cache.keep(rules(), built(rules()))
    with mock.patch("sys.platform", "another"):
        assert cache.find(rules(), DEFAULT_LIMITS) is None


def write_and_read(entry):
    found = 0
    for _ in range(100):
        cache.keep(rules(), entry)
        found += cache.find(rules(), DEFAULT_LIMITS) is not None
    return found


@pytest.mark.slow
def test_processes_that_write_one_circuit_never_read_half_of_it(folder):
    with ProcessPoolExecutor(2, get_context("fork")) as pool:
        assert list(pool.map(write_and_read, [built(rules())] * 2)) == [100, 100]
    assert len(list(folder.iterdir())) == 1
