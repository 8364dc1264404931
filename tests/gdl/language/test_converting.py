import json

import pytest
from support import CASES, ggp

import gdl
from gdl.bench import perft
from gdl.language.converting import rules_text, scrambled
from gdl.terms import Term

RULESHEETS = [*sorted(CASES.glob("*.kif")), CASES / "as_written" / "stanford_operations.hrf"]


def canonical(rule):
    """A rule as text, with its variables numbered."""
    numbers = {}

    def renamed(term):
        if term.is_variable:
            return Term(f"?{numbers.setdefault(term, len(numbers))}")
        return Term(term.name, map(renamed, term.args))

    return renamed(Term("rule", [rule.head, *rule.body])).key


@pytest.mark.parametrize("path", RULESHEETS, ids=lambda path: path.stem)
def test_rules_survive_infix_and_back(path):
    original = gdl.read(path)
    back = gdl.parse(rules_text(gdl.parse(rules_text(original, "infix")), "kif"))
    assert list(map(canonical, back.rules)) == list(map(canonical, original.rules))


def test_awkward_names_survive_too():
    original = gdl.parse(r'(role _a) (<= (p ?1 ?x-y ?X_y a.b 50% "q\ +) (q ?1 ?x-y ?X_y Not))')
    back = gdl.parse(rules_text(original, "infix"))
    assert list(map(canonical, back.rules)) == list(map(canonical, original.rules))


def test_a_scramble_keeps_the_game_and_hides_its_names(tmp_path):
    result = ggp("convert", "tictactoe", "--scramble", "--seed", 1, "--key", tmp_path / "key.json")
    words = json.loads((tmp_path / "key.json").read_text())
    assert words["mark"] in result.stdout
    assert not any(f"({name} " in result.stdout for name in words)
    assert perft(gdl.load(gdl.parse(result.stdout), "prolog"), 3) == [9, 72, 504]
    assert "random" not in scrambled(gdl.parse("(role random) (role a)"))[1]
