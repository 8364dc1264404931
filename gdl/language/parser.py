"""From a file or a text to a `Rulesheet`, reporting every malformed sentence."""

import itertools
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from gdl.errors import GdlSyntaxError, Problem
from gdl.files import read_text
from gdl.language import infix, kif, translation
from gdl.language.facts import with_facts
from gdl.language.writing import quoted
from gdl.rules import (
    DISTINCT,
    DOES,
    GOAL,
    INFIX,
    INIT,
    KIF,
    LEGAL,
    NEXT,
    ROLE,
    SEES,
    TRUE,
    Rule,
    Rulesheet,
)
from gdl.terms import Term

MAX_CHARACTERS = 4_000_000
"""The length of a rulesheet. The longest in the public corpus has under 70,000."""

MAX_CLAUSES = 200_000
MAX_EXPANDED_CHARACTERS = 2 * MAX_CHARACTERS
"""What all the rules together may grow to when their `or`s are multiplied out."""

MAX_CLAUSES_PER_RULE = 20_000
"""What one rule may grow to when its `or`s are multiplied out."""

_WIDEST_CHARACTER_BYTES = 4
_BYTE_ORDER_MARK = "\ufeff"
_DOS_END_OF_FILE = "\x1a"

_ARITIES = dict([ROLE, INIT, TRUE, NEXT, LEGAL, DOES, GOAL, DISTINCT, ("not", 1)])
_NEVER_A_HEAD = frozenset({"true", "does", "distinct", "not", "or", "<="})
_WITHOUT_ROLE = (("legal", 1), ("does", 1))
_CONTROL_DIALECT = (
    "; Stanford's dialect with `control` leaves the role out, and is read only where the moves' "
    "effects are operations, with `::`"
)


def read_rules_text(path: str | os.PathLike[str]) -> str:
    """Return the text of a rulesheet, or enough of an overlong one for `parse` to refuse it."""
    return read_text(path, _WIDEST_CHARACTER_BYTES * (MAX_CHARACTERS + 2))


def read(path: str | os.PathLike[str], facts: Sequence[str] = ()) -> Rulesheet:
    """Parse a rulesheet file. Raises `GdlSyntaxError`; the rules are not yet analysed."""
    return parse(read_rules_text(path), str(path), facts)


def parse(text: str, source: str = "<rules>", facts: Sequence[str] = ()) -> Rulesheet:
    """Parse the text of a rulesheet, in any of the three languages. Raises `GdlSyntaxError`.

    `facts`, such as `(komi 3)` or `komi(3)`, take the place of the text's own of their relations.
    """
    rulesheet, problems = parse_what_is_sound(text, source, facts)
    if problems:
        raise GdlSyntaxError(source, problems)
    return rulesheet


def parse_what_is_sound(
    text: str, source: str, facts: Sequence[str] = ()
) -> tuple[Rulesheet, list[Problem]]:
    """Return the well-formed sentences as a rulesheet, and what is wrong with the others."""
    expressions, problems, language = _scan(text)
    rules = []
    spelling: dict[str, str] = {}
    later_lines: dict[tuple[int, str], int] = {}
    for expression in expressions:
        try:
            sentence = kif.to_term(expression, source, spelling)
        except GdlSyntaxError as error:
            problems += error.problems
            continue
        rules.append(_with_observer(_to_rule(sentence, expression.line)))
        later_lines |= _lines_within(expression, sentence)
    rulesheet = Rulesheet(source, tuple(rules), spelling, language, later_lines=later_lines)
    if facts and not problems:  # The fact to replace may be in a malformed sentence.
        rulesheet = with_facts(rulesheet, facts)
    if language != KIF:
        rulesheet = translation.to_gdl(rulesheet, problems)
    elif translation.calls_built_ins(rulesheet) and _is_well_formed(rulesheet):
        rulesheet = translation.with_built_ins(rulesheet, problems)
    faults = [list(_faults_of_form(rulesheet, rule)) for rule in rulesheet.rules]
    sound = [rule for rule, own in zip(rulesheet.rules, faults, strict=True) if not own]
    problems += itertools.chain(*faults)
    if excess := _excess(sound):
        return replace(rulesheet, rules=()), [*problems, excess]
    return translation.made_safe(replace(rulesheet, rules=tuple(sound))), problems


