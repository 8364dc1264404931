import pytest
from support import CASES, ENGINES, ggp_json

import gdl
from gdl.bench import perft
from gdl.checks.analysis import check
from gdl.explaining import query
from gdl.language.converting import rules_text
from gdl.language.infix import is_infix
from ggp_player.catalogue import bundled_games


@pytest.mark.parametrize("name", ["tictactoe", "connect_four", "othello"])
def test_a_game_is_the_same_in_both_syntaxes(name):
    kif = gdl.read(bundled_games()[name])
    text = rules_text(kif, "infix").replace(":-", ":-  % a comment (\r\n")
    assert gdl.parse(text).digest == kif.digest


@pytest.mark.parametrize(
    ("infix", "kif"),
    [
        ("role(a) role(b). p()", "(role a) (role b) p"),
        ("p :- a & b | ~c", "(<= p (or (and a b) (not c)))"),
        ("p :- a & ~(b | c)\n  & d", "(<= p a (not (or b c)) d)"),
        ("p(X) :- q(X,x) & distinct(X,-1.5).", "(<= (p ?x) (q ?x x) (distinct ?x -1.5))"),
        ("p :- q(Ab,AB,Ab)", "(<= p (q ?ab ?ab#1 ?ab))"),
        ("p :- q(_,_,_n,_n)", "(<= p (q ?_ ?_#1 ?_n ?_n))"),
        (
            "p :- a, not b(X), \\+ c, not(d), e(X), X != 1.",
            "(<= p a (not (b ?x)) (not c) (not d) (e ?x) (distinct ?x 1))",
        ),
        ('/* role(a).\n */ p :- q. %* r.\n s. *% t("A.b").', "(<= p q) (t a.b)"),
        ("p(X) :- q(X) & ~r(X,_)", "(<= (p ?x) (q ?x) (not (some ?x))) (<= (some ?x) (r ?x ?_))"),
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
        ("p(X) :- q(X) ; r(X)", "joined by '|'"),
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


GAME = "role(x) role(o) init(control(x)) goal(x,100) goal(o,100)\nterminal :- true(end)\n"


@pytest.mark.parametrize(
    ("rules", "dialect"),
    [
        (GAME + "legal(go)\nnext(end) :- does(go)", "leaves the role out"),
        (GAME + "legal(R,go) :- true(control(R))\nnext(end) :- does(_,go)", "no `noop`"),
        (GAME + "legal(R,go) :- role(R)\nnext(end) :- does(_,go)", "no `noop`"),
        ("role(x) init(a) legal(x,go)\nnext(b) :- a\nterminal :- b", "bare facts"),
    ],
)
def test_a_dialect_that_means_something_else_is_refused_by_name(rules, dialect):
    with pytest.raises(gdl.RulesError, match=f"Stanford's dialect.*{dialect}"):
        gdl.load(gdl.parse(rules), "prolog")


@pytest.mark.parametrize(
    ("name", "counts", "warned_lines"),
    [
        ("comma_not_infix.gdl", [2, 2], []),
        ("negated_wildcard.gdl", [4, 8], []),
        ("open_base.kif", [2, 2], [4, 5]),
        ("base_on_true.kif", [1], [9, 10]),
        ("stanford_operations.hrf", [2, 4, 4, 1], []),
    ],
)
@pytest.mark.parametrize("engine", ENGINES)
def test_rules_as_people_write_them(name, counts, warned_lines, engine):
    path = CASES / "as_written" / name
    errors, warnings = check(path.read_text())
    assert (errors, sorted({line for line, _ in warnings})) == ([], warned_lines)
    assert perft(gdl.load(path, engine), len(counts)) == counts


def test_a_message_quotes_the_files_own_syntax():
    (error,), _ = check("role(a)\nlegal(a,go(X,Y)) :-\n  p(X) &\n  distinct(Y,1)\np(1)")
    assert error.line == 2
    assert "legal(a,go(X,Y)): Y is unbound; it occurs in distinct(Y,1)" in error.message


def test_an_hrf_file_of_plain_gdl_is_read(tmp_path):
    path = tmp_path / "one move.hrf"
    rules = "% ==>\nrole(a) legal(a,go) goal(a,100)\nnext(end) :- does(a,_)\nterminal :- true(end)"
    path.write_text(rules, encoding="utf-16")
    assert ggp_json("check", path) == {"errors": [], "warnings": []}


@pytest.mark.parametrize(
    ("rules", "answers"),
    [
        ("q(X) :- n(X), not e(Y,X). r(Y) :- n(Y), not e(Y,X).", ["(q 1)"]),
        ("q(X) :- n(X), \\+ (e(_,Y), Y \\= X).", ["(q 2)"]),
    ],
    ids=["two rules on a line", "for all"],
)
def test_a_variable_under_a_negation(rules, answers):
    text = f"role(a). n(1). n(2). e(1,2). legal(a,go) :- not goal(_,100). {rules}"
    assert check(text).errors == []
    assert list(map(str, query(gdl.parse(text), frozenset(), "q(X)"))) == answers
