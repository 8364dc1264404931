"""Tell the fluents that a player needs to see from the rules' bookkeeping."""

import itertools
from collections.abc import Collection, Sequence

from gdl import Term
from gdl.terms import Signature
from ggp_player.boards.board import Board
from ggp_player.boards.clicks import find_namings
from ggp_player.boards.inferring.axes import split_number
from ggp_player.boards.wording.names import is_of_time, is_tally
from ggp_player.boards.wording.survey import Survey

MOST_FACTS_OF_A_KIND = 20


def is_needed(survey: Survey, kind: Signature, present: Collection[Term]) -> bool:
    """Beside a board: pieces in hand, amounts that are always there, and a phase.

    `present` are the fluents of that kind in a state, which the samples may have missed.
    """
    states = survey.sightings.get(kind, [[]])
    most, board = max(len(present), *map(len, states)), survey.board
    is_counter = kind in survey.clock.counters or (most == kind[1] == 1 and is_of_time(kind[0]))
    if is_counter or (kind in survey.turn_kinds and (board or kind[1] == 1)):
        return False
    if not board or (is_tally(kind[0]) and kind[1] and most <= len(survey.roles)):
        return True
    if most > MOST_FACTS_OF_A_KIND or not kind[1]:
        return False
    if _names_spots(board, fluents := {*present}.union(*states)):
        return False
    words = {arg.key for fluent in fluents for arg in fluent.args}
    words -= {role.key for role in survey.roles}
    if names := {word for word in words if not word.isdecimal()} & board.looks.keys():
        # With a file, as in `(moved_two wp e)`, it is a note about a piece on the board.
        coordinates = {word for key in board.spots for word in key.split() if not word.isdecimal()}
        return not (words - names) & coordinates
    if len(set(map(len, states))) > 1 or not states[0]:
        return False
    if not any(map(split_number, words)):
        return most == 1 < len(fluents)
    has_roles = any(survey.seat_named(e.name for e in f.subterms()) is not None for f in fluents)
    return has_roles or (len(fluents) > most and not (most == 1 and _is_stopwatch(states)))


def _names_spots(board: Board, fluents: Collection[Term]) -> bool:
    """A lone number is more likely an amount."""
    namings = find_namings(board, fluents)
    return any(not naming.key(each).isdecimal() for naming in namings for each in fluents)


def _is_stopwatch(states: Sequence[list[Term]]) -> bool:
    """It only ever goes up by one, or back to its start."""
    numbers = [number[1] for own in states if (number := split_number(own[0].args[-1].key))]
    return bool(numbers) and all(
        b in (a, a + 1, numbers[0]) for a, b in itertools.pairwise(numbers)
    )
