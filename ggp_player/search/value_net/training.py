"""Teach the value net by TD(lambda) (Sutton, 1988), in games that it plays against itself.

The games go on side by side. Each role makes the move whose child it values most, or now and then
a random one. Chance always moves at random, and so do roles that choose at the same time. When a
game ends, its positions are labelled and kept, and the net learns from some that were kept before.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gdl.circuit.runtime.positions import (
    LANES,
    NOBODY,
    SEVERAL,
    Children,
    Positions,
    Stepper,
    add_children,
    find_chooser,
    is_terminal,
    new_children,
    work_out,
)
from gdl.jit import inlined, kernel, random_below, subkernel
from gdl.simulator import BEST_GOAL
from ggp_player.search.tree.memory_hints import prefetch
from ggp_player.search.value_net.lookahead import back_up_row
from ggp_player.search.value_net.net import ValueNet, Values, evaluate_children, learn

_GAMES = 128
_STRETCH = 96
"""Turns. A longer game is labelled a stretch at a time, from the net's value at the end of each."""
_MOST_TURNS = 1000
REPLAY_BYTES = 2**23
_DECAY = 0.7
"""Lambda: how much of a label comes from the next position's label, and not from its value."""
_MOVES_PER_RANDOM_MOVE = 20
_RANDOM_TURNS = 4
"""At the start of each game, so that the games differ."""
_REPLAYS = 2
"""Steps of learning for each new position."""


class Games(NamedTuple):
    """The games of self-play that are under way."""

    positions: Positions
    """[games] Where each stands."""
    turns: NDArray[np.int32]
    choosers: NDArray[np.int32]
    """[games]"""
    history: Positions
    """[games * stretch] The positions that have no label yet."""
    backed_up: Values
    """[games * stretch] Their values by their children."""
    follows_on: NDArray[np.bool_]
    """[games * stretch] False where a role explored, so that the sequel says nothing of them."""
    next_game: NDArray[np.int64]
    random_state: NDArray[np.uint64]
    """[1] each."""
    children: Children
    child_values: Values


class Replay(NamedTuple):
    """The latest labelled positions, in a ring."""

    positions: Positions
    labels: Values
    total: NDArray[np.int64]
    """[1] Of all that were ever kept."""


def new_games(stepper: Stepper, start: Positions, seed: int) -> Games:
    children, rows = new_children(stepper, LANES), _GAMES * _STRETCH
    roles = children.joint_moves.shape[1]
    return Games(
        positions=np.repeat(start, _GAMES, axis=0),
        turns=np.zeros(_GAMES, np.int32),
        choosers=np.zeros(_GAMES, np.int32),
        history=np.zeros((rows, start.shape[1]), np.uint64),
        backed_up=np.zeros((rows, roles), np.float32),
        follows_on=np.zeros(rows, np.bool_),
        next_game=np.zeros(1, np.int64),
        random_state=np.array([seed], np.uint64),
        children=children,
        child_values=np.zeros((len(children.parents), roles), np.float32),
    )


