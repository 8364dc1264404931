"""What to write in place of the arithmetic of other languages."""

from gdl.language.kif import parse_term
from gdl.language.writing import written
from gdl.rules import Rulesheet
from gdl.terms import Term

_MISTAKEN_FOR = {
    "(plus ?a ?b ?sum)": "+ add sum plus inc increment",
    "(minus ?a ?b ?difference)": "- sub subtract difference minus dec decrement",
    "(times ?a ?b ?product)": "* mul mult multiply product times",
    "(quotient ?a ?b ?result)": "/ div divide quotient",
    "(less ?a ?b)": "< lt less less_than lessthan smaller",
    "(less ?b ?a)": "> gt greater greater_than greaterthan more bigger larger",
    "(leq ?a ?b)": "=< le lte leq",
    "(leq ?b ?a)": ">= ge gte geq",
    "(distinct ?a ?b)": "!= /= <> \\= neq",
    "(not (distinct ?a ?b))": "= == eq equal equals same",
    "(evaluate (minus ?a (times ?b (floor (quotient ?a ?b)))) ?rest)": "% mod modulo remainder",
    "(evaluate (plus ?a (times ?b 2)) ?result)": "is eval evaluate",
    "(countofall (at ?x ?y) (true (cell ?x ?y ?role)) ?n)": (
        "count countall count_all countof countofall findall setofall aggregate_all length"
    ),
}
_INSTEAD = {name: form for form, names in _MISTAKEN_FOR.items() for name in names.split()}


def built_in_advice(rulesheet: Rulesheet, atom: Term) -> str:
    """Return the end of a message about a relation that nothing defines, or nothing."""
    if not atom.args or atom.functor not in _INSTEAD:
        return ""
    form = written(rulesheet, parse_term(_INSTEAD[atom.functor]))
    return f'; write it like {form}, and see "Counting and calculating" in docs/writing.md'
