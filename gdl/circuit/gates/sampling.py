"""Play a few random games on the gates themselves, to learn what is usual in a game.

A wire is a Python integer here, with one bit for each game.
"""

import random
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gdl.circuit.gates.graph import AND, Gates, Signal
from gdl.circuit.gates.wiring import Network

GAMES = 32
_ALL_GAMES = 2**GAMES - 1
_GATE_BUDGET = 800_000
"""Gates worked out in all, which takes about a third of a second."""
_FEWEST_TURNS, _MOST_TURNS = 12, 200


class Sample(NamedTuple):
    states: NDArray[np.uint32]
    """[turns, fluents] The games in which each fluent holds."""
    playing: NDArray[np.uint32]
    """[turns] The games that go on from there."""


def sample_games(network: Network) -> Sample:
    """Play from the initial state, for fewer turns in a larger game. Always the same games."""
    gates, chooser = network.gates, random.Random(0)
    looking = gates.cone([network.terminal, *chain(*network.legal)])
    moving = gates.cone(network.next)
    turns = _GATE_BUDGET // (1 + len(looking) + len(moving) + len(network.true))
    wires = Wires(gates)
    state = [_ALL_GAMES * (fluent in network.initial_state) for fluent in network.fluents]
    states, playing, going = [], [], _ALL_GAMES
    for _ in range(min(max(turns, _FEWEST_TURNS), _MOST_TURNS)):
        wires.set(network.true, state)
        wires.work_out(looking)
        going &= ~wires.values[network.terminal]
        for legal, does in zip(network.legal, network.does, strict=True):
            chosen = _choose(wires.get(legal), chooser)
            going &= sum(chosen)
            wires.set(does, chosen)
        states.append(state)
        playing.append(going)
        if not going:
            break
        wires.work_out(moving)
        state = wires.get(network.next)
    return Sample(np.array(states, np.uint32), np.array(playing, np.uint32))


class Wires:
    """The value of each signal in every game."""

    def __init__(self, gates: Gates) -> None:
        self._nodes = gates.nodes
        self.values = [0, _ALL_GAMES] * len(gates.nodes)

    def get(self, signals: Iterable[Signal]) -> list[int]:
        return [self.values[signal] for signal in signals]

    def set(self, inputs: Sequence[Signal], values: Sequence[int]) -> None:
        for signal, value in zip(inputs, values, strict=True):
            self.values[signal], self.values[signal + 1] = value, value ^ _ALL_GAMES

    def work_out(self, cone: Iterable[int]) -> None:
        values = self.values
        for node in cone:
            kind, left, right = self._nodes[node]
            value = values[left] & values[right] if kind == AND else values[left] ^ values[right]
            values[2 * node], values[2 * node + 1] = value, value ^ _ALL_GAMES


def _choose(legal: list[int], chooser: random.Random) -> list[int]:
    """Return the games that make each move."""
    possible = [move for move, games in enumerate(legal) if games]
    chosen = [0] * len(legal)
    for game in (1 << number for number in range(GAMES)):
        if options := [move for move in possible if legal[move] & game]:
            chosen[chooser.choice(options)] |= game
    return chosen
