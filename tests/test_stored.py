"""Files as users have stored them, named by format version. Never regenerate or edit these."""

import json
import shutil

import pytest
from support import ROOT, ggp_json

import gdl
from ggp_player.boards.notations.lines import state_after
from ggp_player.errors import UsageError
from ggp_player.experiments import Experiment, load_results, run_experiment
from ggp_player.experiments.rerun import rerun_match
from ggp_player.experiments.tuning import Tuning, tune
from ggp_player.players import Clock, Seat, parse_spec
from ggp_player.records.match_record import MatchRecord
from ggp_player.view.export import to_networkx
from ggp_player.view.replay import picture_at

STORED = ROOT / "tests" / "stored"


def test_match_record_1():
    record = MatchRecord.load(STORED / "record-1.json")
    assert (record.goals, record.players) == ([0, 100], ["random", "random"])
    assert record.rulesheet().digest == record.rules_hash


def test_search_log_1():
    graph = to_networkx(picture_at(STORED / "log-1.log", 1, print))
    assert list(graph.edges(data="move")) == [("1", "2", "(mark 2 2) noop")]
    assert (graph.nodes["2"]["confidence"], graph.nodes["2"]["visits"]) == (75, 12)


def test_experiment_folder_1_opens_and_extends(tmp_path):
    folder = shutil.copytree(STORED / "experiment-1", tmp_path / "experiment")
    assert [(each.wins, each.losses) for each in load_results(folder).standings()] == [(1, 1)] * 2
    rules = tmp_path / "tictactoe.kif"
    rules.write_text(MatchRecord.load(STORED / "record-1.json").rules)
    more = Experiment(games=[rules], players=["random", "random"], matches=4)
    assert len(run_experiment(more, folder).outcomes) == 4


def test_experiment_folder_2_keeps_its_names_and_its_swiss_round():
    results = load_results(STORED / "experiment-2")
    assert [(each.label, each.matches) for each in results.standings()] == [(n, 2) for n in "abcd"]
    assert [len(pairs) for pairs in results.design.pairings] == [2]


def test_experiment_folder_3_replays_the_second_match_of_two_names_for_one_spec():
    original, again = rerun_match(STORED / "experiment-3", 2)
    assert again.moves == original.moves != rerun_match(STORED / "experiment-3", 1)[0].moves


def test_tuning_1_goes_on_without_playing_its_trials_again(tmp_path):
    folder = shutil.copytree(STORED / "tuning-1", tmp_path / "tuning")
    stored = json.loads((folder / "tuning.json").read_text())["trials"]
    settings = {"player": "minimax:depth=1..2", "opponent": "random", "matches": 2, "confirm": 2}
    tuned = tune(Tuning(games=["tictactoe"], trials=2, **settings), folder)
    assert [list(each.goal) for each in tuned.trials] == [each["goal"] for each in stored]
    assert not (folder / "trials").exists()


def more_of(folder, player):
    rules = folder.parent / "tictactoe.kif"
    rules.write_text(json.loads((folder / "matches.jsonl").read_text().splitlines()[0])["rules"])
    return Experiment(games=[rules], players=[player, "random"], matches=4)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "player", "kept"),
    [
        ("experiment-1-uct", "uct:iterations=50", ",threads=1,"),
        ("experiment-2-uct", "uct:iterations=20", ",threads=auto,"),
    ],
)
def test_an_experiment_goes_on_with_the_uct_that_it_began_with(
    tmp_path, kernels, name, player, kept
):
    folder = shutil.copytree(STORED / name, tmp_path / "experiment")
    before = (folder / "matches.jsonl").read_text()
    with pytest.raises(UsageError, match="a different experiment"):
        run_experiment(more_of(folder, f"{player},c=30"), folder)
    assert len(run_experiment(more_of(folder, player), folder).outcomes) == 4
    added = (folder / "matches.jsonl").read_text().removeprefix(before)
    assert added.count(kept) == 2
    assert rerun_match(folder, 1)[1].goals


@pytest.mark.parametrize(("off", "on"), [("cutoff=0", "cutoff=4"), ("mixed=auto", "mixed=true")])
def test_a_player_that_is_gone_is_reported_but_never_plays_again(tmp_path, off, on):
    folder = shutil.copytree(STORED / "experiment-2-uct", tmp_path / "experiment")
    for path in folder.iterdir():
        path.write_text(path.read_text().replace(off, on))
    assert [each.matches for each in load_results(folder).standings()] == [2, 2]
    gone = f"uct:iterations=20,{on}: .* has been removed"
    with pytest.raises(UsageError, match=gone):
        rerun_match(folder, 1)
    for player in ("uct:iterations=20", f"uct:iterations=20,{on}"):
        with pytest.raises(UsageError, match=gone):
            run_experiment(more_of(folder, player), folder)


@pytest.mark.parametrize(
    ("name", "moves", "confidence"),
    [
        ("model-1", ["(mark 1 3)", "(mark 2 3)", "(mark 3 1)"], 50.574),
        ("model-1-moves", ["(mark 3 2)", "(mark 1 3)", "(mark 2 3)"], 59.350),
    ],
)
def test_model_1_decides_as_it_did_when_it_was_stored(name, moves, confidence):
    game = gdl.load(MatchRecord.load(STORED / "record-1.json").rulesheet())
    state = state_after(game, "(mark 1 1) (mark 2 1) (mark 1 2) (mark 2 2)")
    player = parse_spec(f"net:model={STORED / name}.safetensors").create(Seat(game, game.roles[0]))
    decision = player.choose(state, Clock())
    assert [str(each.move) for each in decision.best_moves] == moves
    assert decision.confidence == pytest.approx(confidence, abs=0.01)


def test_positions_1():
    found = ggp_json("inspect", STORED / "positions-1.safetensors")
    assert (found["games"], found["by_role"]) == (58, {"xplayer": 214, "oplayer": 186})
    assert found["shown"][1]["state"] == ["(cell 1 3 x)", "(control oplayer)"]
    assert found["shown"][1]["label"]["(mark 2 2)"] == pytest.approx(0.72, abs=0.01)
