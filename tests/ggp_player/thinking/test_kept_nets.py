"""A value net serves the next match, unless matches must be independent."""

import hashlib
import math
import shutil
import time
from pathlib import Path

import numpy as np
import pytest
from support import bundled, ggp_json

import gdl
from ggp_player import evaluate, play_match
from ggp_player.errors import OtherGameError, UsageError
from ggp_player.players import Clock, Seat, parse_spec
from ggp_player.players.stored import stored_label, upgraded
from ggp_player.thinking import kept_nets
from ggp_player.web.seats import AllowedPlayers

STORED = Path(__file__).parents[2] / "stored" / "value-net-1.safetensors"
"""For tictactoe, after a second of training."""
STORED_2 = STORED.with_name("value-net-2.safetensors")
"""For connect_four."""


@pytest.fixture
def game(kernels, tmp_path):
    """Rules that no other test has kept a net for."""
    rules = f"{bundled('tictactoe').rulesheet.kif} (unused r{time.time_ns()})"
    (tmp_path / "new.kif").write_text(rules)
    return gdl.load(tmp_path / "new.kif", "circuit")


def trainer_of(player):
    player.thinker.search.get_ready(math.inf)
    return player.thinker.learner.trainer_at(player.thinker.search)


def prepared(game, spec, *, keeps, seconds=1.4):
    seat = Seat(game, game.roles[0], seed=1, keeps=keeps)
    player = parse_spec(f"uct:value_net=true,solver=false,{spec}").create(seat)
    player.prepare(Clock(time.monotonic() + seconds))
    return trainer_of(player)


@pytest.mark.slow
def test_a_net_is_kept_and_taken_up_only_where_that_is_allowed(game):
    prepared(game, "keep=false", keeps=True)
    settings = {"start_clock": 1.5, "play_clock": 0.05, "equal_terms": True}
    play_match(game, ["uct:value_net=true,solver=false", "random"], **settings)
    assert kept_nets.kept_net(game.rulesheet) is None
    first = prepared(game, "", keeps=True)
    assert kept_nets.kept_net(game.rulesheet).evaluations == first.evaluations > 0
    assert prepared(game, "keep=true", keeps=False, seconds=0.1).evaluations > first.evaluations
    assert prepared(game, "", keeps=False, seconds=0.1).seconds < 1
    assert prepared(game, "iterations=10", keeps=True).evaluations == 0


@pytest.mark.slow
def test_train_goes_on_from_what_is_kept_and_writes_a_file(game, tmp_path):
    out, arguments = tmp_path / "net.safetensors", ["--value-net", "--minutes", "0.002"]
    first = ggp_json("train", game.rulesheet.source, *arguments)
    second = ggp_json("train", game.rulesheet.source, *arguments, "--out", out)
    assert second["seconds"] >= first["seconds"] + 0.12
    assert ggp_json("inspect", out)["evaluations"] == second["evaluations"]
    spec = parse_spec(f"uct:model={out},iterations=10")
    assert trainer_of(spec.create(Seat(game, game.roles[0]))).evaluations == second["evaluations"]
    with pytest.raises(OtherGameError, match="another game"):
        spec.check_game(bundled("othello").rulesheet)
    with pytest.raises(UsageError, match="a page cannot name your own files"):
        AllowedPlayers([]).parse(f"uct:model={out}")
    *intact, last = out.read_bytes()
    out.write_bytes(bytes([*intact, last ^ 1]))
    with pytest.raises(UsageError, match="damaged"):
        parse_spec(f"uct:model={out}")


def test_weights_follow_their_names_into_another_numbering():
    game = bundled("connect_four")
    player = parse_spec("uct").create(Seat(game, game.roles[0], 1))
    trainer_of(player)
    saved, simulator = player.thinker.learner.saved, game.simulator(1)
    fluents = saved.vocabulary.fluents
    is_fluent = saved.inputs < len(fluents)
    turned = saved._replace(
        vocabulary=saved.vocabulary._replace(fluents=fluents[::-1]),
        inputs=np.where(is_fluent, len(fluents) - 1 - saved.inputs, saved.inputs),
    )
    loaded = kept_nets.parse_net(turned.to_bytes(), "").wired_to(simulator)
    np.testing.assert_equal(tuple(loaded), tuple(saved.wired_to(simulator)))


@pytest.mark.parametrize("part", ["input_squares", "neighbours", "role_heads", "move_images"])
def test_a_shape_that_points_beyond_its_arrays_is_refused(part):
    net = kept_nets.parse_net(STORED_2.read_bytes(), "")
    shape = net.shape._replace(**{part: getattr(net.shape, part) + 10_000})
    with pytest.raises(UsageError, match="mine is damaged"):
        kept_nets.parse_net(net._replace(shape=shape).to_bytes(), "mine")


def test_a_folder_serves_each_game_that_it_has_a_model_for(tmp_path):
    for path in (STORED, STORED_2):
        shutil.copy(path, tmp_path)
    spec = parse_spec(f"uct:model={tmp_path}")
    games = [bundled(name).rulesheet for name in ("tictactoe", "connect_four")]
    hashes = [hashlib.sha256(path.read_bytes()).hexdigest() for path in (STORED, STORED_2)]
    assert spec.model_hashes(games) == hashes
    with pytest.raises(OtherGameError, match="no model in the folder"):
        spec.check_game(bundled("othello").rulesheet)


def test_a_stored_spec_names_its_net_as_the_model():
    stored = str(parse_spec("uct")).replace("select=", "start_net=my.safetensors,select=")
    assert stored_label(upgraded(stored)) == "uct:model=my.safetensors"
    assert parse_spec(f"uct:start_net={STORED}") == parse_spec(f"uct:model={STORED}")


def test_a_stored_net_of_version_2_still_beats_random_moves(kernels):
    found = evaluate("connect_four", f"net:model={STORED_2}", games=200)
    assert found.win_rate.low > 0.9


def test_a_stored_net_still_knows_that_a_corner_needs_the_centre_in_reply():
    game = bundled("tictactoe")
    state = game.next_state(game.initial_state, ["(mark 1 1)", "noop"])
    spec = parse_spec(f"uct:model={STORED},iterations=1,solver=false")
    player = spec.create(Seat(game, game.roles[1], seed=1, state=state))
    assert str(player.choose(state, Clock()).move) == "(mark 2 2)"


def test_a_net_of_version_1_is_rescaled_for_the_trainer_with_no_value_changed():
    _, stored = kept_nets.FORMAT.parse(STORED.read_bytes(), "")
    weights = kept_nets.parse_net(STORED.read_bytes(), "").weights
    units, outputs = (each.reshape(-1, 64) for each in (stored["inputs"], stored["outputs"]))
    inputs = np.random.default_rng(1).integers(0, 2, (20, len(units)))
    hidden = np.maximum(inputs @ weights.units.reshape(units.shape), 0)
    expected = np.maximum(inputs @ units, 0) @ outputs.T
    np.testing.assert_allclose(hidden @ weights.unit_outputs.reshape(outputs.shape).T, expected)
    assert np.abs(weights.unit_outputs).max() < np.abs(outputs).max()
