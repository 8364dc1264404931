"""The predicates in a worker, as the translation sees them: above all, the stored facts."""

from collections.abc import Iterable, Set

from gdl.prolog.ordering import Mode, bound_arguments, mode_of
from gdl.prolog.relations import Relations
from gdl.prolog.session import Ask
from gdl.prolog.symbols import Symbols, compound
from gdl.prolog.tabling import Link
from gdl.terms import Signature, Term, most_general

_CLAUSES_PER_REQUEST = 2_000


class Database:
    """Relation number 7 is `r7` once it is stored. Fluents with one functor are `t0`, `t1`..."""

    def __init__(self, relations: Relations, symbols: Symbols, ask: Ask) -> None:
        self.names = {relation: f"r{n}" for n, relation in enumerate(relations.in_order)}
        self.stored: set[Signature] = set()
        self._encode = symbols.encode
        self._ask = ask
        self._fluents: dict[Signature, str] = {}
        self._keys: dict[tuple[Signature, Mode], bool] = {}
        self._indexes: dict[tuple[Signature, Mode], bool] = {}
        self._hashes = 0

    def define(self, name: str, arity: int, clauses: list[str]) -> None:
        for start in range(0, len(clauses), _CLAUSES_PER_REQUEST):
            self._ask(f"add([{','.join(clauses[start : start + _CLAUSES_PER_REQUEST])}])")
        self._ask(f"seal({name}/{arity})")

    def keep_table(self, name: str, arity: int, lifetime: str) -> None:
        self._ask(f"keep_table({name}/{arity},{lifetime})")

    def store_facts(self, relation: Signature, facts: Iterable[Term]) -> None:
        name = self.names[relation]
        self.define(name, relation[1], [self.atom(name, fact) for fact in facts])
        self.stored.add(relation)

    def store_answers(self, relation: Signature, predicate: str) -> None:
        """Store all that a predicate proves, unless that takes too much time or memory."""
        pattern = most_general(relation)
        fact = self.atom(self.names[relation], pattern)
        if self._succeeds(f"precompute({self.atom(predicate, pattern)},{fact})"):
            self.stored.add(relation)

    def atom(self, name: str, term: Term) -> str:
        """Write a term's arguments as those of a predicate."""
        return compound(name, map(self._encode, term.args))

    def fact_goal(self, atom: Term, mode: Mode) -> str:
        """Look up a stored relation.

        SWI-Prolog indexes well on one argument but poorly on several, so a large relation is
        copied, with a hash of the bound arguments in front.
        """
        name = self.names[atom.signature]
        if mode.count("b") < 2 or not self._has_index(atom.signature, mode):
            return self.atom(name, atom)
        self._hashes += 1
        key, variable = self._key(bound_arguments(atom, mode)), f"H{self._hashes}"
        return f"(term_hash({key},{variable}),{self._hashed(atom, mode, variable)})"

    def fluent_goal(self, fluent: Term) -> str:
        if fluent.is_variable:
            return f"holds({self._encode(fluent)})"
        if fluent.signature not in self._fluents:
            name = self._fluents[fluent.signature] = f"t{len(self._fluents)}"
            pattern = most_general(fluent.signature)
            self._ask(f"declare_fluent({self._encode(pattern)},{self.atom(name, pattern)})")
        return self.atom(self._fluents[fluent.signature], fluent)

    def is_lookup(self, atom: Term) -> bool:
        return atom.signature in self.stored or atom.signature not in self.names

    def has_one_answer(self, atom: Term, bound: Set[Term]) -> bool:
        relation, mode = atom.signature, mode_of(atom, bound)
        if relation in self.stored and (relation, mode) not in self._keys:
            pattern = most_general(relation)
            key = self._key(bound_arguments(pattern, mode))
            fact = self.atom(self.names[relation], pattern)
            self._keys[relation, mode] = self._succeeds(f"is_key({key},{fact})")
        return self._keys.get((relation, mode), False)

    def forms_short_lines(self, link: Link) -> bool:
        """Say whether stored facts alone leave a link one way on from each place, and no circle."""
        binders = [step.condition.binder for step in link.lead]
        stored = [atom for atom in binders if atom and atom.signature in self.stored]
        goal = ",".join(self.atom(self.names[atom.signature], atom) for atom in stored) or "true"
        # An argument that is only handed on, such as the mover, has no bearing on the line.
        known = {variable for atom in stored for variable in atom.variables()}
        pairs = zip(link.source, link.target, strict=True)
        places = [(old, new) for old, new in pairs if old != new or old in known]
        source, target = [old for old, _ in places], [new for _, new in places]
        template = compound("link", map(self._key, (source, target, link.carried)))
        return self._succeeds(f"forms_short_lines({template},({goal}))")

    def _has_index(self, relation: Signature, mode: Mode) -> bool:
        if (relation, mode) not in self._indexes:
            pattern = most_general(relation)
            fact = self.atom(self.names[relation], pattern)
            key, copy = self._key(bound_arguments(pattern, mode)), self._hashed(pattern, mode, "H")
            self._indexes[relation, mode] = self._succeeds(f"index({fact},{key},H,{copy})")
        return self._indexes[relation, mode]

    def _hashed(self, atom: Term, mode: Mode, variable: str) -> str:
        name = f"{self.names[atom.signature]}_by_{mode}"
        return compound(name, [variable, *map(self._encode, atom.args)])

    def _key(self, terms: Iterable[Term]) -> str:
        return compound("key", map(self._encode, terms))

    def _succeeds(self, goal: str) -> bool:
        return self._ask(f"try({goal})") == "true"
