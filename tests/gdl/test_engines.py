"""One conformance test for both engines: as a `Game`, and as a simulator."""

import functools
import math
import random
from collections import Counter

import numpy as np
import pytest
from scipy import stats
from support import ENGINES, FOUR_STEPS, bundled, compiled, first_difference, from_text

import gdl
from gdl.bench import measure_playouts
from gdl.circuit.runtime.simulator import CircuitSimulator
from gdl.simulator import CUT_OFF, FINISHED, NO_LEGAL_MOVE, NO_SINGLE_GOAL
from ggp_player.catalogue import bundled_games

on_both_engines = pytest.mark.parametrize("engine", ENGINES)


@functools.lru_cache(maxsize=len(ENGINES))
def small_game(text, engine):
    return compiled(gdl.parse(text)) if engine == "circuit" else from_text(text, engine)


def play_out(game, repeats, **options):
    simulator = game.simulator(1)
    simulator.store(0, game.initial_state)
    return simulator.play_out(np.zeros(1, np.int32), repeats, **{"seed": 1, **options})


@on_both_engines
def test_the_public_interface(engine):
    game = bundled("tictactoe", engine)
    assert game.engine == engine
    assert list(map(str, game.roles)) == ["xplayer", "oplayer"]
    moves = game.legal_moves(game.initial_state, game.roles[0])
    assert list(map(str, moves)) == [f"(mark {x} {y})" for x in "123" for y in "123"]
    state = game.next_state(game.initial_state, ("(MARK 2 2)", "noop"))
    assert {state} == {game.state(game.fluents(state)), game.state(map(str, game.fluents(state)))}
    with pytest.raises(gdl.IllegalMoveError, match=r"\(mark 2 2\) is not legal for oplayer"):
        game.next_state(state, ("noop", "(mark 2 2)"))
    with pytest.raises(gdl.IllegalMoveError, match="expected 2 moves"):
        game.next_state(state, ("noop",))
    with pytest.raises(gdl.GdlError, match="its roles are xplayer, oplayer"):
        game.legal_moves(state, "nobody")


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=[pytest.mark.slow] * (name == "abalone"))
        for name in bundled_games()
        if "abalone_" not in name
    ],
)
def test_the_engines_agree(name):
    playouts = 1 if name == "chess" else 3  # Its random games are long.
    assert first_difference(bundled(name, "prolog"), bundled(name, "circuit"), playouts) is None


def test_a_disagreement_is_found():
    rules = "(role a) (legal a go)" + FOUR_STEPS
    one, other = (small_game(f"{rules} (goal a {goal})", "prolog") for goal in (10, 20))
    assert first_difference(one, other, playouts=1).startswith("the goals differ after")


@on_both_engines
@pytest.mark.parametrize("name", ["breakthrough", "goofspiel", "three_in_line"])
def test_a_batch_is_described_as_single_states_are(engine, name):
    game, chooser = bundled(name, engine), random.Random(1)
    count = 600 if engine == "circuit" and name == "goofspiel" else 5
    simulator = game.simulator(count)
    states = dict.fromkeys(range(count), game.initial_state)
    legal = {handle: _legal(simulator.store(handle, states[handle]))[0] for handle in states}
    hashes = {}
    while states:
        handles = np.array(list(states), np.int32)
        numbers = [[chooser.choice(moves) for moves in legal[handle]] for handle in states]
        expansion = simulator.expand(handles, np.array(numbers, np.int32), handles)
        legal = dict(zip(states, _legal(expansion), strict=True))
        for row, handle in enumerate(list(states)):
            state = game.next_state(states.pop(handle), list(map(simulator.move, numbers[row])))
            assert simulator.state(handle) == state
            assert hashes.setdefault(state, expansion.hashes[row]) == expansion.hashes[row]
            assert expansion.terminal[row] == game.is_terminal(state)
            if game.is_terminal(state):
                assert tuple(expansion.goals[row]) == game.goals(state)
            else:
                moves = tuple(tuple(map(simulator.move, each)) for each in legal[handle])
                assert moves == game.all_legal_moves(state)
                states[handle] = state
    assert len(set(hashes.values())) == len(hashes)


def _legal(expansion):
    moves = iter(expansion.legal_moves.tolist())
    return [[[next(moves) for _ in range(n)] for n in row] for row in expansion.legal_counts]


@pytest.mark.parametrize(("engine", "repeats"), [("prolog", 5_000), ("circuit", 10_000_000)])
def test_random_tic_tac_toe_has_the_exact_odds(engine, repeats):
    wins, losses, draws = 737 / 1260, 121 / 420, 8 / 63
    mean = 100 * wins + 50 * draws
    deviation = math.sqrt(wins * (100 - mean) ** 2 + losses * mean**2 + draws * (50 - mean) ** 2)
    totals = play_out(bundled("tictactoe", engine), repeats)
    tolerance = 4 * deviation / math.sqrt(repeats)
    assert totals.goal_sums[0] / repeats == pytest.approx([mean, 100 - mean], abs=tolerance)


