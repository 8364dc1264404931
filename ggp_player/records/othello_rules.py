"""How a game in one of Othello's notations meets the rules.

All write a move as its square, such as `f5`. That is the move whose arguments are `f 5` or `6 5`.
The first role is black.
"""

import re
import string

from gdl import Game, JointMove, Move, Rulesheet, State, Term
from gdl.game import LegalMoves
from gdl.rules import DOES
from gdl.shapes import find_shapes
from ggp_player.boards.presentation import presentation_of
from ggp_player.catalogue import opening_at
from ggp_player.errors import UsageError
from ggp_player.records.match_record import UNKNOWN_CLOCK, MatchRecord, describe_search
from ggp_player.records.othello import BLACK, EMPTY, WHITE, OthelloGame

MOST_UNWRITTEN_TURNS = 8
"""In a row. Rules in which passing never ends must not hold a replay up."""


def square_of(move: Move) -> str | None:
    arguments = " ".join(arg.key for arg in move.args)
    found = re.fullmatch(r"(?:([a-z])|([1-9]|1[0-9])) ([1-9][0-9]?)", arguments)
    return found and (found[1] or string.ascii_lowercase[int(found[2]) - 1]) + found[3]


def other_game(rulesheet: Rulesheet) -> UsageError:
    return UsageError(
        f"it is in Othello's notation, but {rulesheet.source} is not a game for two whose moves "
        "name a square"
    )


def start_of(written: OthelloGame, game: Game, side: int) -> State:
    """Return the state in which a game on `side` by `side` squares begins."""
    marks, initial, roles = written.board, game.initial_state, game.roles
    if written.size not in (None, side):
        raise UsageError(f"its board is {written.size} by {written.size}, not {side} by {side}")
    if not written.squares:
        raise UsageError("it has no moves")
    if marks is None:
        return initial
    if len(marks) != side**2 + 1 or not set(marks) <= {BLACK, WHITE, EMPTY}:
        raise UsageError(f"its board is not {side**2} of `-`, `*` and `O`, and who moves")
    discs = [each for each in initial if len(each.args) == 3 and each.args[2] in roles]
    if not discs:
        raise UsageError("the rules do not hold a disc as (cell COLUMN ROW ROLE)")
    rows = [str(number + 1) for number in range(side)]
    columns = rows if discs[0].args[0].key.isdecimal() else string.ascii_lowercase
    owners = {BLACK: roles[0], WHITE: roles[1]}
    state = [
        Term(discs[0].name, (Term(columns[place % side]), Term(rows[place // side]), owners[mark]))
        for place, mark in enumerate(marks[:-1])
        if mark != EMPTY
    ]
    mover = owners.get(marks[-1], roles[0])
    for fluent in initial.difference(discs):
        state.append(Term(fluent.name, [mover if arg == roles[0] else arg for arg in fluent.args]))
    return frozenset(state)


def as_match(written: OthelloGame, game: Game) -> MatchRecord:
    """Play the game through. If it has a start of its own, that is the `init` of its rules."""
    state = start_of(written, game, _side(game))
    states, turns = [state], []
    for number, square in enumerate(written.squares, 1):
        seats = [int(not written.is_black[number - 1])] if written.is_black else [0, 1]
        for _ in range(MOST_UNWRITTEN_TURNS + 1):
            if game.is_terminal(state):
                raise UsageError(f"move {number} comes after the end of the game")
            if not (moves := _turn(game.all_legal_moves(state), seats, square)):
                break
            state = game.next_state(state, moves)
            turns.append(moves)
            states.append(state)
            if square in map(square_of, moves):
                break
        if not moves or square not in map(square_of, moves):
            raise UsageError(f"move {number}, {square!r:.20}, is not legal")
    return record_of(game, states, turns)


def record_of(game: Game, states: list[State], turns: list[JointMove]) -> MatchRecord:
    """Return the record of a game for two that was read from some notation."""
    rules = opening_at(game.rulesheet, None if states[0] == game.initial_state else states[0])
    record = MatchRecord.begin(rules, [None, None], UNKNOWN_CLOCK, UNKNOWN_CLOCK)
    record.clear_turns()
    for moves in turns:
        record.add_moves(moves, [describe_search(None, 0) for _ in moves])
    for state in states:
        record.add_state(state)
    if game.is_terminal(state := states[-1]):
        record.is_completed, record.goals = True, list(game.scores(state))
        record.scores = presentation_of(game.rulesheet).scores(game.rulesheet, state)
    return record


def _turn(legal: LegalMoves, seats: list[int], square: str) -> JointMove | None:
    """Return the turn in which one of `seats` plays the square, or else one in which all pass."""
    for seat in seats:
        for move in legal[seat]:
            if square_of(move) == square and len(others := legal[1 - seat]) == 1:
                return (others[0], move) if seat else (move, others[0])
    if all(len(own) == 1 and not own[0].args for own in legal):
        return tuple(own[0] for own in legal)
    return None


def _side(game: Game) -> int:
    """Return the highest row that a move can name."""
    _, moves = find_shapes(game.rulesheet.played.clauses).get(DOES, [{}, {}])
    rows = [name for args in moves.values() if len(args) == 2 for name, _ in args[1]]
    if len(game.roles) != 2 or not any(map(str.isdecimal, rows)):
        raise other_game(game.rulesheet)
    return max(map(int, filter(str.isdecimal, rows)))
