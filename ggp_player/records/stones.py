"""A game of stones as SGF holds it, for rules whose board file gives their number in SGF.

The first role is black. A stone is a fluent `(NAME COLUMN ROW ROLE)`, a move names its square,
and those that name none are `pass`, `swap`, or a wait.
"""

import json
import string
from typing import NamedTuple

from gdl import Game, JointMove, Move, Rulesheet, State, Term
from gdl.language.facts import with_facts
from ggp_player.boards.declared import declared_board
from ggp_player.boards.presentation import Presentation, presentation_of
from ggp_player.catalogue import load_at_once
from ggp_player.errors import UsageError
from ggp_player.records.match_record import MatchRecord
from ggp_player.records.othello_rules import record_of, square_of

PASS, SWAP = "pass", "swap"


class StonesGame(NamedTuple):
    """A game as it is written. A seat is 0 for black and 1 for white."""

    number: int
    size: int | None
    stones: dict[str, int]
    """The seat on each square that is set up."""
    mover: int | None
    moves: list[tuple[int, str]]
    """The seat, and a square, `PASS` or `SWAP`."""


class Stones:
    """What a board file's `sgf` says of a game."""

    def __init__(self, rulesheet: Rulesheet, presentation: Presentation) -> None:
        self.settings = json.loads(presentation.text or "{}").get("sgf")
        board = presentation.board or {}
        if self.settings is None:
            raise UsageError(f"{rulesheet.source} has no SGF: its board file gives no `sgf`")
        if not (
            isinstance(self.settings, dict)
            and type(self.settings.get("game")) is int
            and all(isinstance(self.settings.get(key, ""), str) for key in ("size", SWAP))
            and "fluent" in board
            and len(rulesheet.roles) == 2
        ):
            raise UsageError(
                f'the `sgf` of {rulesheet.source} must be such as {{"game": 11}}, '
                "in a game for two that has a `board`"
            )
        self.number: int = self.settings["game"]
        self._roles = rulesheet.roles
        spots = [key.split() for key in declared_board(board, rulesheet, ()).spots]
        self.side = len({row for _, row in spots})
        self._fluents = {
            (square, seat): Term(board["fluent"], [Term(x), Term(y), role])
            for x, y in spots
            for seat, role in enumerate(self._roles)
            if (square := square_of(Term("at", [Term(x), Term(y)])))
        }
        self.squares = [
            f"{x}{y + 1}" for y in range(self.side) for x in string.ascii_lowercase[: self.side]
        ]
        if {square for square, _ in self._fluents} != set(self.squares):
            raise UsageError(f"SGF needs a square board, from a1, and {rulesheet.source} has none")

    def on(self, state: State) -> dict[str, int]:
        return {square: seat for (square, seat), each in self._fluents.items() if each in state}

    def mover(self, state: State) -> int:
        return int(any(self._roles[1] in each.args for each in self._others(state)))

    def state(self, initial: State, stones: dict[str, int], mover: int) -> State:
        if strays := stones.keys() - set(self.squares):
            raise UsageError(f"it sets up a stone on {min(strays)!r:.20}, which is no square")
        turn = {self._roles[0]: self._roles[mover]}
        others = (
            Term(each.name, [turn.get(arg, arg) for arg in each.args])
            for each in self._others(initial)
        )
        return frozenset([*map(self._fluents.__getitem__, stones.items()), *others])

    def _others(self, state: State) -> State:
        return state.difference(self._fluents.values())


def word_of(move: Move) -> str | None:
    """Return None for a move that only waits."""
    return move.key if move.key in (PASS, SWAP) else square_of(move)


def as_match(written: StonesGame, rulesheet: Rulesheet) -> MatchRecord:
    """Play the game through, by the rules for its size, and with a swap if it has one."""
    presentation = presentation_of(rulesheet)
    stones = Stones(rulesheet, presentation)
    if stones.number != written.number:
        raise UsageError(
            f"it is of the game GM[{written.number}], and {rulesheet.source} is GM[{stones.number}]"
        )
    facts = [stones.settings.get(SWAP)] if any(word == SWAP for _, word in written.moves) else []
    if written.size not in (None, stones.side):
        facts.append(stones.settings.get("size", "").replace("{n}", str(written.size)))
    if any(facts):
        rulesheet = with_facts(rulesheet, list(filter(None, facts)))
        stones = Stones(rulesheet, presentation)
    if (size := written.size) not in (None, stones.side):
        raise UsageError(f"its board is {size} by {size}, not {stones.side} by {stones.side}")
    with load_at_once(rulesheet) as game:
        return _played(written, game, stones)


def _played(written: StonesGame, game: Game, stones: Stones) -> MatchRecord:
    mover = written.moves[0][0] if written.moves else written.mover or 0
    placed = written.stones or stones.on(game.initial_state)
    states = [game.state(stones.state(game.initial_state, placed, mover))]
    turns: list[JointMove] = []
    for number, (seat, word) in enumerate(written.moves, 1):
        if game.is_terminal(states[-1]):
            raise UsageError(f"move {number} comes after the end of the game")
        legal = game.all_legal_moves(states[-1])
        move = next((each for each in legal[seat] if word_of(each) == word), None)
        if move is None or len(others := legal[1 - seat]) != 1:
            raise UsageError(f"move {number}, {word!r:.20}, is not legal")
        turns.append((others[0], move) if seat else (move, others[0]))
        states.append(game.next_state(states[-1], turns[-1]))
    return record_of(game, states, turns)
