"""Random rulesheets for the circuit's tests, and a way to run gates by hand."""

from hypothesis import strategies as st

from gdl.circuit.gates.graph import OFF, ON
from gdl.circuit.rewrite.program import Program, relevant_clauses
from gdl.language.parser import parse

FRAME = """
(role a) (role b) (index 1) (index 2) (index 3) (succ 1 2) (succ 2 3) (succ 3 4) (succ 4 5)
(init (step 1)) (init (on 1 2)) (init (on 2 3)) (init (on 3 3))
(<= (next (step ?y)) (true (step ?x)) (succ ?x ?y))
(<= (next (on ?x ?y)) (does a (go ?x ?y)))
(<= (legal ?r (go ?x ?y)) (role ?r) (index ?x) (index ?y) (not (high ?x ?y)))
(<= (legal ?r pass) (role ?r))
(<= terminal (true (step 5)))
(<= (goal ?r 100) (role ?r) (low 1 ?x))
(<= (goal ?r 0) (role ?r) (not (low 1 1)))
"""

# Each layer: its head, what it may call, and what it may also negate. This keeps it stratified.
STATE = ["(true (on {} {}))", "(succ {} {})"]
LOW, HIGH = "(low {} {})", "(high {} {})"
MOVES = ["(does a (go {} {}))", "(does b (go {} {}))"]
LAYERS = [
    (LOW, [*STATE, LOW], STATE),
    (HIGH, [*STATE, LOW, HIGH], [*STATE, LOW]),
    ("(next (on {} {}))", [*STATE, LOW, HIGH, *MOVES], [*STATE, LOW, HIGH, *MOVES]),
]


@st.composite
def rulesheets(draw):
    def fill(forms, terms):
        arguments = [draw(st.sampled_from(terms)) for _ in range(2)]
        return draw(st.sampled_from(forms)).format(*arguments), arguments

    rules = [FRAME]
    for head, callable_, deniable in LAYERS:
        for _ in range(draw(st.integers(1, 3))):
            terms = ["?u", "?v", "?w", "?x", "?y", "2"]
            binders = [fill(callable_, terms) for _ in range(draw(st.integers(1, 4)))]
            bound = [*(term for _, arguments in binders for term in arguments), "1"]
            forms = ["(distinct {} {})", *(f"(not {form})" for form in deniable)]
            tests = [fill(forms, bound) for _ in range(draw(st.integers(0, 2)))]
            body = " ".join(text for text, _ in binders + tests)
            rules.append(f"(<= {fill([head], bound)[0]} {body})")
    return "\n".join(rules)


def evaluate(gates, outputs, inputs, on):
    return gates.substitute(outputs, {each: ON if each in on else OFF for each in inputs})


BOARD = "(role a) (<= (init (on ?x ?y)) (index ?x) (index ?y))" + "".join(
    f"(index {n}) (succ {n} {n + 1})" for n in range(10)
)


def clauses_of(text):
    return relevant_clauses(parse(text).clauses)


def plain(clauses):
    return Program(clauses, guards=[], helpers=[])
