import pytest

import gdl

PILE = """(role a)
(init (pile 21))
(init (control a))
(hole 1 1)
(Komi 0)
(hole 2 2)
(<= (hole 9 9) (komi 3))
(<= (full ?x) (hole ?x ?x))
"""
COUNTING = """role(me)
size(2)
init(control(me))
init(stone(a))
init(stone(b))
init(total(0))
legal(add) :- total(0)
add :: size(S) & countofall(X,stone(X),N) & evaluate(times(S,N),T) ==> ~total(0) & total(T)
goal(me,100)
terminal :- ~total(0)
"""


@pytest.mark.parametrize(
    ("facts", "edited"),
    [
        (["(komi 3)"], PILE.replace("Komi 0", "Komi 3")),
        (["komi(-3)."], PILE.replace("Komi 0", "Komi -3")),
        (["(init (pile 20))"], PILE.replace("21", "20")),
        (["hole(3, 4)"], PILE.replace("1 1", "3 4").replace("(hole 2 2)", "")),
        (
            ["(hole 3 4)", "(hole 5 A)", "(hole 3 4)"],
            PILE.replace("1 1", "3 4) (hole 5 a").replace("(hole 2 2)", ""),
        ),
    ],
)
def test_setting_facts_is_like_editing_the_file(facts, edited):
    assert gdl.parse(PILE, facts=facts).rules == gdl.parse(edited).rules
    assert gdl.parse(PILE, facts=facts).kif == gdl.parse(edited).kif


def test_arithmetic_reaches_as_far_as_the_new_fact_needs():
    with gdl.load(gdl.parse(COUNTING, facts=["(size 700)"]), "prolog") as game:
        after = game.next_state(game.initial_state, (gdl.Term("add"),))
    assert gdl.parse_term("(total 1400)") in after


@pytest.mark.parametrize(
    ("fact", "message"),
    [
        ("(komy 1)", "pile.kif has no fact of `komy`; did you mean one like (Komi 0)?"),
        ("(pile 3)", "did you mean one like (init (pile 21))?"),
        ("(init (pil 3))", "no fact of `init` for `pil`; did you mean one like (init (pile 21))?"),
        ("(zzz 1)", "It has facts of role, init, hole, komi"),
        ("(full 1)", "only rules, as on line 8"),
        ("(komi 1 2)", "`Komi` takes 1 argument in pile.kif, as in (Komi 0)"),
        ("(init (pile 1 2))", "`pile` takes 1 argument"),
        ("(komi ?n)", "?n is a variable"),
        ("komi(N)", "N is a variable"),
        ("(komi 3", "unclosed parenthesis"),
        ("komi=3", "such as (komi 3) or komi(3)"),
        ("(komi 3) (komi 4)", "write one fact"),
        ("(<= (komi 3) (role a))", "write one fact"),
        ("", "write one fact"),
        ("(komi 0..4)", "0..4 is a sweep"),
        ("(komi 1,2)", "1,2 is a sweep"),
        ("komi(1|2)", "1|2 is a sweep"),
    ],
)
def test_a_fact_that_cannot_be_set_is_explained(fact, message):
    with pytest.raises(gdl.GdlError) as error:
        gdl.parse(PILE, "pile.kif", [fact])
    assert message in str(error.value)


def test_a_malformed_sentence_is_reported_before_a_missing_fact():
    with pytest.raises(gdl.GdlSyntaxError, match=r"pile\.kif:5: unclosed"):
        gdl.parse(PILE.replace("Komi 0)", "Komi 0"), "pile.kif", ["(komi 3)"])
