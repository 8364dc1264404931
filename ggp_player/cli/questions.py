"""The commands that put a question to the rules in one position: `ggp query` and `ggp why`."""

import sys
from typing import Annotated

import typer

import gdl
from ggp_player.catalogue import load_at_once
from ggp_player.cli import common
from ggp_player.cli.given import (
    GivenPosition,
    MovesOption,
    RecordOption,
    StateOption,
    TurnOption,
    read_rules,
)

_DoesOption = Annotated[
    str | None, typer.Option(help="The turn that is played next, for `does` and `next`.")
]


def query(
    game: common.GameArgument,
    pattern: Annotated[str, typer.Argument(help="An atom of any relation, such as (line ?r).")],
    moves: MovesOption = None,
    state: StateOption = None,
    record: RecordOption = None,
    turn: TurnOption = None,
    does: _DoesOption = None,
    json: common.JsonOption = False,
    facts: common.SetOption = None,
) -> None:
    """List what holds in a position, for any relation of the rules."""
    from gdl.checks.spelling import suggestion
    from gdl.explaining import is_known, read_pattern
    from gdl.language.writing import written

    given = GivenPosition(moves, state, record, turn)
    with load_at_once(read_rules(game, facts, record)) as loaded:
        rulesheet, position = loaded.rulesheet, given.in_game(loaded)
        asked = read_pattern(rulesheet, pattern)
        answers = loaded.query(position, asked, _turn(loaded, position, does))
    if not is_known(rulesheet, asked):
        hint = suggestion(asked.signature, {rule.head.signature for rule in rulesheet.rules})
        print(f"note: nothing defines {written(rulesheet, asked)}{hint}", file=sys.stderr)
    if json:
        common.print_json({"answers": list(map(str, answers))})
    else:
        print("\n".join(written(rulesheet, each) for each in answers) or "Nothing matches.")


def why(
    game: common.GameArgument,
    atom: Annotated[str, typer.Argument(help="An atom of any relation, or just a move.")],
    moves: MovesOption = None,
    state: StateOption = None,
    record: RecordOption = None,
    turn: TurnOption = None,
    does: _DoesOption = None,
    json: common.JsonOption = False,
    facts: common.SetOption = None,
) -> None:
    """Show the rules that prove an atom, or where those that come closest fail."""
    from ggp_player.analysis.questions import explain

    given = GivenPosition(moves, state, record, turn)
    with load_at_once(read_rules(game, facts, record)) as loaded:
        position = given.in_game(loaded)
        legal, next_turn = loaded.all_legal_moves(position), _turn(loaded, position, does)
        explanation = explain(loaded.rulesheet, position, legal, atom, next_turn)
    if json:
        common.print_json(explanation.to_json())
    else:
        print(f" line\n{explanation}")


def _turn(game: gdl.Game, state: gdl.State, text: str | None) -> gdl.JointMove | None:
    from ggp_player.boards.notations.lines import read_line
    from ggp_player.errors import UsageError

    if text is None:
        return None
    line, _ = read_line(game, text, state)
    if len(line) != 1:
        raise UsageError(f"--does takes the moves of one turn, not of {len(line)}")
    return line[0]