def _is_well_formed(rulesheet: Rulesheet) -> bool:
    faults = (fault for rule in rulesheet.rules for fault in _faults_of_form(rulesheet, rule))
    return not any(faults) and not _excess(list(rulesheet.rules))


def _scan(text: str) -> tuple[list[kif.Expression], list[Problem], str]:
    if len(text) > MAX_CHARACTERS:
        message = f"the rulesheet is too large: the limit is {MAX_CHARACTERS:,} characters"
        return [], [Problem(1, message)], KIF
    # Files that were joined together have these marks in the middle too.
    text = text.replace(_BYTE_ORDER_MARK, "").replace(_DOS_END_OF_FILE, "")
    return (*infix.scan(text), INFIX) if infix.is_infix(text) else (*kif.scan(text), KIF)


def _lines_within(expression: kif.Expression, sentence: Term) -> dict[tuple[int, str], int]:
    last = expression
    while isinstance(last.value, list) and last.value:
        last = last.value[-1]
    lines: dict[tuple[int, str], int] = {}
    pending = [(expression, sentence)] if last.line > expression.line else []
    while pending:
        written, term = pending.pop()
        if term is not sentence:
            lines.setdefault((expression.line, term.key), written.line)
        if isinstance(written.value, list):
            pending += reversed(list(zip(written.value[1:], term.args, strict=False)))
    return lines


def _excess(rules: list[Rule]) -> Problem | None:
    """Point at the rule with which the clauses pass a limit, if they do."""
    clauses = characters = 0
    for rule in rules:
        size = rule.size()
        clauses += size.clauses
        characters += size.characters
        if clauses > MAX_CLAUSES:
            limit = f"{MAX_CLAUSES:,} clauses"
        elif characters > MAX_EXPANDED_CHARACTERS:
            limit = f"{MAX_EXPANDED_CHARACTERS:,} characters"
        else:
            continue
        message = f"with each `or` multiplied out, it passes the limit of {limit} here"
        return Problem(rule.line, f"the rulesheet is too large: {message}")
    return None


def _to_rule(sentence: Term, line: int) -> Rule:
    if sentence.name == "<=" and sentence.args:
        return Rule(sentence.args[0], sentence.args[1:], line)
    return Rule(sentence, (), line)


def _with_observer(rule: Rule) -> Rule:
    """The role that `sees` may be left unbound, which means every role."""
    if rule.head.signature != SEES or rule.size().clauses > MAX_CLAUSES_PER_RULE:
        return rule
    observer = rule.head.args[0]
    is_bound = not observer.is_variable or all(
        any(each.binds and observer in each.atom.variables() for each in clause.body)
        for clause in rule.clauses()
    )
    return rule if is_bound else rule._replace(body=(*rule.body, Term("role", [observer])))


def _faults_of_form(rulesheet: Rulesheet, rule: Rule) -> Iterator[Problem]:
    def fault(atom: Term, message: str) -> Problem:
        return Problem(
            rulesheet.line_of(rule.line, atom), message.replace("ATOM", quoted(rulesheet, atom))
        )

    if rule.head.functor in _NEVER_A_HEAD:
        yield fault(rule.head, f"ATOM: `{rule.head.functor}` cannot be a fact or a head")
        return
    for atom in (rule.head, *_conditions(rule.body)):
        arity = _ARITIES.get(atom.functor, len(atom.args))
        if atom.is_variable:
            yield fault(atom, "the variable ATOM stands where a sentence is needed")
        elif atom.name == "<=":
            yield fault(atom, "a rule inside a rule; a ')' is probably missing before it")
        elif len(atom.args) != arity:
            expected = "1 argument" if arity == 1 else f"{arity} arguments"
            message = f"ATOM: `{atom.functor}` takes {expected}, not {len(atom.args)}"
            lacks_role = rulesheet.language == INFIX and atom.signature in _WITHOUT_ROLE
            yield fault(atom, message + lacks_role * _CONTROL_DIALECT)
    if rule.size().clauses > MAX_CLAUSES_PER_RULE:
        yield Problem(
            rule.line,
            f"the `or`s of this rule multiply out to over {MAX_CLAUSES_PER_RULE:,} clauses; "
            "move some of them into rules of their own",
        )


def _conditions(body: Iterable[Term]) -> Iterator[Term]:
    for condition in body:
        yield condition
        if condition.functor in ("not", "or", "and"):
            yield from _conditions(condition.args)
