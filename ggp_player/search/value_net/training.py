"""Self-play, whose positions are labelled by TD(lambda) (Sutton, 1988) on a search of one turn.

The games go on side by side. A role that chooses alone makes one of the moves whose children it
values most, or now and then a random one. Roles that choose at once draw their moves from the
policy, and one of them tries others against the same rivals' moves. The policy is taught the best
of what was tried.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gdl.by_reference import by_reference
from gdl.circuit.runtime.positions import (
    LANES,
    NOBODY,
    SEVERAL,
    Children,
    Positions,
    Stepper,
    find_chooser,
    is_terminal,
    new_children,
    work_out,
)
from gdl.jit import inlined, kernel, random_below, subkernel
from gdl.simulator import BEST_GOAL
from ggp_player.search.value_net import candidates
from ggp_player.search.value_net.forward import (
    Activity,
    evaluate,
    list_inputs,
    new_activity,
    role_to_move,
)
from ggp_player.search.value_net.gradient import Lesson, Rates
from ggp_player.search.value_net.lookahead import ALL_MOVES, back_up_row
from ggp_player.search.value_net.net import Net, Numbers, Values
from ggp_player.search.value_net.replay import (
    FIRST_MOVE,
    MOVER,
    TRIED,
    Experience,
    copy_example,
    copy_row,
    learn_from,
    new_experience,
)

_GAMES = 128
_STRETCH = 96
"""Turns. A longer game is labelled a stretch at a time, from the net's value at the end of each."""
_MOST_TURNS = 1000
REPLAY_BYTES = 2**23
_FEWEST_RANDOM_TURNS, _MOST_RANDOM_TURNS = 4, 24
"""At the start of each game, so that the games differ. Most have few."""
_WILD_SHARE = 4
"""One candidate in so many is drawn at random."""
_CATCHING_UP = 3
"""Learning goes at most so many times as fast as play. Else games that end together stall it."""
_ONE = np.uint64(1)

# The places of `SelfPlay.counters`.
NEXT_GAME, LABELLED, STEPS_OWED = range(3)


class Pace(NamedTuple):
    rates: Rates
    replays: float
    """Steps of learning for each new position."""
    decay: float
    """Lambda: how much of a label comes from the next position's label, and not from its value."""
    moves_per_random_move: int
    tolerance: float
    """A role draws its move from those that lag by at most this share of the mean lag."""


@by_reference
class SelfPlay(NamedTuple):
    """One thread's games, and what they have brought."""

    positions: Positions
    """[games] Where each stands."""
    turns: Numbers
    choosers: Numbers
    triers: Numbers
    """[games] Who chooses, as `find_chooser` says; and whose moves are tried."""
    history: Experience
    """[games * stretch] The positions without a label yet, valued by their children."""
    next_values: Values
    """[games * stretch] The net's values of the child to which each led."""
    decays: NDArray[np.float32]
    """[games * stretch] How much of that child's error belongs to each; 0 after a random move."""
    replay: Experience
    """The latest labelled positions, in a ring."""
    counters: NDArray[np.int64]
    children: Children
    child_values: Values
    activity: Activity


