"""Write terms and rules in infix syntax, and quote them as their author wrote them."""

import re
from collections.abc import Iterable

from gdl.language.infix import COUNT, WORD
from gdl.language.kif import abbreviate
from gdl.rules import KIF, OPERATIONS, TRUE, Literal, Rule, Rulesheet, is_connective
from gdl.terms import JointMove, Term, instantiated, kif_list, matched

WAIT = Term("noop")
"""In the language of operations, the one move of a role that is not in control."""

_LINE_WIDTH = 100


def quoted(rulesheet: Rulesheet, culprit: Term | Literal) -> str:
    """Return a term or a condition for a message: in the file's own syntax, and not too long."""
    return abbreviate(written(rulesheet, culprit))


def written(rulesheet: Rulesheet, culprit: Term | Literal) -> str:
    atom, positive = culprit if isinstance(culprit, Literal) else (culprit, True)
    atom = as_written(rulesheet, atom)
    condition = atom if positive else Term("not", [atom])
    return str(condition) if rulesheet.language == KIF else _condition(condition, {})


def as_written(rulesheet: Rulesheet, atom: Term) -> Term:
    if atom.signature not in rulesheet.aliases:
        return atom
    made, original = rulesheet.aliases[atom.signature]
    return _condition_as_written(rulesheet, instantiated(original, matched(made, atom) or {}))


def _condition_as_written(rulesheet: Rulesheet, term: Term) -> Term:
    if is_connective(term) or term.signature in (("not", 1), (COUNT, 3)):
        return Term(term.name, [_condition_as_written(rulesheet, each) for each in term.args])
    return as_written(rulesheet, term) if term.signature == TRUE else term


def written_turn(rulesheet: Rulesheet, moves: JointMove) -> str:
    if rulesheet.language == OPERATIONS:
        return infix_term(next((move for move in moves if move != WAIT), WAIT))
    return kif_list(moves) if rulesheet.language == KIF else f"[{','.join(map(infix_term, moves))}]"


def infix_term(term: Term, variables: dict[Term, str] | None = None) -> str:
    if term.is_variable:
        return (variables or {}).get(term) or _variable(term)
    args = ",".join(infix_term(arg, variables) for arg in term.args)
    return f"{_name(term.name)}({args})" if args else _name(term.name)


def infix_rule(rule: Rule) -> str:
    variables: dict[Term, str] = {}
    for variable in (each for term in (rule.head, *rule.body) for each in term.variables()):
        if variable not in variables:
            name = _variable(variable).lstrip("_").capitalize() or "V"
            name = name if name[0].isupper() else f"V{name}"
            while name.lower() in map(str.lower, variables.values()):
                name += "_"
            variables[variable] = name
    head = infix_term(rule.head, variables)
    return (
        _wrapped(f"{head} :-", " &", [_condition(each, variables) for each in rule.body], "")
        or head
    )


def kif_rule(rule: Rule) -> str:
    return _wrapped(f"(<= {rule.head}", "", list(map(str, rule.body)), ")") or str(rule.head)


def _wrapped(start: str, joint: str, conditions: list[str], end: str) -> str:
    """A long rule has a line for each condition."""
    if not conditions:
        return ""
    line = f"{start} {f'{joint} '.join(conditions)}{end}"
    return (
        line
        if len(line) <= _LINE_WIDTH
        else f"{start}\n    " + f"{joint}\n    ".join(conditions) + end
    )


def _condition(term: Term, variables: dict[Term, str]) -> str:
    parts: Iterable[str] = (_condition(arg, variables) for arg in term.args)
    if term.signature == ("not", 1):
        return f"~{''.join(parts)}"
    if term.functor in ("or", "and") and term.args:
        return f"({(' | ' if term.functor == 'or' else ' & ').join(parts)})"
    if term.signature == (COUNT, 3):
        return f"{COUNT}({','.join(parts)})"
    return infix_term(term, variables)


def _variable(term: Term) -> str:
    name = re.sub(r"\W", "_", term.name[1:].partition("#")[0])
    return name[:1].upper() + name[1:]


def _name(name: str) -> str:
    """A name that infix syntax would take for something else is quoted."""
    name = name.lower() if name[:1].isupper() else name
    if WORD.fullmatch(name) and not (name[0].isupper() or name[0] == "_"):
        return name
    return '"' + re.sub(r'(["\\])', r"\\\1", name).replace("%", r"\x25") + '"'
