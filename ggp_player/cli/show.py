"""`ggp show`."""

from pathlib import Path
from typing import Annotated

import typer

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
from ggp_player.errors import UsageError


def show(
    game: common.GameArgument,
    moves: MovesOption = None,
    state: StateOption = None,
    record: RecordOption = None,
    turn: TurnOption = None,
    svg: Annotated[Path | None, typer.Option(help="Write the board here as a picture.")] = None,
    json: common.JsonOption = False,
    facts: common.SetOption = None,
) -> None:
    """Draw a position, and list its legal moves."""
    from ggp_player.boards.drawing.text import wrapped
    from ggp_player.boards.presenter import presenter_of
    from ggp_player.plumbing.outputs import BOARD_PICTURE

    given = GivenPosition(moves, state, record, turn)
    with load_at_once(read_rules(game, facts, record)) as loaded:
        position, presenter = given.in_game(loaded), presenter_of(loaded)
        is_over = loaded.is_terminal(position)
        legal = ((),) * len(loaded.roles) if is_over else loaded.all_legal_moves(position)
        if svg:
            if not (presenter.board or presenter.tabletop):
                raise UsageError(f"no board was found in {game}, so there is no picture to write")
            picture = presenter.svg(position, winning=presenter.winning(position))
            BOARD_PICTURE.write(svg, picture.encode())
        if json:
            fields = {"fluents": list(map(str, sorted(position))), "terminal": is_over}
            goals = {"goals": loaded.scores(position)} if is_over else {}
            common.print_json(fields | {"legal": [list(map(str, own)) for own in legal]} | goals)
            return
        print(f"{presenter.text(position)}\n{presenter.caption(position)}.")
        if presenter.fen:
            print(f"FEN: {presenter.fen.write(position)}")
        for seat in presenter.to_move(legal):
            written = (presenter.write(move, position) for move in legal[seat])
            print(wrapped(f"Legal moves of {loaded.roles[seat]}:", written))
