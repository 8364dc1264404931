"""The bundled models at play, and what becomes of a model that does not suit."""

import dataclasses
import json
import subprocess
import sys

import pytest
import safetensors.numpy
from support import ENGINES, bundled, ggp, ggp_json, serving

import gdl
from ggp_player.analysis.analysing import analyse
from ggp_player.boards.notations.lines import state_after
from ggp_player.catalogue import bundled_names, games_folder, read_game
from ggp_player.errors import OtherGameError, UsageError
from ggp_player.experiments import Experiment, run_experiment
from ggp_player.match.master import MatchSettings, play_match
from ggp_player.networks.model import load_model
from ggp_player.networks.tensor_files import metadata_in
from ggp_player.players import Clock, Seat, parse_spec

OTHELLO = games_folder() / "othello.safetensors"


@pytest.mark.parametrize("name", ["othello", "abalone", "yahtzee"])
def test_a_bundled_model_is_a_small_safetensors_file_for_the_present_rules(name):
    path = games_folder() / f"{name}.safetensors"
    assert path.stat().st_size < 5_000_000
    assert safetensors.numpy.load_file(path)
    assert load_model(path).vocabulary.suits(read_game(name))


@pytest.mark.slow
def test_the_othello_model_predicts_half_the_moves_of_a_year_it_never_saw(shared):
    found = ggp_json("evaluate", "othello", "--records", shared / "othello" / "WTH_2023.pgn.gz")
    assert found["top1_interval"][0] > 0.5
    assert found["illegal_top1"] < 0.007


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "games"), [("othello", 200), pytest.param("abalone", 60, marks=pytest.mark.slow)]
)
def test_net_beats_random(name, games):
    found = ggp_json("evaluate", name, "--games", games)
    assert found["wins"] + found["draws"] + found["losses"] == games
    assert found["win_rate"] > 0.9


@pytest.mark.slow
def test_illegal_top_moves_are_counted_against_any_opponent(kernels):
    # This model is not shown which moves are legal, and often prefers one that is not.
    found = ggp_json("evaluate", "abalone", "--games", 2, "--opponent", "uct:iterations=2")
    assert 0.1 < found["illegal_top1"] < 0.9


@pytest.mark.slow
def test_the_yahtzee_model_passes_the_best_published_network():
    assert ggp_json("evaluate", "yahtzee", "--games", 1000)["mean_score_interval"][0] > 241.8


@pytest.mark.slow
def test_one_model_suits_every_opening():
    openings = [name for name in bundled_names() if name.startswith("abalone")]
    assert len(openings) == 8
    for name in openings:
        parse_spec("uct:model=abalone").check_game(read_game(name))
    record = play_match(
        "abalone_german_daisy", ["random", "uct:model=abalone,iterations=20"], MatchSettings(seed=1)
    )
    assert (record.goals, record.warnings) == ([0, 100], [])


def test_both_engines_give_the_same_decisions():
    decisions = []
    for engine in ENGINES:
        game = bundled("othello", engine)
        state = state_after(game, "(place d 3) (place c 5) (place f 6)")
        decisions.append(parse_spec("net").create(Seat(game, game.roles[1])).choose(state, Clock()))
    assert [each.engine for each in decisions] == ENGINES
    assert decisions[0].best_moves == decisions[1].best_moves
    assert decisions[0].confidence == pytest.approx(decisions[1].confidence)


def test_a_guided_search_counts_its_simulations_and_repeats_itself(kernels):
    spec = "uct:model=othello,iterations=150,playout_depth=3,root_mass=0.95"
    first, second = (analyse(bundled("othello"), player=spec, seed=1).moves for _ in range(2))
    assert (first, sum(each.visits for each in first)) == (second, 150)


@pytest.mark.slow
def test_playing_needs_no_jax(kernels):
    program = (
        "import sys; sys.modules['jax'] = sys.modules['optax'] = None\n"
        "from ggp_player.cli.main import main; main()"
    )

    def run(*arguments):
        return subprocess.run(
            [sys.executable, "-c", program, *arguments], capture_output=True, text=True
        )

    players = "--player", "net", "--player", "uct:model=othello,iterations=10"
    record = json.loads(run("match", "othello", *players, "--json").stdout)
    assert (record["isCompleted"], any(map(any, record["errors"]))) == (True, False)
    assert run("evaluate", "othello", "--games", "2").returncode == 0
    assert "pip install '.[train]'" in run("train", "othello", "--self-play").stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (
            ["match", "tictactoe", "--player", "uct:model=othello", "--player", "random"],
            "another game, othello",
        ),
        (["analyse", "tictactoe", "--player", "uct:model=othello"], "another game, othello"),
        (["evaluate", "tictactoe", "--games", 2], "no bundled model"),
        (["evaluate", "othello"], "give either"),
    ],
)
def test_commands_refuse_clearly(arguments, message):
    result = ggp(*arguments)
    assert (result.returncode, message in result.stderr, "Traceback" in result.stderr) == (
        1,
        True,
        False,
    )


def test_changed_rules_are_another_game():
    rules = gdl.parse(read_game("othello").kif + " (<= terminal (true (cell a 1 black)))")
    with pytest.raises(OtherGameError):
        parse_spec("net:model=othello").check_game(rules)


@pytest.mark.slow
@pytest.mark.parametrize("spec", ["net", "uct:model=othello,iterations=50"])
def test_a_server_warns_and_plays_on_without_its_model(spec, kernels, caplog):
    with serving(spec) as server:
        settings = MatchSettings(start_clock=3, play_clock=1, seed=1)
        record = play_match("tictactoe", [server.url, "random"], settings)
    assert "with no model" in caplog.text
    assert (record.is_completed, any(map(any, record.errors))) == (True, False)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda content: content[:-100], "is damaged"),
        (lambda content: content[:-9000] + bytes(9000), "checksum"),
        (
            lambda content: content.replace(b'"format_version":"1"', b'"format_version":"9"'),
            "upgrade",
        ),
        (lambda content: b"", "is not a model"),
        (lambda content: safetensors.numpy.save({}), "is not a model"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(damage, message, tmp_path):
    assert metadata_in(OTHELLO.read_bytes())["format_version"] == "1"
    (tmp_path / "bad").write_bytes(damage(OTHELLO.read_bytes()))
    with pytest.raises(UsageError, match=message):
        parse_spec(f"net:model={tmp_path / 'bad'}")


@pytest.mark.parametrize(
    "spec",
    ["uct:root_mass=0.9", "uct:model=othello,leaf_playouts=4", "uct:model=othello,root_mass=0"],
)
def test_settings_that_would_do_nothing_are_refused(spec):
    with pytest.raises(UsageError):
        parse_spec(spec)


def test_an_experiment_does_not_go_on_with_a_changed_model(tmp_path, kernels):
    model, path = load_model(OTHELLO), tmp_path / "model"
    model.save(path)
    experiment = Experiment(games=["othello"], players=[f"net:model={path}", "random"], matches=2)
    assert run_experiment(experiment, tmp_path / "out").standings()[0].wins == 2
    dataclasses.replace(model, spread=1.0).save(path)
    with pytest.raises(UsageError, match="model_hashes"):
        run_experiment(experiment, tmp_path / "out")
