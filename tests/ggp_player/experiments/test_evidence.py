"""What counts as a result, and as evidence: repeats, seats, and players that are not there."""

import csv
import dataclasses
import json
import re
import socket

import pytest
from support import FOUR_STEPS, ggp, ggp_json, scripted_player

from ggp_player.errors import UsageError
from ggp_player.experiments import Experiment, load_results, run_experiment
from ggp_player.experiments.report import write_report
from ggp_player.experiments.report.exports import to_json
from ggp_player.experiments.report.verdict import verdict
from ggp_player.experiments.schedule import match_settings
from ggp_player.experiments.tuning import Tuning, tune

FIRST_WINS = f"""
    (role a) (role b) (<= (legal ?r go) (role ?r)) (<= (legal ?r hop) (role ?r))
    (goal a 95) (goal b 5) {FOUR_STEPS}
"""
COIN = """
    (role a) (role random) (legal a wait) (legal random heads) (legal random tails)
    (<= (next ?side) (does random ?side)) (<= terminal (true ?side)) (goal random 0)
    (<= (goal a 100) (true heads)) (<= (goal a 0) (not (true heads)))
"""
STUCK = """
import time
import ggp_player as ggp

class InMove(ggp.Player):
    def choose(self, state, clock):
        time.sleep(9999)

class InStart(InMove):
    def prepare(self, clock):
        time.sleep(9999)

class InInit(InMove):
    def __init__(self, seat):
        time.sleep(9999)

def spins(visits, goal_sums, c):
    while True:
        pass

def slow(visits, goal_sums, c):
    time.sleep(0.1)
    return int(visits.argmin())
"""


@pytest.fixture
def race(tmp_path):
    (tmp_path / "race.kif").write_text(FIRST_WINS)
    return Experiment(games=[tmp_path / "race.kif"], players=["x=random", "y=random"], matches=4)


def records(folder):
    return [json.loads(line) for line in (folder / "matches.jsonl").read_text().splitlines()]


@pytest.mark.slow
def test_two_players_that_never_vary_prove_nothing(tmp_path):
    rules = "(role a) (role b) (legal a go) (legal b go) (goal a 95) (goal b 5)"
    (tmp_path / "forced.kif").write_text(f"{rules} {FOUR_STEPS}")
    forced = Experiment(games=[tmp_path / "forced.kif"], players=["random", "random"], matches=40)
    found = to_json(run_experiment(forced, tmp_path / "out"))
    assert (found["matches"], found["distinct_matches"]) == (40, 1)
    assert "--opening" in found["verdict"]
    assert (found["players"][0]["mean_goal_low"], found["players"][0]["mean_goal_high"]) == (0, 100)
    found = ggp_json("evaluate", tmp_path / "forced.kif", "--player=random", "--games=40")
    assert (found["distinct_matches"], found["mean_goal_interval"]) == (1, [0, 100])
    assert found["roles"] == {"a": 95, "b": 5}


def test_repeats_by_the_fall_of_a_coin_are_evidence(tmp_path):
    (tmp_path / "coin.kif").write_text(COIN)
    tosses = Experiment(games=[tmp_path / "coin.kif"], players=["random"], matches=100)
    results = run_experiment(tosses, tmp_path / "out")
    goal = results.standings()[0].goal
    assert (results.distinct_matches(), results.repeats) == (2, 0)
    assert goal.high - goal.low == pytest.approx(20, abs=1)  # 2 * 1.96 * 50 / sqrt(100)


@pytest.mark.parametrize("spec", ["random", "plain:iterations=9"])
def test_two_names_for_one_spec_share_an_opening_and_play_different_games(spec, tmp_path, kernels):
    twins = Experiment(games=["connect_four"], players=[spec, spec], matches=6, opening=2)
    assert run_experiment(twins, tmp_path).distinct_matches() == 6
    first, second = (record["moves"] for record in records(tmp_path)[:2])
    assert first[:2] == second[:2]
    assert first != second


@pytest.mark.slow
@pytest.mark.parametrize("matches", [1, 5])
def test_an_unpaired_match_makes_no_leader(matches, race, tmp_path):
    results = run_experiment(dataclasses.replace(race, matches=matches), tmp_path / "out")
    assert verdict(results).startswith("No player")
    assert "1 match is unpaired" in verdict(results)
    assert results.standings()[0].goal == results.standings()[1].goal
    assert write_report(results, tmp_path / "out").is_file()


