"""Follow a rule's conditions down through the rules on which they rest."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence

from gdl import Rulesheet, Term
from gdl.reasoner import head_binding
from gdl.rules import NEXT, TRUE, Clause, Literal
from gdl.terms import Binding, Signature, instantiated, matched
from ggp_player.boards.inferring.statics import Statics

Body = Sequence[Literal]

_MOST_BODIES = 100
_MOST_CALLS_OF_A_KIND = 5
"""A rule that counts would be called with every number."""


class Tracer:
    def __init__(self, rulesheet: Rulesheet, statics: Statics) -> None:
        self.statics = statics
        self.rules: dict[Signature, list[Clause]] = defaultdict(list)
        """Of the relations that change in play."""
        for clause in rulesheet.played.clauses:
            if clause.body and not statics.defines(clause.head):
                self.rules[clause.head.signature].append(clause)

    def bodies(self, start: Body) -> Iterator[Body]:
        """Yield a body, and those of the rules that it calls, with the calls' constants put in."""
        pending, called = deque([start]), defaultdict[Signature, set[Term]](set)
        for _ in range(_MOST_BODIES):
            if not pending:
                return
            yield (body := self.narrowed(pending.popleft()))
            for call in self.calls(body):
                own = called[(call.args[0] if call.signature == NEXT else call).signature]
                if call not in own and len(own) < _MOST_CALLS_OF_A_KIND:
                    own.add(call)
                    pending += self.definitions(call)

    def definitions(self, call: Term) -> Iterator[Body]:
        for head, body, _ in self.rules.get(call.signature, ()):
            if (binding := head_binding(head, call)) is not None:
                yield filled(body, binding)

    def calls(self, body: Body) -> Iterable[Term]:
        return (each.atom for each in body)

    def narrowed(self, body: Body) -> Body:
        return body


class GoalTracer(Tracer):
    """Follows only what must hold, and goes on from a note in the state to the rules for it."""

    def __init__(self, rulesheet: Rulesheet, statics: Statics, board_relation: str) -> None:
        super().__init__(rulesheet, statics)
        self._roles, self._board_relation = set(rulesheet.roles), board_relation

    def calls(self, body: Body) -> Iterator[Term]:
        for atom, is_positive in body:
            if is_positive and atom.signature != TRUE:
                yield atom
            elif is_positive and self._is_a_note(atom.args[0]):
                yield Term(NEXT[0], atom.args)

    def narrowed(self, body: Body) -> Body:
        """Put in what a static condition settles, as (size ?n) does."""
        for atom, is_positive in body:
            if is_positive and not atom.is_ground and self.statics.defines(atom):
                answers = self.statics.answers(atom)
                if len(answers) == 1:
                    return self.narrowed(filled(body, matched(atom, answers[0]) or {}))
        return body

    def _is_a_note(self, fluent: Term) -> bool:
        """Whose turn it is would lead to every role."""
        return fluent.functor != self._board_relation and not self._roles.issuperset(fluent.args)


def filled(body: Body, binding: Binding) -> Body:
    return [each._replace(atom=instantiated(each.atom, binding)) for each in body]
