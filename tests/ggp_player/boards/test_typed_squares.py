"""Moves typed as their squares, in games that declare no notation."""

import pytest

import gdl
from ggp_player.boards.notations.lines import read_line, read_move
from ggp_player.boards.notations.notation import Notation
from ggp_player.errors import UsageError

MOVES = "(put b 1) (put b 12) (drop c3) (go p b 2 b 3) (jump 4 d 5 e) (up a 8 q) (up a 8 n) pass"
LEGAL = list(gdl.parse_term(f"(all {MOVES})").args)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("b1", "(put b 1)"),
        ("B12", "(put b 12)"),
        ("c3", "(drop c3)"),
        ("b2-b3", "(go p b 2 b 3)"),
        ("b2b3", "(go p b 2 b 3)"),
        ("d4 e5", "(jump 4 d 5 e)"),
        ("up a 8 q", "(up a 8 q)"),
        ("a8", None),
        ("b2", None),
    ],
)
def test_squares_name_the_one_move_that_has_them(typed, meant):
    assert read_move(typed, LEGAL, Notation()) == (meant and gdl.parse_term(meant))


def test_a_line_mixes_squares_with_kif_and_refuses_to_guess():
    rules = "(role a) (role b) (legal b noop)" + "".join(f"(legal a {move})" for move in LEGAL)
    with gdl.load(gdl.parse(rules), "prolog") as game:
        line, _ = read_line(game, "1. b12 2. b2-b3 pass (up a 8 n) c3")
        assert [moves[0] for moves in line] == [LEGAL[n] for n in (1, 3, 7, 6, 2)]
        with pytest.raises(UsageError, match=r"turn 2: a8 could be \(up a 8 .\) or \(up"):
            read_line(game, "b1 a8")
