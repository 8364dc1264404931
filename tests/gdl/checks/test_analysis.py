import pytest
from support import CASES, ENGINES, FOUR_STEPS

import gdl
from gdl.checks.analysis import analyse, check

INVALID = {
    "endless_terms": r":4: terms can grow without bound",
    "legal_needs_does": r":3: legal may not depend on does",
    "negative_cycle": r":3: cycle through negation: odd needs not even .* odd",
    "no_role": r"no role is declared",
    "unclosed": r":3: unclosed parenthesis",
    "unsafe": r":3: unsafe rule .* \?x is unbound",
}

SOUND = "(role a) (legal a wait) (goal a 100)" + FOUR_STEPS.replace("\n", " ")


def recursive_heads(graph):
    clauses = enumerate(graph.clauses)
    return {clause.head.signature for index, clause in clauses if graph.recursive_literals(index)}


@pytest.mark.parametrize("engine", [*ENGINES, "auto"])
@pytest.mark.parametrize("path", sorted(CASES.glob("invalid/*.kif")), ids=lambda path: path.stem)
def test_invalid_rules_get_the_error_that_their_first_line_describes(path, engine):
    with pytest.raises(gdl.RulesError, match=INVALID[path.stem]) as refusal:
        gdl.load(path, engine)
    assert str(refusal.value).startswith(f"{path}:")


def test_all_errors_are_found_at_once():
    lines = [SOUND, "(<= (p ?x) q)", "(<= r (s", "(<= t (not t))", "(legal a))", "(<= (init u) v)"]
    errors, _ = check("\n".join([*lines, "(<= v (true w))"]))
    assert [problem.line for problem in errors] == [2, 3, 4, 5, 5, 6]


@pytest.mark.parametrize(
    ("rules", "cause"),
    [
        ("(<= busy (does a wait)) (<= terminal busy)", "terminal may not depend on does"),
        ("(<= p (q ?x) (distinct ?x ?y))", "?y is unbound"),
        ("(<= (p ?x) (or (q ?x) r))", "?x is unbound"),
        ("(<= (p ?x) (p (s ?x)))", "grow without bound"),
        ("(<= (p (s ?x)) (q ?x)) (<= (q ?x) (p ?x))", "grow without bound"),
        ("(<= (role b) (succ 0 1))", "must be a fact"),
    ],
)
def test_errors(rules, cause):
    (error,), _ = check(f"{SOUND}\n{rules}")
    assert error.line == 2
    assert cause in error.message


def test_a_transitive_closure_builds_no_new_terms():
    rules = "(<= (less ?x ?y) (succ ?x ?y)) (<= (less ?x ?z) (less ?x ?y) (less ?y ?z))"
    assert check(SOUND + rules).errors == []


@pytest.mark.parametrize(
    ("rules", "cause"),
    [
        ("(<= p (succ 1))", "elsewhere `succ` has 2 arguments"),
        ("(goal a 150)", "not an integer, 0 to 100"),
        ("(legal b wait)", "b, which is no role"),
        ("(legal a wait\u200b)", "invisible character U+200B"),
    ],
)
def test_warnings(rules, cause):
    errors, warnings = check(f"{SOUND}\n{rules}")
    assert not errors
    assert {line for line, _ in warnings} == {2}
    assert any(cause in message for _, message in warnings)


@pytest.mark.parametrize(
    "rules",
    [
        "(role a) (<= (p ?x) (q ?x) " + "(not " * 98 + "(q ?x)" + ")" * 99,
        "(role a) (<= p " + "(and (or " * 49 + "(q a)" + " r)" * 98 + ")",
        "(role a) (<= (p " + "(f " * 98 + "?x" + ")" * 99 + " (q ?x))",
        "role(a) p :- " + "(" * 99 + "q(a)" + ")" * 99,
    ],
    ids=["negations", "connectives", "term", "infix"],
)
def test_nesting_at_the_limit_is_analysed(rules):
    assert not check(rules).errors
    rulesheet = gdl.parse(rules)
    assert gdl.parse(rulesheet.kif).digest == rulesheet.digest


def test_many_rules_of_one_relation_are_told_apart():
    rules = " ".join(f"(<= (p {n + 1} ?x) (q ?x) (not (p {n} ?x)))" for n in range(500))
    assert not recursive_heads(analyse(gdl.parse(SOUND + rules)))


def test_atoms_that_match_many_heads_keep_the_graph_small():
    rules = " ".join(f"(<= (p {n} ?y) (p ?y {n}))" for n in range(500))
    graph = analyse(gdl.parse(SOUND + rules))
    assert recursive_heads(graph) == {("p", 2)}
    assert graph.graph.number_of_edges() < 10 * 500
