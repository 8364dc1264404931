"""Turn what the infix reader gives into strict GDL."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from gdl.errors import Problem
from gdl.language import arithmetic, counting, infix, operations, top_down
from gdl.language.names import NewNames
from gdl.rules import DISTINCT, OPERATIONS, Rule, Rulesheet, is_connective
from gdl.terms import Term


def to_gdl(rulesheet: Rulesheet, problems: list[Problem]) -> Rulesheet:
    """What cannot be translated is added to `problems`."""
    if any(rule.head.signature == (infix.OPERATION, 3) for rule in rulesheet.rules):
        rules, names = _from_operations(rulesheet, problems, arithmetic.LEAST_RANGE)
        language = OPERATIONS
    else:
        names, language = NewNames(rulesheet), rulesheet.language
        rules = [each for rule in rulesheet.rules for each in _without_wildcards(rule, names)]
    terms = (term for rule in rules for each in (rule.head, *rule.body) for term in each.subterms())
    spelling = {term.functor: term.name for term in terms} | names.spelling
    return replace(
        rulesheet, rules=tuple(rules), spelling=spelling, language=language, aliases=names.aliases
    )


def _from_operations(
    rulesheet: Rulesheet, problems: list[Problem], reach: int
) -> tuple[list[Rule], NewNames]:
    """Arithmetic goes up to `reach` at least, which must cover whatever can be counted."""
    names = NewNames(rulesheet)
    rules = operations.to_rules(list(rulesheet.rules), names, problems)
    rules = arithmetic.with_tables(rules, names, problems, reach)
    rules, counts = counting.without_counts(rules, names)
    rules = [each for rule in rules for each in _without_wildcards(rule, names)]
    rules = counting.with_items(top_down.with_guards(rules, names), counts, problems)
    highest = counting.highest_total(rules, counts)
    if highest > reach == arithmetic.LEAST_RANGE and not problems:
        return _from_operations(rulesheet, problems, highest)
    return top_down.with_static_guards(rules, names), names


def _without_wildcards(rule: Rule, names: NewNames) -> Iterator[Rule]:
    """A variable that occurs only under one `~` means that there is none, which needs a rule."""
    uses = Counter(each for term in (rule.head, *rule.body) for each in term.variables())
    helpers = []

    def rewritten(condition: Term) -> Term:
        if is_connective(condition):
            return Term(condition.name, map(rewritten, condition.args))
        own = Counter(condition.variables())
        shared = [each for each in own if own[each] < uses[each]]
        if condition.signature != ("not", 1) or len(shared) == len(own):
            return condition
        some = names.atom("some", shared, (rule.line, condition, *shared))
        names.note(some, condition.args[0])
        # In `not (p(Y), Y != X)`, only the rest of the rule says what X can be.
        loose = set(shared) - {v for atom in _binders(condition.args) for v in atom.variables()}
        context = [atom for atom in _binders(rule.body) if loose & set(atom.variables())]
        helpers.append(Rule(some, (*context, *condition.args), rule.line))
        return Term("not", [some])

    yield rule._replace(body=tuple(map(rewritten, rule.body)))
    for helper in helpers:
        yield from _without_wildcards(helper, names)


def _binders(conditions: tuple[Term, ...]) -> Iterator[Term]:
    for condition in conditions:
        if condition.functor == "and":
            yield from _binders(condition.args)
        elif not is_connective(condition) and condition.signature not in (("not", 1), DISTINCT):
            yield condition
