"""Alpha-beta against backward induction, and against the values of outside solvers."""

import json
import math
import random
import re
from types import SimpleNamespace

import numpy as np
import pytest
from graph_games import random_graph_game
from support import bundled, compiled, ggp_json

import gdl
from ggp_player import analyse
from ggp_player.analysis.solving import solve
from ggp_player.boards.geometry.structure import proven_symmetries
from ggp_player.boards.notations.lines import state_after
from ggp_player.boards.notations.states import read_state
from ggp_player.search.evaluation import Leaves
from ggp_player.search.proofs.alpha_beta.prover import Bounds, Prover
from ggp_player.search.settings import SearchSettings
from ggp_player.search.value_net.trainer import NetTrainer
from ggp_player.thinking.schedule import Limits
from ggp_player.thinking.thinker import Thinker


def finished(game, state, table_bytes=2**20, symmetries=()):
    simulator, root = game.simulator(1), np.zeros(1, np.int32)
    simulator.store(0, state)
    prover = Prover(simulator, NetTrainer(Leaves(simulator, root, 1, 0, 0, root)).net, table_bytes)
    if symmetries:
        prover.use_symmetries([each.fluents for each in symmetries])
    bounds = prover.narrow(root, Bounds(), lambda: True)
    return SimpleNamespace(prover=prover, bounds=bounds, is_solved=prover.is_value(bounds))


def duels(count):
    graphs = (random_graph_game(seed) for seed in range(10**6))
    suited = (graph for graph in graphs if graph.roles == ["r0", "r1"])
    return [next(suited) for _ in range(count)]


@pytest.mark.slow
@pytest.mark.parametrize("shares_a_prize", [True, False])
def test_what_it_proves_is_true(shares_a_prize):
    solved = 0
    for graph in duels(30):
        if shares_a_prize:
            graph.goals = {node: (goal, 100 - goal) for node, (goal, _) in graph.goals.items()}
        game = compiled(gdl.parse(graph.rules))
        found, truth = finished(game, game.initial_state, 64), graph.values(0).get(0)
        if shares_a_prize and not graph.has_cycles:
            assert found.bounds.goals == truth
        if truth:
            assert all(low <= goal for low, goal in zip(found.bounds.goals, truth, strict=True))
        if found.is_solved and truth:
            solved += 1
            assert found.bounds.goals == truth
    assert solved >= 5


def test_a_draw_that_both_could_better_together_is_no_value():
    game = compiled(
        gdl.parse("""
        (role a) (role b) (init start) (legal b wait)
        (<= (legal a ?way) (true start) (first ?way)) (first even) (first far)
        (<= (legal a on) (true far)) (<= (next ?way) (does a ?way))
        (<= terminal (true even)) (<= terminal (true on))
        (<= (goal ?r 50) (role ?r) (true even)) (<= (goal ?r 80) (role ?r) (true on))""")
    )
    assert not finished(game, game.initial_state).is_solved
    assert solve(game).values == (80, 80)


def test_symmetries_spare_positions_and_change_no_value():
    game = bundled("tictactoe")
    for opening, size, value in [("", 8, 50), ("(mark 2 2) (mark 1 2)", 2, 100)]:
        state = state_after(game, opening)
        group = proven_symmetries(game, state, math.inf)
        assert len(group) == size
        found = finished(game, state, symmetries=group)
        assert found.bounds.goals == (value, 100 - value)
        assert size < 8 or found.prover.positions < finished(game, state).prover.positions / 2


def test_a_symmetry_that_one_rare_state_breaks_is_not_used():
    rare = "(cell 1 1 x) (cell 1 2 x) (cell 1 3 x) (cell 2 1 o) (cell 2 2 o) (cell 2 3 o)"
    body = " ".join(f"(true {each})" for each in re.findall(r"\(.*?\)", rare))
    # No game reaches it, so only a proof can tell. It is the same in one mirror alone.
    rules = gdl.parse(f"{bundled('tictactoe').rulesheet.kif} (<= (next (cell 3 2 x)) {body})")
    game = compiled(rules)
    assert len(proven_symmetries(game, game.initial_state)) == 2


def known_positions(shared, name, band):
    game = bundled(name)
    for row in map(json.loads, (shared / "positions" / f"{name}.jsonl").read_text().splitlines()):
        if band in row["band"]:
            is_played = "moves" in row
            state = state_after(game, row["moves"]) if is_played else read_state(game, row["state"])
            mover = int("noop" in map(str, game.legal_moves(state, game.roles[0])))
            yield game, state, mover, row


@pytest.mark.parametrize(
    ("name", "band", "count"), [("connect_four", "late", 40), ("othello", "up to 16", 5)]
)
def test_it_agrees_with_outside_solvers(shared, name, band, count):
    for game, state, mover, row in list(known_positions(shared, name, band))[:count]:
        found = finished(game, state)
        assert found.is_solved
        assert found.bounds.goals[mover] == row["value"]
        assert str(found.bounds.best_moves[mover]) in row["best"]


@pytest.mark.parametrize("moves", ["4444422225524557273777", "4444433337413711711"])
def test_the_line_of_its_proof_reaches_the_value(moves):
    game = bundled("connect_four")
    state = state_after(game, moves)
    found = analyse(game, state, "uct:iterations=3000,alpha_beta=true")
    assert found.proven
    for each in found.main_line:
        state = game.next_state(state, each)
    assert game.goals(state)[game.role_index(found.role)] == found.value


@pytest.mark.slow
def test_it_takes_over_in_play_and_repeats_with_a_count(shared):
    settings = SearchSettings(solver=True, alpha_beta=True, playouts_per_move=20_000)
    positions = known_positions(shared, "othello", "up to 16")
    game, state, mover, row = next(each for each in positions if each[3]["value"] == 100)
    lines, chooser = [], random.Random(1)
    for _ in range(2):
        thinker, line = Thinker(game, game.roles[mover], settings, state=state, seed=1), []
        search = thinker.search
        chooser.seed(1)
        while not game.is_terminal(search.state):
            answer = thinker.think(Limits())
            assert answer.low == 100
            moves = list(map(chooser.choice, game.all_legal_moves(search.state)))
            moves[mover] = answer.moves[0].move
            thinker.advance(moves)
            line.append(moves)
        assert game.goals(search.state)[mover] == 100
        lines.append(line)
    assert lines[0] == lines[1]
    assert str(lines[0][0][mover]) in row["best"]


def test_without_a_proof_solve_reports_its_progress_and_claims_no_more_than_is_true():
    reports = []
    verdict = solve(bundled("connect_four"), 1, report=reports.append)
    assert not verdict.solved
    assert verdict.at_least[1] == 0  # The first player wins (Allis, 1988).
    assert 0 < reports[0].nodes <= verdict.nodes


def test_the_command_takes_a_state():
    fluents = "(cell 1 1 x) (cell 1 2 o) (control xplayer)"
    verdict = ggp_json("solve", "tictactoe", "--state", fluents)
    assert (verdict["solved"], verdict["values"]) == (True, [100, 0])
    assert re.fullmatch(r"\(mark \d \d\)", verdict["line"][0][0])
