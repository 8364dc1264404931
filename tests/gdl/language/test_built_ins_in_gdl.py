"""Counting and calculating in rules that are otherwise plain GDL."""

import pytest

import gdl
from gdl.checks.analysis import check

STONES = """
(role a) (komi 2) (spot 1) (spot 2) (spot 3) (init (stone 2))
(<= (legal a (put ?x)) (spot ?x) (not (true (stone ?x))))
(<= (next (stone ?x)) (or (true (stone ?x)) (does a (put ?x))))
(<= (stones ?n) (countofall ?x (true (stone ?x)) ?n))
(<= terminal (stones ?n) (leq 3 ?n))
(<= (goal a ?goal) (stones ?n) (komi ?k) (evaluate (plus ?k (times ?n 10)) ?goal))
"""


@pytest.mark.slow
@pytest.mark.parametrize(("engine", "komi"), [("prolog", 2), ("circuit", 7)])
def test_kif_counts_and_calculates_and_is_stored_as_strict_gdl(engine, komi):
    stored = gdl.parse(STONES, facts=[f"(komi {komi})"]).kif
    assert "countofall" not in stored
    with gdl.load(gdl.parse(stored), engine) as game:
        state = game.next_state(game.initial_state, ["(put 1)"])
        assert not game.is_terminal(state)
        state = game.next_state(state, ["(put 3)"])
        assert game.is_terminal(state)
        assert game.goals(state) == (30 + komi,)


def test_infix_gdl_counts_too():
    rules = "role(a) init(p(x)) init(p(y)) terminal goal(a,N) :- countofall(X,true(p(X)),N)"
    with gdl.load(gdl.parse(rules), "prolog") as game:
        assert game.goals(game.initial_state) == (2,)


def test_a_relation_of_the_rules_is_no_built_in():
    rules = "(role a) (plus 1 1 5) terminal (<= (goal a ?n) (plus 1 1 ?n))"
    with gdl.load(gdl.parse(rules), "prolog") as game:
        assert game.goals(game.initial_state) == (5,)


@pytest.mark.parametrize(
    ("condition", "instead"),
    [
        ("(+ 1 2 ?n)", "(plus ?a ?b ?sum)"),
        ("(* 1 2 ?n)", "(times ?a ?b ?product)"),
        ("(> 2 1)", "(less ?b ?a)"),
        ("(< 1 2)", "(less ?a ?b)"),
        ("(count stone ?n)", "(countofall"),
    ],
)
def test_the_arithmetic_of_other_languages_is_told_what_to_write(condition, instead):
    _, warnings = check(f"(role a) (<= terminal {condition})")
    (message,) = (each.message for each in warnings if "nothing defines" in each.message)
    assert instead in message
    assert "docs/writing.md" in message
