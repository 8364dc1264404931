"""Find the stages that play goes round, such as whose move it is, from a few random games.

A stage is a set of values for a few fluents. With those folded into the gates, the other side's
half of the circuit vanishes. Lanes in another stage must wait, so the fluents have to be ones that
lanes can keep in step on. A poor choice costs time, and never changes an answer.
"""

import random
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gdl.circuit.gates.graph import AND, Gates, Signal
from gdl.circuit.gates.wiring import Netlist
from gdl.loops import Numbers, are_compiled, loop

GAMES = 32
_ALL_GAMES = 2**GAMES - 1
_GATE_BUDGET = 800_000
_COMPILED_GATE_BUDGET = 25_000_000
"""Gates worked out in all. Either takes about a third of a second."""
_FEWEST_TURNS, _MOST_TURNS = 12, 200

Stage = dict[int, bool]
"""Whether each of some fluents, by number, holds."""

MOST_STAGES = 8
_CANDIDATES = 24
_LEAST_CHANGE = 0.2
"""The share of turns in which a fluent must change. One of eight in a ring does so in a quarter."""
_LEAST_IN_STEP = 0.7
_LEAST_SHARE = 0.02
"""A rarer stage is left to the general tapes."""

_OVER = -1


class Sample(NamedTuple):
    states: NDArray[np.uint32]
    """[turns, fluents] The games in which each fluent holds."""
    playing: NDArray[np.uint32]
    """[turns] The games that go on from there."""
    moves: NDArray[np.uint32]
    """[turns, moves of all roles] The games in which each is made."""


def sample_games(netlist: Netlist) -> Sample:
    """Play from the initial state, for fewer turns in a larger game. Always the same games."""
    gates, chooser = netlist.gates, random.Random(0)
    looking = np.array(gates.cone([netlist.terminal, *chain(*netlist.legal)]), np.int64)
    moving = np.array(gates.cone(netlist.next), np.int64)
    budget = _COMPILED_GATE_BUDGET if are_compiled() else _GATE_BUDGET
    turns = budget // (1 + len(looking) + len(moving) + len(netlist.true))
    wires = Wires(gates)
    state = [_ALL_GAMES * (fluent in netlist.initial_state) for fluent in netlist.fluents]
    states, playing, made, going = [], [], [], _ALL_GAMES
    for _ in range(min(max(turns, _FEWEST_TURNS), _MOST_TURNS)):
        wires.set(netlist.true, state)
        wires.work_out(looking)
        going &= ~int(wires.values[netlist.terminal])
        for legal, does in zip(netlist.legal, netlist.does, strict=True):
            chosen = _choose(wires.get(legal), chooser)
            going &= sum(chosen)
            wires.set(does, chosen)
        states.append(state)
        made.append(wires.get(chain(*netlist.does)))
        playing.append(going)
        if not going:
            break
        wires.work_out(moving)
        state = wires.get(netlist.next)
    return Sample(*(np.array(each, np.uint32) for each in (states, playing, made)))


class Wires:
    """The value of each signal in every sample game: an integer with a bit for each game."""

    def __init__(self, gates: Gates) -> None:
        self._nodes = gates.as_array().T.copy()
        self.values = np.tile([0, _ALL_GAMES], len(gates.nodes))

    def get(self, signals: Iterable[Signal]) -> list[int]:
        return list(self.values[list(signals)].tolist())

    def set(self, inputs: Sequence[Signal], values: Sequence[int]) -> None:
        signals, games = np.array(inputs, np.int64), np.array(values, np.int64)
        self.values[signals], self.values[signals + 1] = games, games ^ _ALL_GAMES

    def work_out(self, cone: Numbers) -> None:
        self.values = _work_out(np.asarray(cone), *self._nodes, self.values)


@loop
def _work_out(
    cone: Numbers, kinds: Numbers, lefts: Numbers, rights: Numbers, values: Numbers
) -> Numbers:
    for node in cone:
        left, right = values[lefts[node]], values[rights[node]]
        value = left & right if kinds[node] == AND else left ^ right
        values[2 * node], values[2 * node + 1] = value, value ^ _ALL_GAMES
    return np.asarray(values, np.int64)


def _choose(legal: list[int], chooser: random.Random) -> list[int]:
    """Return the games that make each move."""
    possible = [move for move, games in enumerate(legal) if games]
    chosen = [0] * len(legal)
    for game in (1 << number for number in range(GAMES)):
        if options := [move for move in possible if legal[move] & game]:
            chosen[chooser.choice(options)] |= game
    return chosen


def find_stages(sample: Sample, most: int = MOST_STAGES) -> list[Stage]:
    """Add fluents greedily, while the stages are few and most lanes still move at each step."""
    playing = _by_game(sample.playing)
    fluents: list[int] = []
    labels = np.where(playing, 0, _OVER)
    for fluent in _changeable(sample):
        finer = np.where(
            playing, labels | _by_game(sample.states[:, fluent]) << len(fluents), _OVER
        )
        if len(_common(finer)) <= most and share_in_step(finer) >= _LEAST_IN_STEP:
            fluents.append(fluent)
            labels = finer
    return [
        {fluent: bool(label >> place & 1) for place, fluent in enumerate(fluents)}
        for label in _common(labels)
        if fluents
    ]


def _by_game(games: NDArray[np.uint32]) -> NDArray[np.int64]:
    """Spread [turns] bit sets out to [turns, games]."""
    return games[:, None].astype(np.int64) >> np.arange(GAMES) & 1


def _changeable(sample: Sample) -> list[int]:
    flips = (sample.states[1:] ^ sample.states[:-1]) & sample.playing[1:, None]
    changes = np.bitwise_count(flips).sum(axis=0, dtype=np.int64)
    least = _LEAST_CHANGE * np.bitwise_count(sample.playing[1:]).sum()
    ranked = np.argsort(-changes, kind="stable")[:_CANDIDATES].tolist()
    return [fluent for fluent in ranked if changes[fluent] > least]


def _common(labels: NDArray[np.int64]) -> list[int]:
    seen, counts = np.unique(labels[labels != _OVER], return_counts=True)
    return list(seen[counts >= _LEAST_SHARE * counts.sum()].tolist())


def share_in_step(labels: NDArray[np.int64]) -> float:
    """Return how many of the games move at a step, if the fullest stage always goes next."""
    lengths = (labels != _OVER).sum(axis=0)
    turns = np.zeros_like(lengths)
    chances = 0
    while len(games := np.flatnonzero(turns < lengths)):
        now = labels[turns[games], games]
        seen, counts = np.unique(now, return_counts=True)
        turns[games[now == seen[counts.argmax()]]] += 1
        chances += len(games)
    return float(lengths.sum() / max(chances, 1))
