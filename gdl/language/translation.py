"""Turn what the infix reader gives into strict GDL."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from gdl.errors import Problem
from gdl.language import arithmetic, counting, infix, operations, top_down
from gdl.language.names import NewNames
from gdl.rules import OPERATIONS, Rule, Rulesheet, is_connective
from gdl.terms import Term


def to_gdl(rulesheet: Rulesheet, problems: list[Problem]) -> Rulesheet:
    """What cannot be translated is added to `problems`."""
    names, rules, language = NewNames(rulesheet), list(rulesheet.rules), rulesheet.language
    has_operations = any(rule.head.signature == (infix.OPERATION, 3) for rule in rules)
    if has_operations:
        language = OPERATIONS
        rules = operations.to_rules(rules, names, problems)
        rules = arithmetic.with_tables(rules, names, problems)
        rules, counts = counting.without_counts(rules, names)
    rules = [each for rule in rules for each in _without_wildcards(rule, names)]
    if has_operations:
        rules = counting.with_items(top_down.with_guards(rules, names), counts, problems)
    terms = (term for rule in rules for each in (rule.head, *rule.body) for term in each.subterms())
    spelling = {term.functor: term.name for term in terms} | names.spelling
    return replace(
        rulesheet, rules=tuple(rules), spelling=spelling, language=language, aliases=names.aliases
    )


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
        some = names.atom("some", shared, (rule.line, condition))
        names.note(some, condition.args[0])
        helpers.append(Rule(some, condition.args, rule.line))
        return Term("not", [some])

    yield rule._replace(body=tuple(map(rewritten, rule.body)))
    for helper in helpers:
        yield from _without_wildcards(helper, names)
