"""`greedy` and `minimax`."""

import functools
import itertools
import json
import random

import pytest
from support import ENGINES, bundled

from ggp_player.errors import UsageError
from ggp_player.players import Clock, Seat, parse_spec


def player(spec, game, role=0, seed=1):
    return parse_spec(spec).create(Seat(game, game.roles[role], seed=seed))


def random_state(game, turns, seed):
    state, chooser = game.initial_state, random.Random(seed)
    for _ in range(turns):
        after = game.next_state(state, list(map(chooser.choice, game.all_legal_moves(state))))
        state = state if game.is_terminal(after) else after
    return state


def worst_case(game, role):
    """Return the most that a role can be sure of after a move, by trying everything."""

    @functools.cache
    def after_move(state, move):
        options = [*game.all_legal_moves(state)]
        options[role] = [move]
        return min(value(game.next_state(state, moves)) for moves in itertools.product(*options))

    @functools.cache
    def value(state):
        if game.is_terminal(state):
            return game.goals(state)[role]
        return max(after_move(state, move) for move in game.all_legal_moves(state)[role])

    return after_move, value


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "engine", "turns", "depth"),
    [
        ("tictactoe", "circuit", 1, 9),
        ("tictactoe", "prolog", 5, 9),
        ("goofspiel", "circuit", 2, 3),
        ("three_in_line", "circuit", 11, 9),
        ("othello", "circuit", 55, 12),
    ],
)
def test_minimax_agrees_with_exhaustive_search(name, engine, turns, depth):
    game = bundled(name, engine)
    for seed in range(3):
        state = random_state(game, turns, seed)
        for role, legal in enumerate(game.all_legal_moves(state)):
            if len(legal) > 1:
                after_move, value = worst_case(game, role)
                decision = player(f"minimax:depth={depth}", game, role).choose(state, Clock())
                assert decision.confidence == pytest.approx(value(state), abs=0.01)
                assert after_move(state, decision.move) == value(state)


@pytest.mark.parametrize("engine", ENGINES)
def test_greedy_turns_the_most_discs(engine):
    game = bundled("othello", engine)
    state = random_state(game, 12, seed=3)

    def discs_after(move):
        return sum(f.args[2:] == game.roles[:1] for f in game.next_state(state, (move, "noop")))

    move = player("greedy", game).choose(state, Clock()).move
    assert discs_after(move) == max(map(discs_after, game.legal_moves(state, "black")))


def test_weights_steer_the_choice(tmp_path):
    game = bundled("othello")
    for square in ("d 3", "f 5"):
        (path := tmp_path / "w.json").write_text(
            json.dumps({f"(cell {square} ?role)": 5}), "utf-16"
        )
        decision = player(f"greedy:weights={path}", game).choose(game.initial_state, Clock())
        assert str(decision.move) == f"(place {square})"


@pytest.mark.parametrize(
    ("content", "message"),
    [('{"(a": 1}', "is not a fluent"), ('{"a": "1"}', "must be a number"), ("{\n,", "w.json:2:1")],
)
def test_faulty_weights_are_explained(tmp_path, content, message):
    (tmp_path / "w.json").write_text(content)
    with pytest.raises(UsageError, match=message):
        parse_spec(f"greedy:weights={tmp_path / 'w.json'}")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("stronger", "weaker", "games"),
    [("minimax:depth=3", "greedy", 20), ("greedy:weights=othello_squares", "random", 30)],
)
def test_looking_further_wins_at_othello(stronger, weaker, games):
    game, points = bundled("othello"), 0
    for number in range(games):
        seat, state = number % 2, game.initial_state
        specs = (weaker, stronger) if seat else (stronger, weaker)
        players = [player(spec, game, role, number) for role, spec in enumerate(specs)]
        while not game.is_terminal(state):
            state = game.next_state(state, [each.choose(state, Clock()).move for each in players])
        points += game.goals(state)[seat]
    assert points / games > 55
