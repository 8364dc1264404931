import pytest
from support import CASES, bundled, ggp, ggp_json

from gdl.explaining import why
from ggp_player import state_after

MORRIS = str(CASES / "as_written" / "morris.kif")
WON = "(place 1 1) (place 2 1) (place 1 2) (place 2 2) (place 1 3)"


@pytest.mark.parametrize(
    ("pattern", "answers"),
    [
        ("(line ?r)", ["(line white)"]),
        ("line(R)", ["(line white)"]),
        (
            "(true (cell ?x ?x ?r))",
            ["(true (cell 1 1 white))", "(true (cell 2 2 black))", "(true (cell 3 3 b))"],
        ),
        ("(hand black ?n)", ["(hand black 1)"]),
        ("(adj 1 1 ?x ?y)", ["(adj 1 1 1 2)", "(adj 1 1 2 1)"]),
        ("terminal", ["terminal"]),
        ("(unheard of)", []),
    ],
)
def test_any_relation_can_be_asked(pattern, answers):
    game = bundled(MORRIS, "prolog")
    assert list(map(str, game.query(state_after(game, WON), pattern))) == answers


def test_what_depends_on_a_move_is_given_one():
    shown = ggp_json("query", MORRIS, "(touched ?x ?y)", "--does", "(place 2 3)")
    assert shown == {"answers": ["(touched 2 3)"]}
    assert "did you mean `line`?" in ggp("query", MORRIS, "(lien ?r)").stderr


def test_a_proof_has_the_lines_of_its_rules():
    shown = ggp_json("why", MORRIS, "terminal", "--moves", WON)
    assert (shown["holds"], shown["lines"]) == (True, [2, 28, 30])


def test_an_illegal_move_is_followed_down_to_the_fact_that_stops_it():
    shown = ggp("why", MORRIS, "(slide 1 1 1 2)").stdout
    assert "the rule on line 12 fails at (slidable ?r ?x ?y ?u ?v)" in shown
    assert (
        "(true (hand white 0)) does not hold; the nearest that does is (true (hand white 3))"
        in shown
    )


def test_operations_are_explained_in_their_own_words():
    game = bundled(str(CASES / "as_written" / "stanford_operations.hrf"), "prolog")
    explanation = why(game.rulesheet, game.initial_state, "legal(take(3))")
    assert (explanation.holds, explanation.lines) == (False, [18])
    assert "fails at less_by(N,K,M)" in str(explanation)
    assert "?" not in str(explanation)
