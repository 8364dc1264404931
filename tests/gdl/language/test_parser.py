import codecs
import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

import gdl
from gdl import Term, parse_term
from gdl.language.parser import MAX_CHARACTERS
from gdl.terms import unifiable
from ggp_player.catalogue import find_game

symbols = st.text("abcXYZ019+-_'.", min_size=1, max_size=4)
terms = st.recursive(
    symbols.map(Term), lambda inner: st.builds(Term, symbols, st.lists(inner, max_size=3))
)


@given(terms)
def test_a_term_survives_printing_and_pickling(term):
    assert str(parse_term(str(term))) == str(term)
    assert pickle.loads(pickle.dumps(term)) == term == parse_term(str(term).swapcase())


@given(st.text("() ;\n?<=abnot", max_size=40))
def test_any_text_is_read_or_cleanly_refused(text):
    try:
        rulesheet = gdl.parse(text)
    except gdl.GdlSyntaxError as error:
        assert all(1 <= problem.line <= text.count("\n") + 1 for problem in error.problems)
    else:
        assert gdl.parse(rulesheet.kif).digest == rulesheet.digest


def test_a_name_in_parentheses_is_the_name():
    assert parse_term("( noop )") == parse_term("NOOP")


def test_symbols_keep_their_first_spelling():
    assert gdl.parse("(role Alice) (legal ALICE Go)").kif == "(role Alice)\n(legal Alice Go)"


def test_or_is_multiplied_out_through_negation():
    clauses = gdl.parse("(<= p (or a (or b c)) (not (or d (not e))))").clauses
    assert [" ".join(map(str, clause.body)) for clause in clauses] == [
        "a (not d) e",
        "b (not d) e",
        "c (not d) e",
    ]


@pytest.mark.parametrize(
    ("left", "right", "expected"),
    [
        ("(p ?x a)", "(p b ?x)", True),
        ("(p ?x ?x)", "(p a b)", False),
        ("(p (f ?x))", "(p (g ?x))", False),
        ("(p ?x (f ?x) ?x)", "(p ?y ?y ?y)", True),
    ],
)
def test_unification(left, right, expected):
    assert unifiable(parse_term(left), parse_term(right)) == expected


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("(role a)\n(p))", 2, "closes nothing"),
        ("(role a)\r(<= p\r(q)", 2, "unclosed"),
        ("(role a)\n(<= (true x) p)", 2, "cannot be a fact or a head"),
        ("(legal a)", 1, "takes 2 arguments"),
        ("\n\n(<= p ?x)", 3, "stands where a sentence is needed"),
        ("(p (?f a))", 1, "must begin with a name"),
        ("(f " * 200, 1, "nested more than 100 deep"),
        ("(<= p" + " (or a b)" * 40 + ")", 1, "multiply out"),
    ],
)
def test_a_syntax_error_gives_file_line_and_cause(text, line, cause):
    with pytest.raises(gdl.GdlSyntaxError, match=f"maze.kif:{line}: .*{cause}"):
        gdl.parse(text, "maze.kif")


@pytest.mark.parametrize(
    "save",
    [
        lambda text: codecs.BOM_UTF8 + text.encode(),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r").replace(" ", "\t").encode(),
        lambda text: text.encode("utf-16"),
        lambda text: text.encode("utf-16-be"),
        lambda text: f"; caf\xe9 \x85 (\n{text}".encode("latin-1"),
        lambda text: text.upper().rstrip().encode(),
    ],
)
def test_the_way_a_file_is_saved_does_not_change_the_rules(save, tmp_path):
    clean = find_game("tictactoe")
    path = tmp_path / "my game.kif"
    path.write_bytes(save(clean.read_text()))
    assert gdl.read(path).digest == gdl.read(clean).digest


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        (" " * (MAX_CHARACTERS + 1), "4,000,000 characters"),
        (("(<= p" + " (or a b)" * 14 + ")") * 13, "200,000 clauses"),
        ("(<= p" + " (or a b)" * 14 + " long" * 200 + ")", "8,000,000 characters"),
    ],
    ids=["text", "clauses", "expansion"],
)
def test_a_rulesheet_past_a_limit_is_refused(text, limit, tmp_path):
    (tmp_path / "big.kif").write_text(text)
    with pytest.raises(gdl.GdlSyntaxError, match=f"too large: .*{limit}"):
        gdl.read(tmp_path / "big.kif")
