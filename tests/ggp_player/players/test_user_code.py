import json
import math

import numba
import numpy as np
import pytest
from support import ENGINES, bundled, serving

import gdl
from gdl import parse_term
from ggp_player.errors import UsageError
from ggp_player.hooks import BLANK, encode, symbol
from ggp_player.match.master import MatchSettings, play_match
from ggp_player.players import Decision, parse_spec
from ggp_player.players.base import as_decision
from ggp_player.records.match_record import describe_search
from ggp_player.search.evaluation import Leaves
from ggp_player.search.settings import SearchSettings
from ggp_player.search.techniques.base import Parts
from ggp_player.search.uct import Search
from ggp_player.search.user_code.evaluation import leaf_evaluator, policy_playouts
from ggp_player.view.log_writer import LogRequest
from ggp_player.view.replay import picture_at

SMALL = SearchSettings(nodes=200, batch=9, leaf_playouts=1)
CELL = symbol("cell")


def last_move(visits, goal_sums, c):
    return len(visits) - 1


def no_move(visits, goal_sums, c):
    return len(visits)


def first_in_order(game, state, role, moves, random):
    return moves[0]


@numba.njit
def fast_first_in_order(fluents, role, moves):
    return np.argmin(10 * moves[:, 1] + moves[:, 2])


def by_column(game, state):
    column = sum(int(str(fluent.args[0])) for fluent in state if fluent.name == "cell")
    return [10 * column, 0]


@numba.njit
def fast_by_column(fluents, role):
    return 10.0 * fluents[fluents[:, 0] == CELL, 1].sum() * (role == 0)


def test_terms_as_rows():
    row = encode(parse_term("(Cell 2 (at -3))"))
    assert row[:5] == [symbol("cell"), 2, symbol("AT"), -3, BLANK]


@pytest.mark.parametrize("rule", [last_move, numba.njit(last_move)])
def test_a_selection_rule_decides_every_descent(rule):
    search = Search(bundled("tictactoe"), "xplayer", SMALL, parts=Parts(select=rule))
    search.run(90)
    assert (str(search.moves()[0].move), search.moves()[0].visits) == ("(mark 3 3)", 90)


@pytest.mark.parametrize("rule", [no_move, numba.njit(no_move)])
def test_a_selection_rule_that_picks_no_move_is_named(rule):
    with pytest.raises(ValueError, match=r"no_move .* index of a move"):
        Search(bundled("tictactoe"), "xplayer", SMALL, parts=Parts(select=rule)).run(9)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("policy", [first_in_order, fast_first_in_order])
def test_a_playout_policy_makes_every_move(engine, policy):
    game = bundled("tictactoe", engine)
    search = Search(game, "xplayer", SMALL, parts=Parts(evaluator=policy_playouts(policy, game)))
    assert search.run(9) == 9
    for move, _, value in search.moves():
        state = game.next_state(game.initial_state, [move, "noop"])
        while not game.is_terminal(state):
            state = game.next_state(state, [legal[0] for legal in game.all_legal_moves(state)])
        assert value == game.goals(state)[0]


@numba.njit
def fails_in_turn(fluents, role, moves):
    if len(fluents) > 3:
        raise ArithmeticError("too many marks")
    return len(moves) if len(fluents) == 3 else 0


@pytest.mark.parametrize("engine", ENGINES)
def test_a_compiled_policy_that_fails_gives_its_cause(engine):
    game = bundled("tictactoe", engine)
    parts = Parts(evaluator=policy_playouts(fails_in_turn, game))
    with pytest.raises(ValueError, match=r"fails_in_turn .* index of a move"):
        Search(game, "xplayer", SMALL, parts=parts).run(9)
    search = Search(game, "xplayer", SMALL, parts=parts)
    search.advance(["(mark 1 1)", "noop"])
    search.advance(["noop", "(mark 2 2)"])
    with pytest.raises(ArithmeticError, match="too many marks"):
        search.run(7)


