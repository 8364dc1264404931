"""What a paper needs of an experiment: names, growth, Swiss rounds, tables and a verdict."""

import dataclasses
import itertools
import json

import pytest
from support import ggp, serving

from ggp_player.errors import UsageError
from ggp_player.experiments import Experiment, load_results, run_experiment
from ggp_player.experiments.report import write_report
from ggp_player.experiments.report.verdict import verdict

NAMED = Experiment(
    games=["tictactoe"],
    players={"Deep & wide": "plain:iterations=200", "Dice_1": "random"},
    matches=30,
)


def labels(results):
    return [each.label for each in results.standings()]


@pytest.mark.slow
def test_names_are_used_everywhere_and_the_report_opens_with_the_best(tmp_path, kernels):
    results = run_experiment(NAMED, tmp_path)
    assert labels(results) == ["Deep & wide", "Dice_1"]
    assert verdict(results).startswith("Deep & wide is best, at the 95% level.")
    write_report(results, tmp_path)
    assert "Deep &amp; wide is best" in (tmp_path / "report.html").read_text()
    assert r"Deep \& wide & " in (tmp_path / "tables.tex").read_text()
    assert r"| Dice\_1 |" in (tmp_path / "tables.md").read_text()
    assert (tmp_path / "scores.pdf").read_bytes().startswith(b"%PDF")
    assert "plain:" not in (tmp_path / "scores.svg").read_text()
    assert r"\toprule" in ggp("report", tmp_path, "--tables", "latex").stdout


def test_a_swept_value_stays_in_its_label_when_it_is_the_default(tmp_path, kernels):
    sweep = Experiment(games=["tictactoe"], players=["plain:c=20,40"], iterations=5, matches=2)
    results = run_experiment(sweep, tmp_path)
    assert labels(results) == ["plain:c=20,iterations=5", "plain:c=40,iterations=5"]
    assert "is best" not in verdict(results)


@pytest.mark.slow
@pytest.mark.parametrize("first_game", ["tictactoe", "eight_puzzle"])
def test_players_and_games_join_with_nothing_replayed(tmp_path, kernels, first_game):
    small = Experiment(games=[first_game], players=["a=random", "b=random"], matches=4)
    run_experiment(small, tmp_path)
    before = (tmp_path / "matches.jsonl").read_text()
    grown = dataclasses.replace(
        small, games=[first_game, "goofspiel"], players=["a=random", "b=random", "c=greedy"]
    )
    results = run_experiment(grown, tmp_path)
    after = (tmp_path / "matches.jsonl").read_text()
    assert after.startswith(before)
    assert len(after.splitlines()) == len(results.outcomes) == 24
    assert len({each.matches for each in results.standings()}) == 1
    assert load_results(tmp_path).standings() == results.standings()
    with pytest.raises(UsageError, match="players"):
        run_experiment(dataclasses.replace(grown, players=["a=greedy", "b=random"]), tmp_path)


def test_swiss_rounds_pair_nobody_twice_and_resume(tmp_path, kernels):
    players = [f"p{number}=random" for number in range(5)]
    swiss = Experiment(games=["tictactoe"], players=players, matches=2, swiss=2)
    first = run_experiment(swiss, tmp_path).design.pairings
    results = run_experiment(dataclasses.replace(swiss, swiss=3), tmp_path)
    pairs = list(map(tuple, itertools.chain(*results.design.pairings)))
    assert pairs[:4] == list(map(tuple, itertools.chain(*first)))
    assert len(pairs) == len(set(pairs)) == 6
    assert sorted(each.matches for each in results.standings()) == [4, 4, 4, 6, 6]


@pytest.mark.slow
def test_a_remote_player_gets_scrambled_rules_and_the_record_the_real_ones(tmp_path, kernels):
    with serving("random", record_folder=tmp_path / "served") as server:
        players = [f"Guest={server.url}", "random"]
        scrambled = Experiment(games=["tictactoe"], players=players, matches=2, scramble=True)
        results = run_experiment(scrambled, tmp_path / "out")
    assert labels(results)[0] == "Guest"
    for record in map(json.loads, (tmp_path / "out" / "matches.jsonl").read_text().splitlines()):
        assert not any(map(any, record["errors"]))
        assert record["moves"][0][0].startswith("(mark ")
    heard = "".join(path.read_text() for path in (tmp_path / "served").glob("*.txt")).lower()
    assert "start" in heard
    assert not any(word in heard for word in ("mark", "xplayer", "tictactoe"))
