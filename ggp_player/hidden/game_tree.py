"""Every history of a small game, as arrays, with the information sets that they fall into."""

import time
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gdl import Game, runs
from gdl.simulator import Expansion, Simulator
from ggp_player.hidden.keys import Hasher, Keys, nth_joint_moves

NO_ARM = -1
"""Of chance, and of a role without a choice."""

_MOST_STATE_BYTES = 2**27
_PROLOG_BATCH = 64


class Histories(NamedTuple):
    """A history is a sequence of joint moves. They are in order of length, the empty one first."""

    parents: NDArray[np.int64]
    """[histories] The history one move shorter."""
    arms: NDArray[np.int64]
    """[histories, roles] Each role's choice in the last joint move."""
    chances: NDArray[np.float64]
    """[histories] With which chance made its part of that move."""
    goals: NDArray[np.float64]
    """[histories, roles] 0 where play goes on."""
    joint_moves: NDArray[np.int32]
    """[histories, roles]"""


class InformationSets(NamedTuple):
    """Those in which a role has a choice. Each has a run of *arms*, one for each legal move."""

    roles: NDArray[np.int64]
    keys: Keys
    counts: NDArray[np.int64]
    examples: NDArray[np.int64]
    """One of its histories."""
    moves: NDArray[np.int32]
    """[arms]"""


class GameTree(NamedTuple):
    simulator: Simulator
    histories: Histories
    sets: InformationSets
    turn_starts: list[int]
    """The first history of each length, and then their number."""


def game_tree(engine: Game, most: int, deadline: float) -> GameTree | None:
    """Return None if there are over `most` histories, or if time runs out."""
    most, roles = min(most, _MOST_STATE_BYTES // engine.state_bytes), len(engine.roles)
    simulator, chance = engine.simulator(most), engine.rulesheet.chance_role
    hasher, expansion = Hasher(simulator), simulator.store(0, engine.initial_state)
    keys, nothing = np.zeros((1, roles), np.uint64), np.zeros((1, roles), np.int32)
    goals = _goals(simulator, expansion)
    levels = [
        Histories(np.zeros(1, np.int64), np.full((1, roles), NO_ARM), np.ones(1), goals, nothing)
    ]
    turn_starts, sets, arm_count = [0, 1], list[InformationSets](), 0
    while (totals := expansion.legal_counts.prod(axis=1, dtype=np.float64)).any():
        first, end = turn_starts[-2:]
        if end + totals.sum() > most:
            return None
        counts, starts = expansion.legal_counts, runs.starts(expansion.legal_counts)
        rows = runs.owners(sizes := totals.astype(np.int64))
        choices = nth_joint_moves(counts[rows], runs.spans(np.zeros_like(sizes), sizes))
        joint_moves = expansion.legal_moves[starts[rows] + choices]
        arms = np.full_like(choices, NO_ARM)
        for role in (role for role in range(roles) if role != chance):
            own, first_arms = _sets_of(role, expansion, keys[:, role])
            sets.append(own._replace(examples=first + own.examples))
            has_choice = first_arms[rows] != NO_ARM
            arms[has_choice, role] = (arm_count + first_arms[rows] + choices[:, role])[has_choice]
            arm_count += len(own.moves)
        parents, children = (first + rows).astype(np.int32), np.arange(end, end + len(rows))
        parts, batch = [], len(rows) if engine.engine == "circuit" else _PROLOG_BATCH
        for part in (slice(start, start + batch) for start in range(0, len(rows), batch)):
            if time.monotonic() > deadline:
                return None
            step = parents[part], joint_moves[part]
            after = simulator.expand(*step, children[part].astype(np.int32))
            parts.append((hasher.after(keys[rows[part]], *step), *after))
        keys, *columns = map(np.concatenate, zip(*parts, strict=True))
        chances = np.ones(len(rows)) if chance is None else 1 / counts[rows, chance]
        expansion = Expansion(*columns)
        levels.append(
            Histories(first + rows, arms, chances, _goals(simulator, expansion), joint_moves)
        )
        turn_starts.append(end + len(rows))
    sets = sets or [_sets_of(0, expansion, keys[:, 0])[0]]
    return GameTree(
        simulator,
        Histories(*map(np.concatenate, zip(*levels, strict=True))),
        InformationSets(*map(np.concatenate, zip(*sets, strict=True))),
        turn_starts,
    )


def _goals(simulator: Simulator, expansion: Expansion) -> NDArray[np.float64]:
    is_stuck = ~(expansion.is_open | expansion.terminal)
    return expansion.goals + simulator.unfinished_goal * is_stuck[:, None]


def _sets_of(role: int, expansion: Expansion, keys: Keys) -> tuple[InformationSets, runs.Places]:
    """Return one turn's sets of a role, and the first arm of each row's, counted from 0.

    Unsound rules may give one key different legal moves. The role is then taken to know them.
    """
    rows = np.flatnonzero(expansion.is_open & (expansion.legal_counts[:, role] > 1))
    counts = expansion.legal_counts[rows, role].astype(np.int64)
    starts = runs.starts(expansion.legal_counts)[rows, role]
    moves = expansion.legal_moves[runs.spans(starts, counts)].astype(np.uint64) + np.uint64(1)
    legal_keys = runs.reduced(
        np.add, (moves * np.uint64(0x9E3779B97F4A7C15)) ** np.uint64(3), counts
    )
    _, firsts, same = np.unique(keys[rows] + legal_keys, True, True)
    first_arms = np.full(len(keys), NO_ARM)
    first_arms[rows] = runs.starts(counts[firsts])[same]
    sets = InformationSets(
        np.full(len(firsts), role),
        keys[rows[firsts]],
        counts[firsts],
        rows[firsts],
        expansion.legal_moves[runs.spans(starts[firsts], counts[firsts])],
    )
    return sets, first_arms