def test_a_compiled_policy_has_no_say_over_chance():
    """The policy stakes on 1 1, which the die then shows in a quarter of the games."""
    rules = """
        (role me) (role random) (init start) (side 1) (side 2)
        (<= (legal ?who (pick ?x ?y)) (role ?who) (side ?x) (side ?y))
        (<= (next same) (does me ?pick) (does random ?pick)) (<= terminal (not (true start)))
        (<= (goal me 100) (true same)) (<= (goal me 0) (not (true same))) (goal random 0)
    """
    game, start = gdl.load(gdl.parse(rules), "circuit"), np.zeros(2, np.int32)
    (simulator := game.simulator(1)).store(0, game.initial_state)
    leaves = Leaves(simulator, start, 700, 1, math.inf, start, chance_role=1)
    values = policy_playouts(fast_first_in_order, game)(leaves)
    assert values[:, 0] == pytest.approx([25, 25], abs=6)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("evaluate", [by_column, fast_by_column])
def test_a_leaf_evaluator_gives_the_values(engine, evaluate):
    game = bundled("tictactoe", engine)
    search = Search(game, "xplayer", SMALL, parts=Parts(evaluator=leaf_evaluator(evaluate, game)))
    search.run(9)
    assert all(value == 10 * int(str(move.args[0])) for move, _, value in search.moves())


def test_a_users_player_is_served_and_shows_in_the_log(tmp_path, kernels):
    (tmp_path / "my file.py").write_text(
        "from ggp_player.players import Decision, Player\n"
        "class Last(Player):\n"
        "    def choose(self, state, clock):\n"
        "        print('thinking')\n"
        "        return Decision(self.game.legal_moves(state, self.role)[-1], confidence=75)\n"
    )
    with serving(f"{tmp_path}/my file.py:Last", log=LogRequest(tmp_path / "any")) as server:
        settings = MatchSettings(start_clock=20, play_clock=20)
        record = play_match("goofspiel", [server.url, "random"], settings)
    assert [moves[0] for moves in record.moves] == [f"(bid {card})" for card in (5, 4, 3, 2, 1)]
    nodes = picture_at(next(tmp_path.glob("*.log")), 5, print).nodes.values()
    assert [(node.turn, node.value) for node in nodes] == [
        *zip(range(5), [75] * 5, strict=True),
        (5, None),
    ]


def test_reading_a_spec_runs_no_code_and_a_broken_file_gives_its_line(tmp_path):
    (tmp_path / "my.py").write_text("x = 1\nraise RuntimeError('ran')")
    spec = parse_spec(f"uct:select={tmp_path}/my.py:f")
    with pytest.raises(UsageError, match=r"RuntimeError: ran \(my.py:2\)"):
        spec.check_code()


def test_a_rule_that_draws_random_numbers_repeats_with_the_seed(tmp_path):
    (tmp_path / "my.py").write_text(
        "import numba, numpy as np\n"
        "def plain(visits, sums, c): return np.random.randint(len(visits))\n"
        "fast = numba.njit(plain)\n"
    )
    players = [f"uct:iterations=30,select={tmp_path}/my.py:{name}" for name in ("plain", "fast")]
    first, second = (play_match("connect_four", players, MatchSettings(seed=1)) for _ in range(2))
    assert first.moves == second.moves
    assert first.warnings == []


def test_a_decision_may_hold_text_and_numpys_numbers():
    loose = Decision("noop", playouts=np.int64(3), best_moves=[("noop", np.float32(3), np.nan)])
    search = describe_search(as_decision(loose, bundled("tictactoe")), 0)
    assert json.dumps(search["bestMoves"]) == '[{"move": "noop", "visits": 3, "value": null}]'


def test_a_served_player_that_cannot_even_start_still_moves_legally(tmp_path, kernels):
    (tmp_path / "my.py").write_text(
        "from ggp_player.players import Player\n"
        "class Broken(Player):\n"
        "    def __init__(self, seat): raise MemoryError\n"
        "    def choose(self, state, clock): pass\n"
    )
    with serving(f"{tmp_path}/my.py:Broken:engine=prolog") as server:
        settings = MatchSettings(start_clock=20, play_clock=20)
        record = play_match("goofspiel", [server.url, "random"], settings)
    assert not any(map(any, record.errors))
