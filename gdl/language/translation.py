"""Turn what the readers give into strict GDL."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from gdl.errors import EngineError, Problem
from gdl.language import arithmetic, counting, infix, operations, top_down
from gdl.language.names import NewNames
from gdl.rules import (
    DISTINCT,
    INIT,
    KEYWORDS,
    NEXT,
    NO_LINE,
    OPERATIONS,
    Rule,
    Rulesheet,
    is_connective,
)
from gdl.terms import Term

_SOME = "some"
_MOST_CLAUSES = 20_000
_MOST_ROUNDS = 5


def to_gdl(rulesheet: Rulesheet, problems: list[Problem]) -> Rulesheet:
    """Translate what the infix reader gives. What cannot be translated is added to `problems`."""
    names = NewNames(rulesheet)
    if any(rule.head.signature == (infix.OPERATION, 3) for rule in rulesheet.rules):
        rulesheet = replace(rulesheet, language=OPERATIONS)
        written = operations.to_rules(list(rulesheet.rules), names, problems)
        return _with_rules(rulesheet, _with_tables(rulesheet, written, names, problems), names)
    if calls_built_ins(rulesheet):
        return with_built_ins(rulesheet, problems)
    rules = [each for rule in rulesheet.rules for each in _without_wildcards(rule, names)]
    return _with_rules(rulesheet, rules, names)


def calls_built_ins(rulesheet: Rulesheet) -> bool:
    """A name that the rules give to a relation or a fluent is a slip, and no call."""
    heads = [rule.head for rule in rulesheet.rules]
    fluents = [head.args[0] for head in heads if head.signature in (INIT, NEXT)]
    own = {each.functor for each in (*heads, *fluents)}
    return any(
        atom.functor not in own
        and (atom.signature == (infix.COUNT, 3) or arithmetic.is_built_in(atom))
        for rule in rulesheet.rules
        for atom in rule.atoms()
    )


def with_built_ins(rulesheet: Rulesheet, problems: list[Problem]) -> Rulesheet:
    """Let GDL count and calculate, by the built-ins that it calls and does not define."""
    names = NewNames(rulesheet)
    written = arithmetic.without_evaluate(list(rulesheet.rules), names, problems)
    return _with_rules(rulesheet, _with_tables(rulesheet, written, names, problems), names)


def made_safe(rulesheet: Rulesheet) -> Rulesheet:
    """If play needs an unsafe rule, give all the meaning that a top-down prover gives them."""
    needed = rulesheet.needed_by(KEYWORDS)
    used = (clause for clause in rulesheet.clauses if clause.head.signature in needed)
    if rulesheet.language == OPERATIONS or all(map(top_down.is_safe, used)):
        return rulesheet
    names = NewNames(rulesheet)
    rules = [each for rule in rulesheet.rules for each in _without_wildcards(rule, names)]
    rules = top_down.with_static_guards(top_down.with_guards(rules, names), names)
    is_mended = not set(rules).issuperset(rulesheet.rules)
    return _with_rules(rulesheet, rules, names) if is_mended else rulesheet


def is_wildcard(rulesheet: Rulesheet, atom: Term) -> bool:
    """Whether the atom stands for a condition under `not` that has variables of its own."""
    return atom.signature in rulesheet.aliases and atom.functor.startswith(_SOME)


def _with_rules(rulesheet: Rulesheet, rules: list[Rule], names: NewNames) -> Rulesheet:
    terms = (term for rule in rules for each in (rule.head, *rule.body) for term in each.subterms())
    spelling = {term.functor: term.name for term in terms} | names.spelling
    return replace(rulesheet, rules=tuple(rules), spelling=spelling, aliases=names.aliases)


def _with_tables(
    rulesheet: Rulesheet, written: list[Rule], names: NewNames, problems: list[Problem]
) -> list[Rule]:
    written = arithmetic.with_steps(written, names)
    is_call = arithmetic.built_ins(written)
    rules, counts = counting.without_counts(written, names)
    calls = {atom: rule.line for rule in rules for atom in rule.atoms() if is_call(atom)}
    rules = [each for rule in rules for each in _without_wildcards(rule, names)]

    def with_rows(rows: list[Term]) -> list[Rule]:
        whole = top_down.with_guards([*rules, *(Rule(row, (), NO_LINE) for row in rows)], names)
        return top_down.with_static_guards(counting.with_items(whole, counts, problems), names)

    def without_rows(whole: list[Rule]) -> list[Rule]:
        return [rule for rule in whole if not is_call(rule.head)]

    rows = arithmetic.usual_rows(list(calls), arithmetic.usual_range(written))
    whole = with_rows(rows)
    if problems or not calls:
        return whole
    # This brings in the reasoner, which is slow to import.
    from gdl.language import demands, ranges

    # The lists of counts and guards come from the tables, and what play needs comes from the lists.
    is_small = sum(rule.size().clauses for rule in rules if rule.body) <= _MOST_CLAUSES
    for _ in range(_MOST_ROUNDS * is_small):
        before = without_rows(whole)
        try:
            needed = ranges.needed_tables(_with_rules(rulesheet, before, names), names)
        except demands.UnlistableError as error:
            problems.append(Problem(error.line, str(error)))
            return whole
        except EngineError:
            return whole  # The rules are unsafe, as the checker will say.
        if not set(needed.rows) <= set(rows):
            whole = with_rows(rows := list(dict.fromkeys([*rows, *needed.rows])))
        if problems or without_rows(whole) == before:
            return ranges.with_halting(whole, needed.halting, names)
    call, line = next(iter(calls.items()))
    problems.append(Problem(line, f"the range that `{call.name}` needs cannot be worked out"))
    return whole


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
        some = names.atom(_SOME, shared, (rule.line, condition, *shared))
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
