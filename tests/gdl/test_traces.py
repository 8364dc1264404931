"""Replay reference matches, with the checker that comes with the public test data."""

import json
import runpy

import pytest
from support import CASES, ENGINES

import gdl

CORPUS_SAMPLE = [
    "3pConnectFour",
    "asteroids",
    "blocker",
    "breakthrough",
    "connectFour",
    "cubicup_3player",
    "englishDraughts",
    "majorities",
    "nineBoardTicTacToe",
    "pentago",
    "reversi",
    "ticTacToe",
]


@pytest.fixture(scope="module")
def disagreement(shared):
    checker = runpy.run_path(str(shared / "check_traces.py"))["disagreement"]

    def find(path, engine):
        with gdl.load(path, engine) as game:
            return checker(game, json.loads(path.with_suffix(".json").read_text()))

    return find


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("path", sorted(CASES.glob("*.kif")), ids=lambda path: path.stem)
def test_cases(disagreement, path, engine):
    assert disagreement(path, engine) is None


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("name", ["montyhall", "blind_breakthrough_5x5", "kriegTTT_4x4"])
def test_hidden_information(disagreement, shared, name, engine):
    assert disagreement(shared / "gdl2" / f"{name}.kif", engine) is None


@pytest.mark.slow
@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("name", CORPUS_SAMPLE)
def test_corpus_sample(disagreement, shared, name, engine):
    assert disagreement(shared / "corpus" / f"{name}.kif", engine) is None