def new_self_play(net: Net, stepper: Stepper, start: Positions, seed: int) -> SelfPlay:
    children, history = new_children(stepper, LANES + 1), new_experience(net, _GAMES * _STRETCH)
    example_bytes = sum(each[0].nbytes for each in history)
    return SelfPlay(
        np.repeat(start, _GAMES, axis=0),
        turns=np.zeros(_GAMES, np.int32),
        choosers=np.zeros(_GAMES, np.int32),
        triers=np.zeros(_GAMES, np.int32),
        history=history,
        next_values=np.zeros_like(history.values),
        decays=np.zeros(_GAMES * _STRETCH, np.float32),
        replay=new_experience(net, max(REPLAY_BYTES // example_bytes, _STRETCH)),
        counters=np.zeros(3, np.int64),
        children=children,
        child_values=np.zeros(children.joint_moves.shape, np.float32),
        activity=new_activity(net, children, seed),
    )


@kernel
def play_and_learn(
    net: Net,
    stepper: Stepper,
    start: Positions,
    games: SelfPlay,
    lesson: Lesson,
    chance_role: int,
    pace: Pace,
    evaluations: int,
) -> int:
    """Play on until about so many children have been evaluated, and return how many were.

    New games begin at `start`, which must be open.
    """
    children, counters, done = games.children, games.counters, 0
    while done < evaluations:
        first_game = counters[NEXT_GAME]
        _ask_for_children(net, stepper, games, chance_role)
        work_out(stepper, games.positions, children)
        evaluate(net, stepper, children, games.activity, games.child_values)
        done, first, labelled = done + children.used[0] + 1, 0, counters[LABELLED]
        for turn in range(first_game, counters[NEXT_GAME]):
            game, end = turn % _GAMES, first
            while end < children.used[0] and children.parents[end] == game:
                end += 1
            if not _play_turn(net, stepper, games, chance_role, pace, game, first, end):
                games.turns[game] = 0
                copy_row(start, 0, games.positions, game)
            first = end
        counters[STEPS_OWED] += int(pace.replays * (counters[LABELLED] - labelled))
        most = int(_CATCHING_UP * pace.replays * (counters[NEXT_GAME] - first_game))
        steps = min(counters[STEPS_OWED], most)
        counters[STEPS_OWED] -= steps
        known = min(counters[LABELLED], len(games.replay.values))
        learn_from(net, games.activity, lesson, games.replay, known, steps, pace.rates)
    return done


@subkernel
def _ask_for_children(net: Net, stepper: Stepper, games: SelfPlay, chance_role: int) -> None:
    """Take the games in turn, for as long as their children fit in one pass of the circuit."""
    children, activity, counts = games.children, games.activity, games.children.legal_counts
    most = int(net.shape.candidates[0]) if net.shape.candidates[0] else ALL_MOVES
    children.used[0] = 0
    for _ in range(_GAMES):
        game, first = games.counters[NEXT_GAME] % _GAMES, children.used[0]
        role = chooser = find_chooser(stepper, games.positions, game, children)
        while role == SEVERAL or (chooser == SEVERAL and (counts[role] < 2 or role == chance_role)):
            role = random_below(len(counts), activity.random_state)
        if first and role >= 0 and first + min(counts[role], most) + 1 > LANES:
            return
        games.counters[NEXT_GAME] += 1
        games.choosers[game], games.triers[game] = chooser, role
        if chooser == SEVERAL or (chooser >= 0 and counts[role] > most):
            candidates.score_moves(net, games.positions, game, children, activity, chance_role)
        if chooser == SEVERAL:
            candidates.draw_joint_move(children, activity)
            candidates.add_child(children, activity, game, role, activity.joint_move[role])
        elif chooser >= 0:
            candidates.first_joint_move(children, activity)
        if chooser >= 0 or (chooser == SEVERAL and net.shape.candidates[0]):
            tried = ALL_MOVES if role == chance_role else most
            candidates.add_candidates(children, activity, game, role, tried, most // _WILD_SHARE)


@subkernel
def _play_turn(
    net: Net,
    stepper: Stepper,
    games: SelfPlay,
    chance_role: int,
    pace: Pace,
    game: int,
    first: int,
    end: int,
) -> bool:
    """Move to one of the children from `first` to `end`. Return whether the game goes on."""
    chooser, turn, history = games.choosers[game], games.turns[game], games.history
    row, random_state = game * _STRETCH + turn % _STRETCH, games.activity.random_state
    _note_position(net, stepper, games, game, row)
    goes_on = chooser != NOBODY
    if goes_on:
        role, is_chance, is_drawn = games.triers[game], chooser == chance_role, chooser == SEVERAL
        if net.shape.candidates[0] and role != chance_role:
            _note_best_moves(net, games, row, role, first + is_drawn, end)
        if is_drawn:
            end = first + 1
        back_up_row(games.child_values, first, end, role, is_chance, history.values, row)
        explores = not random_below(pace.moves_per_random_move, random_state)
        is_random = (explores or turn < _random_turns(game)) and end - first > 1
        if is_chance or is_random:
            child = first + random_below(end - first, random_state)
        else:
            child = _good_child(games, role, history.values[row, role], pace.tolerance, first, end)
        games.decays[row] = 1 if is_chance else pace.decay * (not is_random)
        copy_row(games.child_values, child, games.next_values, row)
        copy_row(games.children.positions, child, games.positions, game)
        goes_on = turn < _MOST_TURNS and not is_terminal(stepper, games.positions, game)
    else:
        history.values[row] = stepper.unfinished_goal / BEST_GOAL
    games.turns[game] += 1
    if not goes_on or games.turns[game] % _STRETCH == 0:
        _keep_labelled(games, game * _STRETCH, row)
    return bool(goes_on)


@inlined
def _random_turns(game: int) -> int:
    more = (_MOST_RANDOM_TURNS - _FEWEST_RANDOM_TURNS) * game**3 // _GAMES**3
    return _FEWEST_RANDOM_TURNS + more


@inlined
def _good_child(
    games: SelfPlay, role: int, best: float, tolerance: float, first: int, end: int
) -> int:
    mean = games.child_values[first:end, role].mean()
    lowest, child, count = best - tolerance * (best - mean), first, 0
    for each in range(first, end):
        if games.child_values[each, role] >= lowest:
            count += 1
            child = child if random_below(count, games.activity.random_state) else each
    return child


@inlined
def _note_position(net: Net, stepper: Stepper, games: SelfPlay, game: int, row: int) -> None:
    history, inputs = games.history, games.activity.inputs
    history.inputs[row] = 0
    for number in inputs[: list_inputs(net, games.positions, game, inputs)]:
        history.inputs[row, number >> 6] |= _ONE << np.uint64(number & 63)
    history.notes[row, MOVER] = role_to_move(net, stepper, games.positions, game)
    history.notes[row, TRIED] = 0


@inlined
def _note_best_moves(net: Net, games: SelfPlay, row: int, role: int, first: int, end: int) -> None:
    """Give the moves that were tried chances by their values, on the scale of how those differ."""
    history, best, mean, odds = games.history, 0.0, 0.0, 0.0
    for child in range(first, end):
        value = games.child_values[child, role]
        best, mean = max(best, value), mean + value / (end - first)
    if best - mean > 1e-4:
        history.notes[row, TRIED] = end - first
        for place in range(end - first):
            move = games.children.joint_moves[first + place, role]
            lag = (best - games.child_values[first + place, role]) / (best - mean)
            history.notes[row, FIRST_MOVE + place] = net.wiring.moves[move]
            history.chances[row, place] = math.exp(-3 * lag)
            odds += history.chances[row, place]
        for place in range(end - first):
            history.chances[row, place] /= odds


@inlined
def _keep_labelled(games: SelfPlay, first: int, last: int) -> None:
    """Label a stretch of a game with its lambda-returns, from the end backwards.

    Only the error in a child's value is passed back, so the luck of the dice is left out.
    """
    labels, replay = games.history.values, games.replay
    for row in range(last, first - 1, -1):
        for role in range(labels.shape[1] if row < last else 0):
            error = labels[row + 1, role] - games.next_values[row, role]
            labels[row, role] += games.decays[row] * error
        copy_example(games.history, row, replay, games.counters[LABELLED] % len(replay.values))
        games.counters[LABELLED] += 1
