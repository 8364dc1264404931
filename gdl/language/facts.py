"""Put other facts in place of a rulesheet's own, as `(komi 3)` in place of `(komi 0)`."""

import difflib
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from gdl.errors import GdlError, GdlSyntaxError
from gdl.language import infix, kif
from gdl.language.writing import quoted
from gdl.rules import BASE, INIT, Rule, Rulesheet
from gdl.terms import Signature, Term

Kind = tuple[str, Signature]
"""Facts of one kind replace each other: those of a relation, or those that give `init` a fluent."""

_IN_KIF = re.compile(r"[^\s()]*(?:(?:\s*(?:\.\.|\|)\s*|,)[^\s()]*)+")
_IN_INFIX = re.compile(r"[^\s(),]*(?:\s*(?:\.\.|\|)\s*[^\s(),]*)+")
_FORM = "write one fact, such as (komi 3) or komi(3)"


def sweeps_in(text: str) -> list[str]:
    """Split a fact so that every second part is an argument with several values, such as `0..4`."""
    return re.split(f"({(_IN_KIF if _is_kif(text) else _IN_INFIX).pattern})", text)


def read_fact(text: str) -> Term:
    """Read a fact in KIF or infix syntax."""
    try:
        found = kif.parse_expressions(text, "") if _is_kif(text) else _infix_terms(text)
        facts = [kif.to_term(each, "", {}) for each in found]
    except GdlSyntaxError as error:
        raise _refusal(text, f"{error.problems[0].message}; {_FORM}") from None
    if len(facts) != 1 or facts[0].name == "<=":
        raise _refusal(text, _FORM)
    if variable := next(facts[0].variables(), None):
        name = variable.name if _is_kif(text) else variable.name[1:]
        raise _refusal(text, f"{name} is a variable, and a fact needs a value")
    return facts[0]


def subject_of(fact: Term) -> Term:
    """Return the fluent of an `init` or a `base`, and any other fact as it is."""
    return fact.args[0] if fact.signature in (INIT, BASE) else fact


def facts_by_kind(rules: Iterable[Rule]) -> dict[Kind, list[Term]]:
    facts = defaultdict(list)
    for rule in rules:
        if not rule.body and rule.head.name != infix.OPERATION:
            facts[_kind(rule.head)].append(rule.head)
    return dict(facts)


def with_facts(rulesheet: Rulesheet, texts: Sequence[str]) -> Rulesheet:
    """Return the rules as if edited: new facts stand on the line of the first that they replace."""
    own, spelling = facts_by_kind(rulesheet.rules), dict(rulesheet.spelling)
    new: dict[Kind, dict[Term, None]] = defaultdict(dict)
    for text in texts:
        if sweeps := sweeps_in(text)[1::2]:
            raise _refusal(
                text, f"{sweeps[0]} is a sweep, which only `experiment` and `assess` take"
            )
        fact = read_fact(text).respelled(spelling)
        spelling = {term.functor: term.name for term in fact.subterms()} | spelling
        if _kind(fact) not in own:
            raise _refusal(text, _why_absent(rulesheet, fact, own))
        new[_kind(fact)][fact.respelled(spelling)] = None
    rules = []
    for rule in rulesheet.rules:
        if rule.body or (kind := _kind(rule.head)) not in new:
            rules.append(rule)
        else:
            rules += [Rule(fact, (), rule.line) for fact in new[kind]]
            new[kind].clear()
    return replace(rulesheet, rules=tuple(rules), spelling=spelling)


def _is_kif(text: str) -> bool:
    return text.lstrip().startswith("(")


def _infix_terms(text: str) -> list[kif.Expression]:
    return infix.parse_terms(text.strip().removesuffix("."))


def _kind(fact: Term) -> Kind:
    return fact.functor, subject_of(fact).signature


def _why_absent(rulesheet: Rulesheet, fact: Term, own: dict[Kind, list[Term]]) -> str:
    subject = subject_of(fact)
    what = f"`{fact.name}`" + f" for `{subject.name}`" * (subject is not fact)
    examples = {_kind(facts[0])[1][0]: facts[0] for facts in own.values()}
    for (relation, (name, arity)), facts in own.items():
        if (relation, name) == (fact.functor, subject.functor):
            return (
                f"`{subject.name}` takes {arity} argument{'s' * (arity != 1)} in "
                f"{rulesheet.source}, as in {quoted(rulesheet, facts[0])}"
            )
    absent = f"{rulesheet.source} has no fact of {what}"
    if rule := next((each for each in rulesheet.rules if _kind(each.head) == _kind(fact)), None):
        return f"{absent}, only rules, as on line {rule.line}"
    if nearest := difflib.get_close_matches(subject.functor, examples, n=1, cutoff=0.5):
        return f"{absent}; did you mean one like {quoted(rulesheet, examples[nearest[0]])}?"
    relations = ", ".join(dict.fromkeys(relation for relation, _ in own))
    return f"{absent}. It has facts of {relations or 'nothing'}"


def _refusal(text: str, reason: str) -> GdlError:
    return GdlError(f"cannot set {kif.abbreviate(text)!r}: {reason}")
