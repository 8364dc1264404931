"""The kernels against the same net in plain numpy, and against the slopes of its loss."""

import math

import numba
import numpy as np
import pytest
from support import bundled

from gdl.policy import NO_ROLE
from ggp_player.players import Seat, parse_spec
from ggp_player.search.value_net import forward, gradient
from ggp_player.search.value_net.lookahead import Valuer
from ggp_player.search.value_net.net import NOWHERE, WINDOW, copy_of, grown, new_weights
from ggp_player.thinking.shaping import groups_for, squares_changed

ROOT = np.zeros(1, np.int32)


def new_learner(name):
    game = bundled(name)
    thinker = parse_spec("uct").create(Seat(game, game.roles[0], seed=1)).thinker
    thinker.search.get_ready(math.inf)
    thinker.learner.trainer_at(thinker.search)
    return thinker.learner


@pytest.fixture(scope="module")
def net(kernels):
    """For Connect Four, with two groups of each kind, and no weight at zero."""
    net = new_learner("connect_four").trainer.net
    weights = new_weights(net.shape, 2, 2, seed=1)
    weights.whole[:] += np.random.default_rng(1).normal(0, 0.03, weights.whole.shape)
    return net._replace(weights=weights)


def log_odds(net, inputs, mover):
    shape, weights = net.shape, net.weights
    units = weights.units[:, inputs].sum(axis=1, dtype=float) + weights.units[:, -1]
    total = weights.head_biases[0] + (np.maximum(units, 0) * weights.unit_outputs[:, 0]).sum()
    squares = len(shape.neighbours)
    board = np.zeros((len(weights.filters), squares + 1, weights.filters.shape[2]))
    for each in inputs:
        for place in range(WINDOW if shape.input_squares[each] != NOWHERE else 0):
            near = shape.neighbours[shape.input_squares[each], place]
            board[:, near] += weights.filters[:, WINDOW * shape.input_kinds[each] + place]
    hidden = np.maximum(board[:, :-1] + weights.square_biases + weights.filters[:, -1:], 0)
    own = weights.square_outputs[:, mover * squares : (mover + 1) * squares]
    shared = forward.POOLED_SHARE * weights.channel_outputs[:, mover, None]
    return total + (hidden * (own + shared)).sum()


def position_after(moves):
    game = bundled("connect_four")
    state = game.initial_state
    for turn, column in enumerate(moves):
        state = game.next_state(state, [f"(drop {column})", "noop"][:: -1 if turn % 2 else 1])
    simulator = game.simulator(1)
    return simulator, simulator.store(0, state)


def inputs_after(net, moves):
    bits = np.unpackbits(position_after(moves)[0].positions(ROOT).view(np.uint8), bitorder="little")
    inputs = net.wiring.inputs[bits > 0]
    return inputs[inputs != NOWHERE]


def move_values(net, moves):
    simulator, found = position_after(moves)
    return Valuer(simulator, net, NO_ROLE).look_ahead(net, ROOT, found).move_values[:7, 0]


def test_values_that_are_worked_out_from_changes_are_those_of_the_whole_position(net):
    expected = [log_odds(net, inputs_after(net, f"1274{column}"), 1) for column in range(1, 8)]
    logistic = 1 / (1 + np.exp(-np.array(expected)))
    assert move_values(net, "1274") == pytest.approx(logistic, abs=0.002)


def test_a_net_that_has_grown_gives_the_same_values(net):
    larger = grown(net, 3, 4, seed=2)
    assert larger.weights.groups == (3, 4)
    assert move_values(larger, "44") == pytest.approx(move_values(net, "44"), abs=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize(
    "part", ["units", "unit_outputs", "square_biases", "square_outputs", "filters"]
)
def test_a_step_of_learning_follows_the_slope_of_the_log_odds(net, part):
    taught, inputs, rate = copy_of(net), inputs_after(net, "12744"), 0.01
    simulator, _ = position_after("")
    activity, lesson = Valuer(simulator, net, NO_ROLE)._activity, gradient.new_lesson(net)
    activity.inputs[: len(inputs)], lesson.values[0] = inputs, 1
    numba.njit(gradient.learn.py_func)(
        taught, activity, lesson, len(inputs), 1, 0, gradient.Rates(rate, rate, rate, 0.0)
    )
    weights, error = getattr(net.weights, part), lesson.values[0]
    slopes = (getattr(taught.weights, part) - weights) / rate
    slopes = (lesson.gradients.filters if part == "filters" else slopes) / error
    nudge, moved = 1e-3 * np.sign(slopes), copy_of(net)
    getattr(moved.weights, part)[:] += nudge / 10
    change = log_odds(moved, inputs, 1) - log_odds(net, inputs, 1)
    assert change == pytest.approx((slopes * nudge / 10).sum(), rel=0.03)
    assert change > 0


def test_the_shape_comes_from_the_game_and_the_time(kernels):
    four, cards = (new_learner(name).saved for name in ("connect_four", "goofspiel"))
    assert len(four.shape.neighbours) == 42
    assert four.shape.role_signs.tolist() == [1, -1]
    assert four.summary()["symmetries"] == 4  # The mirror, and the swap of the roles.
    assert (four.summary()["has_policy"], cards.summary()["has_policy"]) == (False, True)
    assert (groups_for(four.shape, 0), groups_for(cards.shape, 10**6)[1]) == ((1, 0), 0)
    assert min(groups_for(four.shape, 10**6)) > 1


@pytest.mark.slow
def test_a_window_comes_late_where_a_move_changes_many_squares(kernels):
    nets = {name: new_learner(name).saved for name in ("connect_four", "breakthrough", "othello")}
    changed = {name: squares_changed(bundled(name), net) for name, net in nets.items()}
    assert (changed["connect_four"], changed["breakthrough"]) == (1, 2)
    channels = [groups_for(net.shape, 1200, changed[name])[1] for name, net in nets.items()]
    assert channels == [1, 1, 0]
