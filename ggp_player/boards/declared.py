"""The board that a `.board.json` describes, and the description that fits an inferred grid."""

from collections.abc import Iterable
from typing import Any

from gdl import Rulesheet, State
from ggp_player.boards.board import NEUTRAL, Board, Layer, Look
from ggp_player.boards.inferring import layouts
from ggp_player.boards.inferring.looks import choose_looks
from ggp_player.boards.inferring.statics import Statics


def declared_board(fields: dict[str, Any], rulesheet: Rulesheet, states: Iterable[State]) -> Board:
    """A piece that is in the `states` but not in the description gets a look by its name."""
    columns, rows = fields["columns"], fields["rows"]
    if spots := "spots" in fields and Statics(rulesheet).pairs(fields["spots"].lower()):
        columns = [name for name in columns if any(x == name for x, _ in spots)] or columns
        rows = [name for name in rows if any(y == name for _, y in spots)] or rows
    grid = layouts.rhombus if fields.get("grid") == "hexagons" else layouts.squares
    whole = grid(columns, rows)
    layout = whole.only(spots) if spots and whole.spots.keys() & spots else whole
    board = Board(
        {" ".join(words): spot for words, spot in layout.spots.items()},
        [Layer(fields["fluent"], (fields.get("x", 0), fields.get("y", 1)))],
        list(layout.labels),
        style=fields.get("style", "chequered"),
        blanks=frozenset([str(fields.get("blank")).lower()]),
    )
    seen = {piece for state in states for own in board.pieces(state).values() for piece in own}
    board.looks = choose_looks(seen, rulesheet.roles, {})
    for name, look in (fields.get("pieces") or {}).items():
        board.looks[name.lower()] = Look(look.get("shape", "disc"), look.get("colour", NEUTRAL))
    across = [[(column, row) for column in columns] for row in (rows[0], rows[-1])]
    down = [[(column, row) for row in rows] for column in (columns[0], columns[-1])]
    board.edges = [
        (piece.lower(), [whole.spots[words][:2] for words in side])
        for piece, sides in zip(fields.get("edges", ()), (across, down), strict=False)
        for side in sides
    ]
    return board


def description_of(board: Board) -> dict[str, Any] | None:
    """Return None unless the board is one grid of squares."""
    main = board.layers[0]
    if len(main.places) != 2 or main.panel:
        return None
    in_order = sorted(board.spots, key=lambda key: board.spots[key][:2])
    columns = list(dict.fromkeys(key.split()[0] for key in in_order))
    in_order.sort(key=lambda key: board.spots[key].y)
    rows = list(dict.fromkeys(key.split()[1] for key in in_order))
    x, y = main.places
    fields = {"fluent": main.relation, "x": x, "y": y, "columns": columns, "rows": rows}
    return fields | {"blank": min(board.blanks, default=None), "inferred": True}
