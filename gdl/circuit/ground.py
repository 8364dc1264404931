"""The second stage: replace variables by every value that they can take.

clingo grounds the rules over every fluent and move that might ever occur, and writes them in its
own format, aspif. Going through a file is several times quicker than a call into Python for each
rule and symbol.
"""

import functools
import os
import re
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import clingo

from gdl.circuit.rewrite.program import Program
from gdl.rules import DISTINCT, KEYWORDS, Clause, Literal
from gdl.terms import Signature, Term

# `base` and `input` are not used: half of all rulesheets lack them, and some get them wrong.
_REACHABILITY = """
{ true(F) } :- init(F).
{ true(F) } :- next(F).
{ does(R, M) } :- legal(R, M), role(R).
"""

ALWAYS = 0
"""Stands for the atom of a fact, which has no number of its own."""

_RULE = b"1 0 1 "
"""Followed by the head, 0, the length of the body, and its literals."""

_SHOWN = b"4 "
"""Followed by the length of a text, the text, and either 0 or 1 and an atom."""

_END = b"\n0\n"
_PUNCTUATION = re.compile(r"([(),])")


class GroundProgram(NamedTuple):
    """Rules without variables. Atoms are positive numbers, and their negations negative."""

    bodies: dict[int, list[Sequence[int]]]
    """The ways to prove each atom. `true` and `does` are inputs, and have none."""
    atoms: dict[Signature, dict[tuple[Term, ...], int]]
    """For each of GDL's keywords, the atom that goes with each tuple of arguments."""
    helpers: set[int]
    """The atoms that stand for parts of split bodies."""


class _Names:
    """Renames every symbol, numbers too, so that none means anything to clingo."""

    def __init__(self, spelling: dict[str, str]) -> None:
        self._spelling = spelling
        self._numbers: dict[str, int] = {}
        self._terms: dict[str, Term] = {}
        self._originals: list[str] = []

    def clause(self, clause: Clause) -> str:
        body = ", ".join(map(self._literal, clause.body))
        return f"{self._atom(clause.head)} :- {body}." if body else f"{self._atom(clause.head)}."

    def relation(self, signature: Signature) -> Signature:
        name, arity = signature
        return signature if signature in KEYWORDS else (self._term(Term(name)), arity)

    def restore_all(self, text: str) -> tuple[Term, ...]:
        """Return the terms of a list that clingo has printed, such as `s1,s2(s3)`."""
        if "(" not in text:
            return tuple(map(self._restore, text.split(","))) if text else ()
        terms = []
        depth = start = 0
        for mark in _PUNCTUATION.finditer(text):
            if mark[0] != ",":
                depth += 1 if mark[0] == "(" else -1
            elif not depth:
                terms.append(self._restore(text[start : mark.start()]))
                start = mark.end()
        return (*terms, self._restore(text[start:]))

    def _restore(self, text: str) -> Term:
        if text not in self._terms:
            symbol, _, args = text.partition("(")
            name = self._originals[int(symbol[1:])]
            self._terms[text] = Term(self._spelling.get(name, name), self.restore_all(args[:-1]))
        return self._terms[text]

    def _literal(self, literal: Literal) -> str:
        atom, positive = literal
        if atom.signature == DISTINCT:
            return (" != " if positive else " = ").join(map(self._term, atom.args))
        return self._atom(atom) if positive else f"not {self._atom(atom)}"

    def _atom(self, atom: Term) -> str:
        return self._term(atom, atom.functor if atom.signature in KEYWORDS else None)

    def _term(self, term: Term, name: str | None = None) -> str:
        if term.functor not in self._numbers:
            self._numbers[term.functor] = len(self._originals)
            self._originals.append(term.functor)
        name = name or f"{'V' if term.is_variable else 's'}{self._numbers[term.functor]}"
        return f"{name}({','.join(map(self._term, term.args))})" if term.args else name


def ground(rules: Program, spelling: dict[str, str]) -> GroundProgram:
    """Ground valid clauses. This may never return, so call it in a process that can be killed."""
    names = _Names(spelling)
    wanted = map(names.relation, [*KEYWORDS, *rules.guards, *rules.helpers])
    directives = [f"#show {name}/{arity}." for name, arity in wanted]
    source = [_REACHABILITY, *map(names.clause, rules.clauses), *directives]
    bodies, shown = run_grounder("\n".join(source))

    def atoms_of(relations: Iterable[Signature]) -> set[int]:
        return {atom for name, _ in map(names.relation, relations) for _, atom in shown[name]}

    for guard in atoms_of(rules.guards) - {ALWAYS}:
        bodies[guard] = [()]
    arguments = functools.cache(names.restore_all)
    atoms = {
        keyword: {arguments(text): atom for text, atom in shown[keyword[0]]} for keyword in KEYWORDS
    }
    return GroundProgram(bodies, atoms, atoms_of(rules.helpers))


def static_atoms(clauses: Iterable[Clause], relation: Signature) -> set[Term]:
    """List the atoms of a relation, from clauses that depend on no state and no move."""
    names = _Names({})
    name, arity = names.relation(relation)
    _, shown = run_grounder("\n".join([*map(names.clause, clauses), f"#show {name}/{arity}."]))
    return {Term(relation[0], names.restore_all(text)) for text, _ in shown[name]}


class Output(NamedTuple):
    """Atoms are positive numbers, and their negations negative."""

    bodies: dict[int, list[Sequence[int]]]
    """Choice rules are left out: they would tie `true` to `next`, and make the game one cycle."""
    shown: dict[str, list[tuple[str, int]]]
    """For each name that `#show` prints, the text of the arguments and the atom of each use."""


def run_grounder(source: str) -> Output:
    # The file has no name, so a build that is killed leaves nothing behind.
    with tempfile.TemporaryFile() as file:
        control = clingo.Control(["--warn=none"])
        control.register_backend(clingo.BackendType.Aspif, f"/dev/fd/{file.fileno()}", replace=True)
        control.add(source)
        control.ground([("base", [])])
        control.solve()  # The file has replaced the solver, so this only writes the last line.
        del control  # This flushes the file, and frees the grounder's memory for the rules.
        # clingo does not notice a full disk, and part of a program would be another game.
        file.seek(max(0, file.seek(0, os.SEEK_END) - len(_END)))
        if file.read() != _END:
            raise RuntimeError(f"its ground rules do not fit in {tempfile.gettempdir()}")
        file.seek(0)
        return _read(file)


def _read(lines: Iterable[bytes]) -> Output:
    bodies: dict[int, list[Sequence[int]]] = defaultdict(list)
    shown = defaultdict(list)
    for line in lines:
        if line.startswith(_RULE):
            fields = line.split()
            bodies[int(fields[3])].append(tuple(map(int, fields[6:])))
        elif line.startswith(_SHOWN):
            _, _, text, *condition = line.decode().split()
            name, _, arguments = text.partition("(")
            shown[name].append((arguments[:-1], int(condition[-1])))
    return Output(dict(bodies), shown)
