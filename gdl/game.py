"""The state machine that every engine gives."""

from __future__ import annotations

import functools
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, ClassVar, Self

from gdl.errors import GdlError, GoalError, IllegalMoveError
from gdl.language.kif import abbreviate, parse_term
from gdl.rules import CHANCE_ROLE, Rulesheet
from gdl.terms import JointMove, Move, Role, State, Term, integer

if TYPE_CHECKING:
    from gdl.language.ranges import RangeCheck
    from gdl.simulator import Simulator

LegalMoves = tuple[tuple[Move, ...], ...]
"""The legal moves of each role."""

Percepts = tuple[tuple[Term, ...], ...]
"""What each role sees in one turn of a game of hidden information."""

GoalValues = tuple[tuple[int, ...], ...]
"""Every goal value that holds for each role, in ascending order. Sound rules give one."""

goal_value = integer
"""Return the integer that a goal term stands for, if it is one."""


class StateOfGame(frozenset[Term]):
    """A state that can show itself in a notebook. In all else it is a plain frozenset."""

    __slots__ = ("game",)
    game: weakref.ref[Game]

    def __repr__(self) -> str:
        return repr(frozenset(self))

    def __reduce__(self) -> tuple[type, tuple[list[Term]]]:
        return frozenset, (list(self),)

    def _repr_html_(self) -> str | None:
        game = self.game()
        return Game.draw_html(game, self) if game else None