def new_replay(start: Positions, roles: int) -> Replay:
    rows = max(REPLAY_BYTES // start.nbytes, _STRETCH)
    positions = np.zeros((rows, start.shape[1]), np.uint64)
    return Replay(positions, np.zeros((rows, roles), np.float32), np.zeros(1, np.int64))


@kernel
def play_and_learn(
    net: ValueNet,
    stepper: Stepper,
    start: Positions,
    games: Games,
    replay: Replay,
    chance_role: int,
    rate: float,
    evaluations: int,
) -> int:
    """Play on until about so many children have been evaluated, and return how many were.

    New games begin at `start`, which must be open.
    """
    children, done = games.children, 0
    while done < evaluations:
        first_game = games.next_game[0]
        _ask_for_children(stepper, games)
        work_out(stepper, games.positions, children)
        evaluate_children(net, stepper, children, games.child_values)
        done, first, kept = done + children.used[0] + 1, 0, replay.total[0]
        for turn in range(first_game, games.next_game[0]):
            game, end = turn % _GAMES, first
            while end < children.used[0] and children.parents[end] == game:
                end += 1
            if not _play_turn(stepper, games, replay, chance_role, game, first, end):
                games.turns[game] = 0
                _copy_row(start, 0, games.positions, game)
            first = end
        _learn_from_replay(net, games, replay, _REPLAYS * (replay.total[0] - kept), rate)
    return done


@subkernel
def _learn_from_replay(
    net: ValueNet, games: Games, replay: Replay, steps: int, rate: float
) -> None:
    known, row = min(replay.total[0], len(replay.positions)), 0
    for step in range(steps + 1):
        # Each row is fetched while the net learns from the one before.
        coming = random_below(known, games.random_state)
        prefetch(replay.positions, coming)
        prefetch(replay.labels, coming)
        if step:
            learn(net, replay.positions, replay.labels, row, rate)
        row = coming


@subkernel
def _ask_for_children(stepper: Stepper, games: Games) -> None:
    """Take the games in turn, for as long as their children fit in one pass of the circuit."""
    children = games.children
    children.used[0] = 0
    for _ in range(_GAMES):
        game, first = games.next_game[0] % _GAMES, children.used[0]
        chooser = games.choosers[game] = find_chooser(stepper, games.positions, game, children)
        wanted = children.legal_counts[chooser] if chooser >= 0 else 1
        if first and first + wanted > LANES:
            return
        games.next_game[0] += 1
        if chooser >= 0:
            add_children(children, game, chooser)
        elif chooser == SEVERAL:
            children.parents[first], listed = game, 0
            for role, count in enumerate(children.legal_counts):
                place = listed + random_below(count, games.random_state)
                children.joint_moves[first, role], listed = (
                    children.legal_moves[place],
                    listed + count,
                )
            children.used[0] += 1


@subkernel
def _play_turn(
    stepper: Stepper,
    games: Games,
    replay: Replay,
    chance_role: int,
    game: int,
    first: int,
    end: int,
) -> bool:
    """Move to one of the children from `first` to `end`. Return whether the game goes on."""
    chooser, turn = games.choosers[game], games.turns[game]
    row = game * _STRETCH + turn % _STRETCH
    _copy_row(games.positions, game, games.history, row)
    goes_on = chooser != NOBODY
    if goes_on:
        is_chance = (chooser == SEVERAL) | (chooser == chance_role)
        child = best = back_up_row(
            games.child_values, first, end, max(chooser, 0), is_chance, games.backed_up, row
        )
        explores = not random_below(_MOVES_PER_RANDOM_MOVE, games.random_state)
        if is_chance or explores or turn < _RANDOM_TURNS:
            child = first + random_below(end - first, games.random_state)
        games.follows_on[row] = is_chance or child == best
        _copy_row(games.children.positions, child, games.positions, game)
        goes_on = turn < _MOST_TURNS and not is_terminal(stepper, games.positions, game)
    else:
        games.backed_up[row] = stepper.unfinished_goal / BEST_GOAL
    games.turns[game] += 1
    if not goes_on or games.turns[game] % _STRETCH == 0:
        _keep_labelled(games, replay, game * _STRETCH, row)
    return bool(goes_on)


@inlined
def _keep_labelled(games: Games, replay: Replay, first: int, last: int) -> None:
    """Label a stretch of a game with its lambda-returns, from the end backwards."""
    labels = games.backed_up
    for row in range(last, first - 1, -1):
        place = replay.total[0] % len(replay.positions)
        for role in range(labels.shape[1]):
            if row < last and games.follows_on[row]:
                labels[row, role] += _DECAY * (labels[row + 1, role] - labels[row, role])
            replay.labels[place, role] = labels[row, role]
        _copy_row(games.history, row, replay.positions, place)
        replay.total[0] += 1


@inlined
def _copy_row(source: Positions, row: int, target: Positions, place: int) -> None:
    for word in range(source.shape[1]):
        target[place, word] = source[row, word]
