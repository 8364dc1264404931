"""`ggp tune`"""

import dataclasses
import json
import subprocess
import sys
import time

import psutil
import pytest
from support import ggp_json

import ggp_player as ggp

# It opens the right door the more often, the nearer its skill is to 70.
SKILLED = """
import random
import ggp_player as ggp

class Skilled(ggp.Player):
    def __init__(self, seat, skill=0.0):
        super().__init__(seat)
        self.care = 1 - abs(skill - 70) / 70

    def choose(self, state, clock):
        moves = self.game.legal_moves(state, self.role)
        return moves[-1] if random.random() < self.care else moves[0]

class Crashes(ggp.Player):
    def choose(self, state, clock):
        return 1 / 0
"""
TWO_DOORS = """
    (role a) (legal a left) (legal a right) (<= (next ?door) (does a ?door))
    (<= terminal (true ?door)) (<= (goal a 100) (true right)) (<= (goal a 0) (not (true right)))
"""


@pytest.fixture
def tuning(tmp_path):
    (tmp_path / "my.py").write_text(SKILLED)
    (tmp_path / "doors.kif").write_text(TWO_DOORS)
    player = f"{tmp_path}/my.py:Skilled:skill=0.0..100.0"
    return ggp.Tuning(games=[tmp_path / "doors.kif"], player=player, trials=12, matches=8)


@pytest.mark.slow
def test_the_winner_is_near_the_peak_and_confirmed_on_fresh_seeds(tuning, tmp_path):
    tuned = ggp.tune(tuning, tmp_path / "out")
    assert abs(float(tuned.best.rpartition("=")[2]) - 70) < 15
    assert tuned.goal == tuned.confirmation.standings()[1].goal

    def seeds(stages):
        files = (tmp_path / "out").glob(f"{stages}/matches.jsonl")
        return {
            json.loads(line)["seed"] for file in files for line in file.read_text().splitlines()
        }

    assert len(seeds("confirmation*")) == 64
    assert not seeds("confirmation*") & (seeds("trials/*") | seeds("final*"))
    with pytest.raises(ggp.UsageError, match="other seed"):
        ggp.tune(dataclasses.replace(tuning, seed=1), tmp_path / "out")


@pytest.mark.slow
def test_a_killed_run_loses_and_repeats_no_trial(tuning, tmp_path):
    flags = ["tune", *tuning.games, "--player", tuning.player, "--trials", "12", "--matches", "8"]
    out = tmp_path / "killed"
    with subprocess.Popen([sys.executable, "-m", "ggp_player", *flags, "--out", out]) as run:
        while not (out / "trials" / "0005").exists():
            assert run.poll() is None
            time.sleep(0.002)
        for process in [psutil.Process(run.pid), *psutil.Process(run.pid).children()]:
            process.kill()
    early = (out / "trials" / "0004" / "matches.jsonl").read_text()
    resumed, whole = ggp_json(*flags, "--out", out), ggp.tune(tuning, tmp_path / "whole")
    assert [(each["spec"], each["mean_goal"]) for each in resumed["trials"]] == [
        (each.spec, each.goal.mean) for each in whole.trials
    ]
    assert resumed["best"] == whole.best
    assert (out / "trials" / "0004" / "matches.jsonl").read_text() == early
    assert {len(path.read_text().splitlines()) for path in out.glob("trials/*/*.jsonl")} == {16}
    assert (out / "goal-by-skill.pdf").is_file()


def test_an_opponent_that_crashes_is_not_counted_as_beaten(tuning, tmp_path):
    with pytest.raises(ggp.UsageError, match=r"Crashes failed.*delete"):
        ggp.tune(dataclasses.replace(tuning, opponent=f"{tmp_path}/my.py:Crashes"), tmp_path)


def test_a_spec_without_a_range_is_refused(tuning, tmp_path):
    with pytest.raises(ggp.UsageError, match="nothing to tune"):
        ggp.tune(dataclasses.replace(tuning, player="uct:c=3"), tmp_path / "out")