class Game(ABC):
    """A game's rules in action. Roles, moves and fluents may be given as terms or as KIF."""

    draw_html: ClassVar[Callable[[Game, State | None], str | None]] = lambda game, state: None
    """How a notebook shows a position, or without one the game. `ggp_player` sets it."""

    def __init__(self, rulesheet: Rulesheet) -> None:
        self.rulesheet = rulesheet
        self.roles: tuple[Role, ...] = rulesheet.roles
        self._role_indices = {role.key: index for index, role in enumerate(self.roles)}

    @property
    def initial_state(self) -> State:
        return self._initial_state

    @initial_state.setter
    def initial_state(self, state: State) -> None:
        self._initial_state = self._own(state)

    @property
    @abstractmethod
    def engine(self) -> str:
        """The name of the engine that answers now: `prolog` or `circuit`."""

    @abstractmethod
    def is_terminal(self, state: State) -> bool: ...

    @abstractmethod
    def goal_values(self, state: State) -> GoalValues:
        """Return what the rules say of each role's goal, be it no value or several."""

    @abstractmethod
    def simulator(self, capacity: int) -> Simulator:
        """Return batch operations with room for `capacity` states."""

    @property
    @abstractmethod
    def state_bytes(self) -> int:
        """The memory that a simulator needs for each state that it holds."""

    def rows_within(self, limit_bytes: int, bytes_per_move: int = 4) -> int:
        """Return how many states' legal moves are sure to fit in so much memory; at least one."""
        return max(limit_bytes // (bytes_per_move * max(self.move_count, 1)), 1)

    @property
    def move_count(self) -> int:
        """How many moves of all roles can ever be legal; 0 on an engine that cannot tell."""
        return 0

    @abstractmethod
    def all_legal_moves(self, state: State) -> LegalMoves:
        """Return `legal_moves` for each role."""

    @abstractmethod
    def _find_next_state(self, state: State, moves: JointMove) -> State:
        """Apply a joint move, without asking whether it is legal."""

    def _find_percepts(self, state: State, moves: JointMove) -> Iterable[Iterable[Term]]:
        """Return what each role sees, in any order."""
        seen = self.query(state, "(sees ?role ?percept)", moves)
        return [[atom.args[1] for atom in seen if atom.args[0] == role] for role in self.roles]

    def best_engine(self, wait_seconds: float = 0.0) -> Game:
        """Return the game to search on, waiting up to `wait_seconds` for a faster engine.

        Only a game loaded as `auto` returns anything but itself.
        """
        return self

    @property
    def is_building(self) -> bool:
        """Whether a faster engine may still come."""
        return False

    def __deepcopy__(self, memo: object) -> Game:
        """A game never changes. Libraries such as Gymnasium copy what they are given."""
        return self

    def close(self) -> None:  # noqa: B027 - an engine without a process has nothing to do
        """End the engine's processes now, rather than when the game is collected."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def role_index(self, role: Role | str) -> int:
        term = self._term(role)
        if term not in self.roles:
            names = ", ".join(map(str, self.roles))
            raise GdlError(f"{abbreviate(role)} is not a role of this game; its roles are {names}")
        return self.roles.index(term)

    def legal_moves(self, state: State, role: Role | str) -> tuple[Move, ...]:
        """Return a role's legal moves without duplicates, sorted by lower-case KIF."""
        index = self._role_indices.get(role.key) if type(role) is Term else None
        return self.all_legal_moves(state)[self.role_index(role) if index is None else index]

    def next_state(self, state: State, moves: Sequence[Move | str]) -> State:
        """Apply one move for each role. Raises `IllegalMoveError`."""
        return self._own(self._find_next_state(state, self.joint_move(state, moves)))

    def percepts(self, state: State, moves: Sequence[Move | str]) -> Percepts:
        """Return what each role `sees` when these moves are made, sorted."""
        joint_move = self.joint_move(state, moves)
        if not self.rulesheet.is_hidden:
            return ((),) * len(self.roles)
        return tuple(tuple(sorted(set(own))) for own in self._find_percepts(state, joint_move))

    def unchecked_next_state(self, state: State, moves: Sequence[Move | str]) -> State:
        """Apply one move for each role, legal or not, as a game master may insist."""
        return self._find_next_state(state, tuple(map(self._term, moves)))

    def joint_move(self, state: State, moves: Sequence[Move | str]) -> JointMove:
        """Check that there is a legal move for each role, and spell them as the rules do."""
        if len(moves) != len(self.roles):
            raise IllegalMoveError(
                f"expected {len(self.roles)} moves, one a role; got {len(moves)}"
            )
        checked = []
        for role, move, legal in zip(self.roles, moves, self.all_legal_moves(state), strict=True):
            try:
                checked.append(legal[legal.index(self._term(move))])
            except ValueError:
                choices = abbreviate(", ".join(map(str, legal))) or "none"
                message = f"{abbreviate(move)} is not legal for {role}; legal moves: {choices}"
                raise IllegalMoveError(message) from None
        return tuple(checked)

    def goals(self, state: State) -> tuple[int, ...]:
        """Return each role's goal. Raises `GoalError` where the rules give none, or several."""
        goals = []
        for role, values in zip(self.roles, self.goal_values(state), strict=True):
            if len(values) > 1:
                raise GoalError(f"{role} has several goals: {', '.join(map(str, values))}")
            if not values and role != CHANCE_ROLE:
                raise GoalError(f"{role} has no goal in this state")
            goals.append(values[0] if values else 0)
        return tuple(goals)

    def scores(self, state: State) -> tuple[int, ...]:
        """Like `goals`, but bear with faulty rules: no goal is 0, and of several the lowest."""
        return tuple(min(values, default=0) for values in self.goal_values(state))

    def query(
        self, state: State, pattern: Term | str, moves: Sequence[Move | str] | None = None
    ) -> tuple[Term, ...]:
        """Return the ground atoms of any relation that match a pattern and hold, sorted.

        `does` and `next` need the joint move, which is checked.
        """
        from gdl.explaining import query

        joint_move = None if moves is None else self.joint_move(state, moves)
        return query(self.rulesheet, state, pattern, joint_move)

    def fluents(self, state: State) -> frozenset[Term]:
        """Return the terms that are true in a state."""
        return state

    def state(self, fluents: Iterable[Term | str]) -> State:
        """Return the state in which exactly these terms are true."""
        terms = [self._term(fluent).respelled(self.rulesheet.spelling) for fluent in fluents]
        for term in terms:
            if not term.is_ground:
                raise GdlError(f"{abbreviate(term)} holds a variable, so it cannot be a fluent")
        self._range_check.check_start(frozenset(terms))
        return self._own(terms)

    @property
    def may_leave_its_range(self) -> bool:
        """Whether a state without moves may only be one whose numbers are beyond the tables."""
        return self._range_check.can_halt

    @functools.cached_property
    def _range_check(self) -> RangeCheck:
        from gdl.language.ranges import RangeCheck

        return RangeCheck(self.rulesheet)

    def _own(self, fluents: Iterable[Term]) -> State:
        state = StateOfGame(fluents)
        state.game = weakref.ref(self)
        return state

    def _repr_html_(self) -> str | None:
        return Game.draw_html(self, None)

    @staticmethod
    def _term(term: Term | str) -> Term:
        return parse_term(term) if isinstance(term, str) else term
