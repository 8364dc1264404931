"""Monte Carlo tree search over information sets (Cowling, Powley and Whitehouse, 2012).

Each descent starts in a state drawn from the belief. Every role chooses by UCB1 at a node of its
own information set, so it cannot act on what it has not seen, and a move that brings percepts is
worth what can later be made of them. A batch of descents goes down together, with virtual loss.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gdl import runs
from gdl.jit import inlined, kernel, random_below, scramble
from gdl.policy import NO_ROLE
from gdl.simulator import Expansion
from gdl.walk import Walk
from ggp_player.hidden.belief import Belief
from ggp_player.hidden.keys import Keys
from ggp_player.search.evaluation import mean_goals
from ggp_player.search.settings import MoveStatistics

_NO_ARM = -1
_ARMS_PER_NODE = 8
_BYTES_PER_NODE = 2 * 12 + 8 * _ARMS_PER_NODE
_MOST_NODES = 2**19
_MOST_TURNS = 100
"""Of a descent."""
_JITTER_STEPS = 1024


class Nodes(NamedTuple):
    """The information sets of all roles, in a hash table. The arms of each lie side by side."""

    keys: Keys
    """[buckets] 0 in an empty one."""
    first_arms: NDArray[np.int32]
    """[buckets]"""
    visits: NDArray[np.float32]
    """[arms]"""
    means: NDArray[np.float32]
    """[arms] Of the goals, with a 0 for each descent that is still under way."""
    used: NDArray[np.int64]
    """[2] Buckets, and arms."""


@inlined
def _first_arm(nodes: Nodes, key: np.uint64, moves: int) -> int:
    """Find a node, or make it. Returns _NO_ARM if there is no room."""
    mask = np.uint64(len(nodes.keys) - 1)
    bucket, key = key >> np.uint64(32) & mask, key | np.uint64(1)
    while nodes.keys[bucket] and nodes.keys[bucket] != key:
        bucket = (bucket + np.uint64(1)) & mask
    if not nodes.keys[bucket]:
        if 2 * nodes.used[0] >= len(nodes.keys) or nodes.used[1] + moves > len(nodes.visits):
            return _NO_ARM
        nodes.keys[bucket], nodes.first_arms[bucket] = key, nodes.used[1]
        nodes.used[0] += 1
        nodes.used[1] += moves
    return int(nodes.first_arms[bucket])


@inlined
def _by_ucb1(nodes: Nodes, first: int, moves: int, c: float, random_state: Keys) -> int:
    """`c` is varied at random, or roles that cannot see each other would explore in step."""
    total = 1.0
    for arm in range(first, first + moves):
        total += nodes.visits[arm]
    reach = c * (0.5 + random_below(_JITTER_STEPS, random_state) / _JITTER_STEPS)
    reach *= math.sqrt(math.log(total))
    best, best_score, move = 0, -math.inf, random_below(moves, random_state)
    for _ in range(moves):
        move = move + 1 if move + 1 < moves else 0
        if not nodes.visits[first + move]:
            return move
        score = nodes.means[first + move] + reach / math.sqrt(nodes.visits[first + move])
        if score > best_score:
            best, best_score = move, score
    return best


@kernel
def _select(
    nodes: Nodes,
    expansion: Expansion,
    keys: Keys,
    chance_role: int,
    c: float,
    random_state: Keys,
    places: runs.Places,
    arms: runs.Places,
) -> None:
    """Fill `places` in the legal moves and `arms`, both [rows, roles]. Adds a visit to each arm."""
    start = 0
    for row in range(len(keys)):
        for role in range(keys.shape[1]):
            moves, first = expansion.legal_counts[row, role], _NO_ARM
            if moves > 1 and role != chance_role:
                # Unsound rules may give one information set different legal moves.
                key = scramble(keys[row, role] + np.uint64(role))
                for move in expansion.legal_moves[start : start + moves]:
                    key = key * np.uint64(31) + np.uint64(move)
                first = _first_arm(nodes, scramble(key), moves)
            if first == _NO_ARM:
                choice, arms[row, role] = random_below(moves, random_state), _NO_ARM
            else:
                choice = _by_ucb1(nodes, first, moves, c, random_state)
                arm = arms[row, role] = first + choice
                nodes.visits[arm] += 1
                nodes.means[arm] -= nodes.means[arm] / nodes.visits[arm]
            places[row, role] = start + choice
            start += moves


class InformationSetSearch:
    """Its nodes are kept from turn to turn, until half of the room for them is taken."""

    def __init__(self, belief: Belief, exploration: float, memory_bytes: int) -> None:
        self._belief, self._exploration, self.filter = belief, float(exploration), belief.filter
        chance = self.filter.engine.rulesheet.chance_role
        self._chance_role = NO_ROLE if chance in (None, belief.role) else chance or 0
        self._room = 1 << int(math.log2(min(max(memory_bytes / _BYTES_PER_NODE, 64), _MOST_NODES)))
        self._random_state = belief.generator.integers(2**63, size=1, dtype=np.uint64)
        self._nodes = self._new_nodes()
        self.begin_turn()

    @property
    def node_count(self) -> int:
        return int(self._nodes.used[0])

    @property
    def most_descents(self) -> int:
        """In one round."""
        return min(self.filter.simulator.lanes, len(self.filter.scratch))

    def begin_turn(self) -> None:
        self._first_moves: dict[int, list[float]] = {}
        if (2 * self._nodes.used > (self._room, len(self._nodes.visits))).any():
            self._nodes = self._new_nodes()

    def moves(self) -> list[MoveStatistics]:
        """Return our moves as this turn's descents found them, the most visited first."""
        move = self.filter.simulator.move
        found = (
            MoveStatistics(move(m), int(n), sum_ / n) for m, (n, sum_) in self._first_moves.items()
        )
        return sorted(found, key=lambda each: (-each.visits, -(each.value or 0), each.move))

    def play_round(self, descents: int, deadline: float) -> None:
        """A descent ends once we have made a move for the first time, and is then played out."""
        simulator, role = self.filter.simulator, self._belief.role
        particles = self._belief.particles
        rows = self._belief.generator.choice(len(particles.handles), descents, p=particles.weights)
        starts, keys, scratch = particles.handles[rows], particles.keys[rows], self.filter.scratch
        walk = Walk(simulator, starts, simulator.describe(starts), scratch)
        taken: list[tuple[runs.Places, runs.Places]] = []
        is_leaf, needs_playout = np.zeros(descents, np.bool_), np.zeros(descents, np.bool_)
        for turn in range(_MOST_TURNS + 1):
            is_leaf |= turn == _MOST_TURNS
            needs_playout[walk.games[walk.is_open & is_leaf]] = True
            if not (goes_on := walk.is_open & ~is_leaf).any():
                break
            places, arms = self._choose(walk.expansion, keys, goes_on)
            joint_moves = walk.expansion.legal_moves[places[goes_on]]
            if not turn:
                first_moves, beginners = joint_moves[:, role], walk.games[goes_on]
            taken.append((walk.games[goes_on], arms[goes_on]))
            own_arms = arms[goes_on, role]
            had_choice = walk.expansion.legal_counts[goes_on, role] > 1
            is_leaf = had_choice & ((own_arms == _NO_ARM) | (self._nodes.visits[own_arms] <= 1))
            keys = self.filter.hasher.after(keys[goes_on], walk.handles[goes_on], joint_moves)
            walk.step(places, goes_on)
        if len(leaves := scratch[:descents][needs_playout]):
            seed = int(self._belief.generator.integers(2**63))
            playouts = simulator.play_out(leaves, 1, seed=seed, deadline=deadline)
            walk.goals[needs_playout] = mean_goals(simulator, playouts, 1)
        for games, arms in taken:
            has_arm = arms != _NO_ARM
            gains = walk.goals[games][has_arm] / self._nodes.visits[arms[has_arm]]
            np.add.at(self._nodes.means, arms[has_arm], gains.astype(np.float32))
        if taken:
            self._note_first_moves(first_moves, walk.goals[beginners, role])

    def _choose(
        self, expansion: Expansion, keys: Keys, goes_on: NDArray[np.bool_]
    ) -> tuple[runs.Places, runs.Places]:
        """Return places and arms [rows, roles], which mean nothing where a descent has ended."""
        counts, starts = expansion.legal_counts, runs.starts(expansion.legal_counts)
        kept = counts * goes_on[:, None]
        listed = runs.spans(starts.ravel(), kept.ravel())
        asked = expansion._replace(legal_counts=kept, legal_moves=expansion.legal_moves[listed])
        places, arms = np.empty((2, *keys.shape), np.int64)
        settings = self._chance_role, self._exploration, self._random_state
        _select(self._nodes, asked, keys, *settings, places, arms)
        return places - runs.starts(kept) + starts, arms

    def _note_first_moves(self, moves: NDArray[np.int32], goals: NDArray[np.float64]) -> None:
        numbers, same, counts = np.unique(moves, return_inverse=True, return_counts=True)
        for move, *gains in zip(numbers.tolist(), counts, np.bincount(same, goals), strict=True):
            totals = self._first_moves.setdefault(move, [0.0, 0.0])
            totals[:] = totals[0] + float(gains[0]), totals[1] + float(gains[1])

    def _new_nodes(self) -> Nodes:
        buckets, arms = 2 * self._room, _ARMS_PER_NODE * self._room
        return Nodes(
            np.zeros(buckets, np.uint64),
            np.zeros(buckets, np.int32),
            np.zeros(arms, np.float32),
            np.zeros(arms, np.float32),
            np.zeros(2, np.int64),
        )