@pytest.mark.slow
@on_both_engines
@pytest.mark.parametrize("legal_count", [1, 2, 3, 7, 23])
def test_each_legal_move_is_equally_likely(engine, legal_count):
    open_doors = random.Random(legal_count).sample(range(40), legal_count)
    game = small_game(
        " ".join(f"(door {door})" for door in range(40))
        + " ".join(f"(init (open {door}))" for door in open_doors)
        + """(role a) (<= (legal a (enter ?d)) (true (open ?d))) (<= (next (open ?d)) (door ?d))
        (<= (legal a (enter ?d)) (true (open ?d)) (door ?d))
        (<= (next (in ?d)) (does a (enter ?d))) (<= terminal (true (in ?d)))
        (<= (goal a ?d) (true (in ?d)))""",
        engine,
    )
    simulator = game.simulator(1)
    simulator.store(0, game.initial_state)
    goals = simulator.play_out(np.zeros(5000, np.int32), 1, seed=3).goal_sums[:, 0]
    counts = Counter(goals.tolist())
    assert set(counts) == set(open_doors)
    assert legal_count == 1 or stats.chisquare(list(counts.values())).pvalue > 0.001


@on_both_engines
@pytest.mark.parametrize("repeats", [1, 3, 64, 700])
def test_playouts_are_credited_to_the_state_they_began_in(engine, repeats):
    game = small_game(
        f"(role a) (legal a go) (<= (next (worth ?g)) (true (worth ?g))) {FOUR_STEPS}"
        "(<= (goal a ?g) (true (worth ?g))) (<= (init (worth ?g)) (succ ?g ?h))",
        engine,
    )
    simulator = game.simulator(4)
    for handle in range(4):
        simulator.store(handle, game.state([f"(step {handle + 1})", f"(worth {handle})"]))
    handles = np.array([3, 0, 2, 2, 1], np.int32)
    totals = simulator.play_out(handles, repeats, seed=0)
    assert totals.goal_sums[:, 0].tolist() == (handles * repeats).tolist()
    assert totals.length_sums.tolist() == ((3 - handles) * repeats).tolist()
    assert totals.endings[:, FINISHED].tolist() == [repeats] * 5


@on_both_engines
@pytest.mark.parametrize(
    ("rules", "options", "ending", "length", "goal"),
    [
        ("(legal a go) (goal a 70)", {"step_limit": 4}, FINISHED, 4, 70),
        ("(legal a go) (goal a 70)", {"step_limit": 3}, CUT_OFF, 3, 0),
        ("(legal a go) (goal a 70)", {"deadline": 0.0}, CUT_OFF, 0, 0),
        ("(<= (legal a go) (not (true (step 2)))) (goal a 70)", {}, NO_LEGAL_MOVE, 2, 0),
        ("(legal a go) (goal a 70) (goal a 30)", {}, NO_SINGLE_GOAL, 4, 30),
        ("(legal a go)", {}, NO_SINGLE_GOAL, 4, 0),
        ("(legal a go) (goal a 70) (role random) (legal random roll)", {}, FINISHED, 4, 70),
    ],
)
def test_how_a_playout_ends(engine, rules, options, ending, length, goal):
    totals = play_out(small_game(f"(role a) {rules} {FOUR_STEPS}", engine), 10, **options)
    assert totals.endings[0, ending] == totals.endings.sum() == 10
    assert (totals.length_sums[0], totals.goal_sums[0, 0]) == (10 * length, 10 * goal)


@on_both_engines
def test_goals_say_whether_there_was_none_or_several(engine):
    game = small_game("(role a) (role b) (goal a 1) (goal a 2) terminal", engine)
    assert game.goal_values(game.initial_state) == ((1, 2), ())
    with pytest.raises(gdl.GoalError, match="a has several goals: 1, 2"):
        game.goals(game.initial_state)


@on_both_engines
def test_a_seed_decides_the_playouts(engine):
    game = bundled("connect_four", engine)
    lengths = [play_out(game, 50, seed=seed).length_sums[0] for seed in (1, 2, 1)]
    assert lengths[0] == lengths[2] != lengths[1]


@pytest.mark.parametrize(
    ("name", "length", "goal"),
    [("connectFour", 22.3, 55.7), ("pentago", 54.7, 54.9), ("chineseCheckers3", 54.2, 53.9)],
)
def test_playouts_match_the_published_means(shared, name, length, goal):
    totals = play_out(gdl.load(shared / "corpus" / f"{name}.kif", "circuit"), 200_000)
    assert totals.length_sums[0] / 200_000 == pytest.approx(length, abs=0.15)
    assert totals.goal_sums[0, 0] / 200_000 == pytest.approx(goal, abs=1)


def test_a_measurement_counts_every_thread(monkeypatch):
    played, original = [], CircuitSimulator.play_out

    def counted(simulator, handles, repeats, **options):
        if "step_limit" not in options:  # The call that only compiles the kernels has one.
            played.append((simulator, repeats))
        return original(simulator, handles, repeats, **options)

    monkeypatch.setattr(CircuitSimulator, "play_out", counted)
    result = measure_playouts(bundled("tictactoe"), seconds=0, threads=2)
    assert len({simulator for simulator, _ in played}) == 2
    assert result.playouts == sum(repeats for _, repeats in played)
    assert result.mean_length == pytest.approx(7.63, abs=0.1)
