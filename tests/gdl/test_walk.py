"""A batch of games that is played a turn at a time."""

import numpy as np
import pytest
from support import ENGINES, bundled

from gdl.walk import Walk


@pytest.mark.parametrize("engine", ENGINES)
def test_each_game_ends_as_its_moves_do_by_the_rules(engine):
    game, generator = bundled("tictactoe", engine), np.random.default_rng(1)
    simulator, starts = game.simulator(21), np.zeros(20, np.int32)
    simulator.store(0, game.initial_state)
    walk = Walk(simulator, starts, simulator.describe(starts), np.arange(1, 21, dtype=np.int32))
    states = [game.initial_state] * 20
    while walk.is_open.any():
        places = walk.random_places(generator)
        for number, own in zip(walk.games[walk.is_open], places[walk.is_open], strict=True):
            moves = list(map(simulator.move, walk.expansion.legal_moves[own].tolist()))
            states[number] = game.next_state(states[number], moves)
        walk.step(places)
    assert all(map(game.is_terminal, states))
    assert walk.goals.tolist() == [list(game.goals(state)) for state in states]
