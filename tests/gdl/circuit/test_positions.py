"""Stepping the circuit from within a kernel, against the engine's answers for single states."""

import random

import numpy as np
import pytest
from support import bundled, compiled

import gdl
from gdl.circuit.runtime import positions
from gdl.jit import allocating_kernel


@allocating_kernel
def look_at_children(stepper, parent, children):
    children.used[0] = 0
    positions.add_children(children, 0, positions.find_chooser(stepper, parent, 0, children))
    positions.work_out(stepper, parent, children)
    wins = np.zeros((children.used[0], 2), np.bool_)
    for row in range(len(wins)):
        for role in range(2):
            wins[row, role] = positions.can_win_at_once(children, row, role)
    return wins


def can_win(game, state, role):
    if game.is_terminal(state):
        return False
    legal = game.all_legal_moves(state)
    sequels = (game.next_state(state, (a, b)) for a in legal[0] for b in legal[1])
    return len(legal[1 - role]) == 1 and any(
        game.is_terminal(each) and game.goals(each)[role] == 100 for each in sequels
    )


@pytest.mark.slow
def test_children_and_their_wins_in_one():
    game, chooser, wins_seen = bundled("connect_four"), random.Random(3), 0
    simulator, handles = game.simulator(1), np.zeros(1, np.int32)
    children = positions.new_children(simulator.stepper, 1)
    for _ in range(6):
        state = game.initial_state
        while not game.is_terminal(state):
            simulator.store(0, state)
            wins = look_at_children(simulator.stepper, simulator.positions(handles), children)
            joint_moves = children.joint_moves[: len(wins)].tolist()
            sequels = [game.next_state(state, list(map(simulator.move, m))) for m in joint_moves]
            assert len(set(sequels)) == max(map(len, game.all_legal_moves(state)))
            for row, sequel in enumerate(sequels):
                simulator.store(0, sequel)
                assert (children.positions[row] == simulator.positions(handles)[0]).all()
                assert wins[row].tolist() == [can_win(game, sequel, role) for role in (0, 1)]
            state, wins_seen = chooser.choice(sequels), wins_seen + wins.sum()
    assert wins_seen > 20


@pytest.mark.parametrize(("both_lit", "is_shared"), [(50, True), (60, False)])
def test_a_shared_prize_is_proven_for_all_states_or_not_claimed(both_lit, is_shared):
    game = compiled(
        gdl.parse(f"""
        (role a) (role b) (other a b) (other b a) (<= (legal ?r light) (role ?r))
        (<= (legal ?r wait) (role ?r)) (<= (next (lit ?r)) (does ?r light))
        (<= terminal (true (lit ?r)))
        (<= (goal ?r 100) (other ?r ?o) (true (lit ?r)) (not (true (lit ?o))))
        (<= (goal ?r 0) (role ?r) (not (true (lit ?r))))
        (<= (goal ?r {both_lit}) (other ?r ?o) (true (lit ?r)) (true (lit ?o)))""")
    )
    assert game.simulator(1).proves_shared_prize(100) == is_shared
