import json

import pytest
from support import ROOT, bundled

import gdl
from ggp_player.boards.notations.squares import plain_squares
from ggp_player.boards.presentation import parse_presentation
from ggp_player.boards.presenter import presenter_of
from ggp_player.errors import UsageError


@pytest.mark.parametrize(
    ("move", "written"),
    [
        ("(move wp e 2 e 4)", "e2e4"),
        ("(go a10 b9)", "a10b9"),
        ("(promote e 7 e 8 knight)", "e7e8n"),
        ("(place f 5)", None),
        ("noop", None),
    ],
)
def test_a_move_is_written_as_its_two_squares(move, written):
    assert plain_squares(gdl.parse_term(move)) == written


def test_numbered_squares_are_counted_from_the_bottom_left():
    board = presenter_of(bundled("tictactoe", "prolog")).board
    top_left, bottom_right = (f(board.spots, key=board.spots.get) for f in (min, max))
    assert plain_squares(gdl.parse_term(f"(move {top_left} {bottom_right})"), board) == "a3c1"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"style": "descriptive"}, "only `style`"),
        ({"clocks": "quiet"}, "clock"),
        ({"turn": {"w": "(control white)"}}, "`turn` with w and b"),
        ({"castling": {"K": "(may_castle"}}, "`castling` must give fluents"),
        ({"letters": ["K"]}, "`letters` must be an object"),
    ],
)
def test_a_faulty_algebraic_notation_is_explained(change, message):
    fields = json.loads((ROOT / "games" / "chess.board.json").read_text())
    fields["notation"] |= change
    rules = gdl.read(ROOT / "games" / "chess.kif")
    with pytest.raises(UsageError, match=f"mine.json: .*{message}"):
        parse_presentation(json.dumps(fields).encode(), "mine.json", rules)
