"""Grounding with clingo."""

import subprocess
import sys

from generated_rules import BOARD, clauses_of, plain

from gdl.circuit.ground import ALWAYS, ground, run_grounder
from gdl.circuit.rewrite.program import Program
from gdl.rules import DOES, TRUE


def test_the_grounder_gives_rules_and_shown_atoms_but_no_choices():
    bodies, shown = run_grounder(
        "f(1, g(2)). {p}. {q}. r :- p, not q. #show f/2. #show p/0. #show q/0. #show r/0."
    )
    p, q, r = (shown[name][0][1] for name in "pqr")
    assert shown["f"] == [("1,g(2)", ALWAYS)]
    assert [set(body) for body in bodies[r]] == [{p, -q}]
    assert bodies.keys().isdisjoint({p, q})


def test_ground_rules_that_do_not_fit_on_the_disk_are_refused():
    script = """if True:
        import resource
        from gdl.circuit.ground import run_grounder
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
        run_grounder("{p(1..1000)}.")"""
    result = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=False
    )
    assert "RuntimeError: its ground rules do not fit" in result.stderr


def test_nested_terms_come_back_from_the_grounder():
    fluents = {"p", "(f (g 1 (h 2 3)) 4 (g 5 6))"}
    program = plain(clauses_of("(role a)" + "".join(f"(init {each})" for each in fluents)))
    assert {str(fluent) for (fluent,) in ground(program, {}).atoms[TRUE]} == fluents


def test_each_atom_of_a_guard_always_holds_and_each_of_a_helper_is_known():
    rules = "(<= (row ?x) (true (on ?x 1))) (<= (some ?x) (row ?x)) (<= terminal (some ?x))"
    program = ground(Program(clauses_of(BOARD + rules), [("row", 1)], [("some", 1)]), {})
    assert len(program.helpers) == 10
    for helper in program.helpers:
        ((guard,),) = program.bodies[helper]
        assert program.bodies[guard] == [()]


def test_a_move_that_is_never_legal_is_not_an_input():
    rules = """(role a) (init p) (<= (legal a go) (true p)) (<= (legal a rest) (true q))
        (<= (next p) (not (does a rest)))"""
    assert [str(move) for _, move in ground(plain(clauses_of(rules)), {}).atoms[DOES]] == ["go"]