@pytest.mark.slow
def test_a_player_against_itself_has_results_by_role(race, tmp_path):
    out = tmp_path / "out"
    shown = ggp("experiment", *race.games, "--player=random", "--matches=4", "--out", out).stdout
    assert re.search(r"race +a +4 +95.0 .*\nrace +b +4 +5.0 ", shown)
    assert ggp_json("report", out)["roles"] == {"race": {"a": 95, "b": 5}}
    assert "in race, a 95.0" in (out / "report.html").read_text()
    with (out / "roles.csv").open() as file:
        goals = {row["role"]: row["mean_goal"] for row in csv.DictReader(file)}
    assert goals == {"a": "95.0", "b": "5.0"}


def test_a_player_has_one_figure_in_elo(tmp_path):
    three = Experiment(games=["tictactoe"], players=["random"] * 3, matches=6)
    found = to_json(run_experiment(three, tmp_path))
    ratings = [row["rating"] for row in found["ratings"]]
    assert [row["elo"] for row in found["players"]] == ratings
    assert found["comparisons"][0]["elo"] == pytest.approx(ratings[0] - ratings[1], abs=1e-5)


def test_remote_players_are_checked_before_the_first_match(race, tmp_path):
    with socket.socket() as never_listens:
        never_listens.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{never_listens.getsockname()[1]}"
        with pytest.raises(UsageError, match="cannot reach"):
            run_experiment(dataclasses.replace(race, players=["random", url]), tmp_path / "out")
        with pytest.raises(UsageError, match="cannot reach"):
            tune(Tuning(games=race.games, player="plain:c=1..9", opponent=url), tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_remote_player_that_leaves_plays_its_matches_when_it_is_back(race, tmp_path):
    match = ["ready", "go", "go", "go", "go", "done"]
    replies = [*match, "ready", "go"]
    with scripted_player(replies) as url:
        three = dataclasses.replace(race, players=[f"Guest={url}", *race.players], matches=2)
        results = run_experiment(three, tmp_path / "out")
        assert [each.matches for each in results.standings()] == [1, 3, 2]
        with pytest.raises(UsageError, match=r"went away \(Guest: .* 3 matches"):
            results.check_nobody_left()
        replies += match * 3
        results = run_experiment(three, tmp_path / "out")
    assert [(each.matches, each.crashes) for each in results.standings()] == [(4, 0)] * 3

    stored = records(tmp_path / "out")
    stored[0]["errors"] = [["CE", ""]] * 5
    (tmp_path / "out" / "matches.jsonl").write_text("\n".join(map(json.dumps, stored)))
    assert load_results(tmp_path / "out").standings()[0].matches == 3


@pytest.fixture
def impatient(tmp_path, monkeypatch, kernels):
    (tmp_path / "my.py").write_text(STUCK)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(
        "ggp_player.experiments.schedule.match_settings",
        lambda *given: dataclasses.replace(match_settings(*given), patience=2),
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("spec", "place"),
    [
        ("my.py:InMove", "a move"),
        ("my.py:InStart", "prepare"),
        ("my.py:InInit", "__init__"),
        ("plain:iterations=5,select=my.py:spins", "my.py:"),
    ],
)
def test_a_player_that_never_returns_is_named_and_the_rest_play(spec, place, race, impatient):
    three = dataclasses.replace(race, players=[f"Stuck={spec}", *race.players], matches=1)
    results = run_experiment(three, "out")
    stuck, other, _ = results.standings()
    assert (stuck.unfinished, stuck.wins + stuck.losses, other.wins) == (2, 0, 1)
    assert all(f"Stuck: it never returned from {place}" in cause for cause in results.causes)
    assert results.causes.total() == 2


@pytest.mark.slow
def test_a_tuning_names_the_player_that_never_returns(race, impatient):
    stuck = Tuning(
        games=race.games, player="my.py:InMove:engine=auto,circuit", opponent="random", matches=2
    )
    with pytest.raises(UsageError, match=r"my.py:InMove\S* failed.*never returned"):
        tune(stuck, "out")


@pytest.mark.slow
def test_a_long_search_whose_calls_return_is_not_taken_for_hung(tmp_path, impatient):
    rules = "(role a) (legal a go) (legal a hop) (goal a 9) (<= (next ?m) (does a ?m))"
    (tmp_path / "one.kif").write_text(f"{rules} (<= terminal (true ?m))")
    slow = Experiment(
        games=["one.kif"], players=["plain:iterations=50,select=my.py:slow"], matches=1
    )
    assert run_experiment(slow, "out").standings()[0].goal.mean == 9
    assert records(tmp_path / "out")[0]["searches"][0][0]["seconds"] > 3
