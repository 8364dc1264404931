import pytest
from support import CASES, ggp_json

import gdl
from gdl.checks.analysis import check
from gdl.language.infix import is_infix
from ggp_player.catalogue import bundled_games


def infix_term(term):
    if term.is_variable:
        return term.name[1:].capitalize()
    return term.functor + (f"({','.join(map(infix_term, term.args))})" if term.args else "")


def infix_condition(term):
    if term.functor == "not":
        return "~" + infix_condition(term.args[0])
    if term.functor == "or":
        return f"({' | '.join(map(infix_condition, term.args))})"
    return infix_term(term)


def infix_rule(rule):
    body = " &\n    ".join(map(infix_condition, rule.body))
    return infix_term(rule.head) + (f" :-  % a comment (\n    {body}" if body else "")


@pytest.mark.parametrize("ending", ["\n", ".\r\n"])
@pytest.mark.parametrize("name", ["tictactoe", "connect_four", "othello"])
def test_a_game_is_the_same_in_both_syntaxes(name, ending):
    kif = gdl.read(bundled_games()[name])
    assert gdl.parse(ending.join(map(infix_rule, kif.rules))).digest == kif.digest


@pytest.mark.parametrize(
    ("infix", "kif"),
    [
        ("role(a) role(b). p()", "(role a) (role b) p"),
        ("p :- a & b | ~c", "(<= p (or (and a b) (not c)))"),
        ("p :- a & ~(b | c)\n  & d", "(<= p a (not (or b c)) d)"),
        ("p(X) :- q(X,x) & distinct(X,-1.5).", "(<= (p ?x) (q ?x x) (distinct ?x -1.5))"),
        ("p :- q(Ab,AB,Ab)", "(<= p (q ?ab ?ab#1 ?ab))"),
        ("p :- q(_,_,_n,_n)", "(<= p (q ?_ ?_#1 ?_n ?_n))"),
    ],
)
def test_translation(infix, kif):
    assert gdl.parse(infix).digest == gdl.parse(kif).digest


@pytest.mark.parametrize(
    "text",
    [
        (CASES / "host_names.kif").read_text(),
        "; p(X) :- q(X) :: r ==> s\n(role a)",
        "start (role a) (sign :- :: ==>) (f(a))",
    ],
)
def test_kif_is_not_mistaken_for_infix(text):
    assert not is_infix(text)


def test_all_errors_are_found_at_once():
    expected = [
        ("role(a)", None),
        ("init(step(1)", "unclosed parenthesis"),
        ("p(X) :- q(X), r(X)", "joined by '&'"),
        ("p(X) :-", "unsafe rule"),
        ("    ~q(X)", None),
        ("p(?x) :-", "without '?'"),
        ("    q(1) & r(2)", None),
        ("Legal(a,b)", "cannot have arguments"),
        ("p :- q r", "put '&' before column 8"),
        ("legal(a)", "takes 2 arguments"),
        ("p :- " + "~" * 100 + "q", "nested more than 100 deep"),
        ("p :- " + "(" * 5000, "nested more than 100 deep"),
        (". p :- q &", "the rules end here"),
    ]
    errors, _ = check("\n".join(line for line, _ in expected))
    causes = {line: cause for line, (_, cause) in enumerate(expected, start=1) if cause}
    assert [error.line for error in errors] == list(causes)
    for line, message in errors:
        assert causes[line] in message


def test_the_language_of_operations_is_refused_by_name():
    with pytest.raises(gdl.GdlSyntaxError, match=r":2: .*Stanford's language of operations"):
        gdl.parse("role(x)\nmark(M,N) :: control(R) ==> cell(M,N,R) & ~cell(M,N,b)")


def test_an_hrf_file_of_plain_gdl_is_read(tmp_path):
    path = tmp_path / "one move.hrf"
    rules = "% ==>\nrole(a) legal(a,go) goal(a,100)\nnext(end) :- does(a,_)\nterminal :- true(end)"
    path.write_text(rules, encoding="utf-16")
    assert ggp_json("check", path) == {"errors": [], "warnings": []}
