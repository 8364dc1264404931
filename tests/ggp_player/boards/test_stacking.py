"""The warning of two pieces on one square."""

import pytest
from support import ggp_json

import gdl
from ggp_player.boards.stacking import stacked_pieces

CARELESS = """(role black) (role white) (rival black white) (rival white black)
(column a) (column b) (column c) (row 1) (row 2) (row 3) (init (control black))
(<= (legal ?r (put ?x ?y)) (true (control ?r)) (column ?x) (row ?y) (not (true (cell ?x ?y ?r))))
(<= (legal ?r noop) (rival ?r ?o) (true (control ?o)))
(<= (next (cell ?x ?y ?r)) (true (cell ?x ?y ?r)))
(<= (next (cell ?x ?y ?r)) (does ?r (put ?x ?y)))
(<= (next (control ?o)) (true (control ?r)) (rival ?r ?o))
(<= terminal (true (cell a ?y ?r)) (true (cell b ?y ?r)) (true (cell c ?y ?r)))
(<= (goal ?r 100) (role ?r))
"""


@pytest.mark.slow
def test_check_blames_the_rule_that_puts_a_stone_on_another(tmp_path):
    (path := tmp_path / "careless.kif").write_text(CARELESS)
    (warning,) = ggp_json("check", path)["warnings"]
    assert warning["line"] == 6
    assert warning["message"].startswith("two pieces stand on one square, (cell ")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("(not (true (cell ?x ?y ?r)))", "(not (true (cell ?x ?y ?anyone)))"),
        ("(role black)", "(role black) (init (cell a 1 black)) (init (cell a 1 white))"),
        (
            "(role black)",
            "(role black) (<= met (true (cell ?x ?y black)) (true (cell ?x ?y white)))",
        ),
        ("(true (cell ?x ?y ?r)))\n", "(true (cell ?x ?y ?r)) (does ?r noop))\n"),
    ],
    ids=["no stack", "at the start", "asked for", "one walker each"],
)
def test_no_warning_where_stacks_are_absent_or_meant(old, new):
    assert old in CARELESS
    with gdl.load(gdl.parse(CARELESS.replace(old, new)), "prolog") as game:
        assert stacked_pieces(game) == []
