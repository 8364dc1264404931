"""The options that give a position or a game."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import gdl
from ggp_player.catalogue import load_at_once, read_game, with_facts_of, without_start
from ggp_player.errors import UsageError

if TYPE_CHECKING:
    from ggp_player.match.start import Start
    from ggp_player.records.match_record import MatchRecord

MovesOption = Annotated[
    list[str] | None,
    typer.Option(help="Moves from the start, such as f5d6 or KIF. Forced ones may be left out."),
]
StateOption = Annotated[
    str | None, typer.Option(help="The fluents that are true, or a board; or a file of either.")
]
RecordOption = Annotated[Path | None, typer.Option(help="A saved game, in any format; see --turn.")]
TurnOption = Annotated[int | None, typer.Option(min=0, help="After this many of its turns.")]


@dataclass(frozen=True)
class GivenPosition:
    moves: list[str] | None
    state: str | None
    record: Path | None
    turn: int | None

    def __post_init__(self) -> None:
        if sum(given is not None for given in (self.moves or None, self.state, self.record)) > 1:
            raise UsageError("give the position in one way: --moves, --state or --record")
        if (self.record is None) != (self.turn is None):
            raise UsageError("--record and --turn go together")

    def in_game(self, game: gdl.Game) -> gdl.State:
        from ggp_player.boards.notations.lines import state_after
        from ggp_player.boards.notations.states import read_state
        from ggp_player.match.start import state_text

        if self.record:
            record, turn = read_record(game, self.record), self.turn or 0
            if turn >= len(record.states):
                raise UsageError(
                    f"{self.record} has {len(record.moves)} turns, so there is no turn {turn}"
                )
            return game.state(record.state(turn))
        if self.state is not None:
            return read_state(game, state_text(self.state))
        return state_after(game, " ".join(self.moves or []))

    def as_start(self, rulesheet: gdl.Rulesheet) -> "Start":
        """Return where a match is to begin."""
        from ggp_player.match.start import Start, read_start, start_in_record, state_text

        if not (self.moves or self.record or self.state is not None):
            return Start()
        with load_at_once(rulesheet) as game:
            if self.record:
                record = read_record(game, self.record)
                return start_in_record(game, record, self.turn, str(self.record))
            state = self.state and state_text(self.state)
            return read_start(game, state, " ".join(self.moves or []))

    def line(self, game: gdl.Game) -> list[gdl.JointMove] | None:
        """Return the moves that lead to the position, if it was reached from the start."""
        from ggp_player.boards.notations.lines import read_line

        if self.record:
            record = read_record(game, self.record)
            is_from_the_start = not record.states or record.state(0) == game.initial_state
            return record.joint_moves()[: self.turn] if is_from_the_start else None
        return read_line(game, " ".join(self.moves or []))[0] if self.state is None else None


def read_rules(
    game: str, facts: list[str] | None, record: Path | None = None, *, own_init: bool = True
) -> gdl.Rulesheet:
    """Return a game's rules with the facts of `--set`, or else with those of a record's match."""
    rulesheet = read_game(game, facts or ())
    if facts or record is None or record.is_fifo():  # A pipe can be read only once.
        return rulesheet
    from ggp_player.records import files

    played = files.read_record(record, rulesheet).checked(str(record))
    if not played.rules:
        return rulesheet
    theirs = played.rulesheet()
    return with_facts_of(theirs if own_init else without_start(theirs), rulesheet)


def rules_of(rulesheet: gdl.Rulesheet, path: Path | None) -> gdl.Rulesheet:
    """Return the rules by which to go over a record: with its own `init`, if it has another."""
    if path is None:
        return rulesheet
    with load_at_once(rulesheet) as game:
        record = read_record(game, path)
        if not record.states or record.state(0) == game.initial_state:
            return rulesheet
    return gdl.parse(record.rules, rulesheet.source)


def read_record(game: gdl.Game, path: Path) -> "MatchRecord":
    from ggp_player.records import files

    record = files.read_record(path, game.rulesheet).checked(str(path))
    if record.percepts is not None and not game.rulesheet.is_hidden:
        raise UsageError(f"{path} was played with --hidden; see `ggp convert --hidden`")
    return record.fitted(game, str(path))
