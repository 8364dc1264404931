"""All that a role learns in one turn of a game of hidden information."""

from dataclasses import replace
from typing import NamedTuple

from gdl import JointMove, Move, Rulesheet, Term
from gdl.rules import DOES, ROLE, SEES
from gdl.terms import matched


class Sight(NamedTuple):
    move: Move | None
    """The role's own, or None if it is not known what the master played for it."""
    percepts: tuple[Term, ...]
    is_sure: bool = True
    """False under a master that would replace a late or illegal move without saying so."""


News = JointMove | Sight
"""What a player is told of a turn. In a game of hidden information it is never the joint move."""


class OpenRules(NamedTuple):
    """Rules whose only `sees` shows every move to every role, so that nothing is hidden."""

    rulesheet: Rulesheet
    """Without that rule."""
    percept: Term
    does: Term

    @classmethod
    def of(cls, rulesheet: Rulesheet) -> "OpenRules | None":
        seeing = [rule for rule in rulesheet.rules if rule.head.signature == SEES]
        if len(seeing) != 1 or any(a.signature == SEES for r in rulesheet.rules for a in r.atoms()):
            return None
        (observer, percept), body = seeing[0].head.args, seeing[0].body
        does, *others = [each for each in body if each.signature != ROLE] or [percept]
        names = {observer, *does.args}
        is_open = does.signature == DOES and not others and len(names) == 3
        if not (is_open and all(n.is_variable for n in names) and {*does.args} <= {*percept.args}):
            return None
        rest = tuple(rule for rule in rulesheet.rules if rule is not seeing[0])
        return cls(replace(rulesheet, rules=rest), percept, does)

    def joint_move(self, percepts: tuple[Term, ...]) -> JointMove:
        """It is short if a role's move is missing."""
        role, move = self.does.args
        bindings = filter(None, (matched(self.percept, each) for each in percepts))
        made = {binding[role]: binding[move] for binding in bindings}
        return tuple(made[each] for each in self.rulesheet.roles if each in made)
