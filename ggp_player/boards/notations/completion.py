"""From a pasted board to a whole state, by what a few random games show of the other fluents.

What can be worked out is. What can only be guessed is named in a warning, or else asked for.
"""

import itertools
import logging
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator
from typing import NamedTuple, TypeVar

from gdl import Game, State, Term
from gdl.language.kif import abbreviate
from gdl.terms import Signature
from ggp_player.boards.board import Board, Layer, Pieces, words_of
from ggp_player.boards.notations.fluents import Fluents
from ggp_player.boards.notations.pasted import Pasted, fluent_at
from ggp_player.boards.presenter import by_relation, presenter_of
from ggp_player.boards.wording.facts import MOST_FACTS_OF_A_KIND
from ggp_player.errors import UsageError

_logger = logging.getLogger(__name__)

_CONTROL = ("control", 1)
"""Under a board, `ggp show` says who is to move in its place."""

_Key = TypeVar("_Key", bound=Hashable)
_Value = TypeVar("_Value")


class _Sample(NamedTuple):
    turn: int
    movers: tuple[int, ...]
    pieces: Pieces
    drawn: State
    """The fluents of the board, with those of its empty spots."""
    facts: dict[Signature, State]

    def of(self, kind: Signature) -> State:
        return self.facts.get(kind, frozenset())


class Completion:
    def __init__(self, game: Game, pasted: Pasted, possible: Fluents) -> None:
        self._game, self._pasted, self._possible = game, pasted, possible
        self._presenter = presenter = presenter_of(game)
        assert presenter.board
        self._board: Board = presenter.board
        self._samples: list[_Sample] = []
        for step in presenter.steps:
            turn = 0 if step.before == game.initial_state else self._samples[-1].turn + 1
            pieces, rest = self._board.read(step.before)
            movers, drawn = tuple(presenter.to_move(step.legal)), step.before.difference(rest)
            self._samples.append(_Sample(turn, movers, pieces, drawn, _by_kind(rest)))
        if not self._samples:
            raise UsageError("nobody can move in this game, so give the fluents")
        self._guesses: list[Term] = []
        self._doubts = [f"no more on the square {key} than is shown" for key in pasted.full]

    def state(self) -> State:
        given = _by_kind(self._pasted.facts)
        blanks = itertools.chain(*map(self._blanks, self._board.layers))
        fixed = (each for each in self._samples[0].drawn if self._possible.is_fixed(each.signature))
        fluents = {*fixed, *self._pasted.on_the_board, *blanks, *self._pasted.facts}
        kinds = sorted({kind for each in self._samples for kind in each.facts} - given.keys())
        turns = {kind: table for kind in kinds if (table := self._by_movers(kind))}
        lacking = []
        for kind in kinds:
            if kind not in turns:
                found = self._worked_out(kind)
                fluents |= found or set()
                lacking += [kind] if found is None else []
        if lacking:
            raise self._asking_for(lacking)
        if not self._pasted.is_as_shown:
            known = [*kinds, *given, *(each.signature for s in self._samples for each in s.drawn)]
            unseen = {kind[0] for kind in self._possible.kinds.difference(known)}
            self._doubts += [f"no {name}" for name in sorted(unseen)]
        state = self._with_the_turn(fluents, turns)
        if self._guesses or self._doubts:
            guesses = [*map(self._possible.written, sorted(self._guesses)), *self._doubts]
            _logger.warning(
                "the board does not give the whole state; assuming %s. To say otherwise, add "
                "facts as `ggp show` prints them under a board",
                ", ".join(guesses),
            )
        return state

    def _blanks(self, layer: Layer) -> Iterator[Term]:
        """Some rules have a fluent for each empty spot, and some have none."""
        keys = [
            key for key in self._board.spots if not layer.panel or key.split()[0] == layer.panel
        ]
        seen = {key: Counter[frozenset[str]]() for key in keys}
        is_regular = True
        for sample in self._samples:
            pieces = _on(layer, sample.drawn)
            for key in keys:
                if pieces[key] <= self._board.blanks:
                    seen[key][frozenset(pieces[key])] += 1
                is_regular &= len(pieces[key]) < 2 or not pieces[key] & self._board.blanks
        anywhere = sum(seen.values(), Counter[frozenset[str]]())
        for key in set(keys) - _on(layer, self._pasted.on_the_board).keys():
            if not (ways := seen[key] or anywhere):
                raise UsageError(f"the square {key} is empty, which in this game none is")
            is_regular &= len(ways) == 1
            found = (fluent_at(layer, key, piece) for piece in ways.most_common(1)[0][0])
            yield from (each for each in found if each and each in self._possible)
        if not is_regular:
            self._doubts.append(f"the usual {layer.relation} for each empty square")

    def _by_movers(self, kind: Signature) -> dict[tuple[int, ...], State] | None:
        """Return a relation's fluents for each side to move, if that is all that it tells."""
        if kind == _CONTROL:
            each_role = [Term(kind[0], [role]) for role in self._game.roles]
            sides = {(n,): frozenset([f]) for n, f in enumerate(each_role) if f in self._possible}
            # Where it names nobody or several, only the moves that it allows can tell.
            others = {each.of(kind) for each in self._samples} - set(sides.values())
            if sides:
                return sides | {(0, -n): own for n, own in enumerate(sorted(others, key=sorted), 1)}
        table = _function((each.movers, each.of(kind)) for each in self._samples if each.movers)
        varies = table and len(set(table.values())) > 1
        return table if varies and not self._pasted.is_as_shown else None

    def _worked_out(self, kind: Signature) -> State | None:
        samples, pasted, first = self._samples, self._pasted, self._samples[0].of(kind)
        if self._possible.is_fixed(kind):
            return first
        if all(set(map(_key, each.of(kind))) == self._empty(each.pieces) for each in samples):
            keys = self._empty(pasted.pieces)
            return frozenset(Term(kind[0], map(Term, key.split())) for key in keys)
        sizes = [len(each.of(kind)) for each in samples]
        is_printed = pasted.is_as_shown and max(sizes) <= MOST_FACTS_OF_A_KIND // 2
        if is_printed and not min(sizes):
            return frozenset()
        guess = first if pasted.pieces == samples[0].pieces else self._guess(kind)
        self._guesses += guess or ()
        self._doubts += [f"no {kind[0]}"] if guess == frozenset() else []
        return guess

    def _guess(self, kind: Signature) -> State | None:
        samples, first = self._samples, self._samples[0].of(kind)
        by_turn = _function((each.turn, each.of(kind)) for each in samples)
        if by_turn and len(set(by_turn.values())) > 1:
            return self._after(kind, self._turns_played() or 0)
        by_count = _function((_counts(each.pieces), each.of(kind)) for each in samples) or {}
        if _counts(self._pasted.pieces) in by_count:
            return by_count[_counts(self._pasted.pieces)]
        is_rare = not first and sum(not each.of(kind) for each in samples) > len(samples) // 2
        return first if is_rare else None

    def _after(self, kind: Signature, turns: int) -> State:
        """A counter of turns runs on whatever is played."""
        latest = max((each for each in self._samples if each.turn <= turns), key=lambda s: s.turn)
        state = latest.drawn.union(*latest.facts.values())
        for _ in range(turns - latest.turn):
            state = self._game.unchecked_next_state(state, self._presenter.steps[0].moves)
        return _by_kind(state).get(kind, frozenset())

    def _turns_played(self) -> int | None:
        """They can be counted in a game where each adds a piece."""
        at_first, chosen = len(self._samples[0].pieces), [s for s in self._samples if s.movers]
        is_counted = all(len(each.pieces) == at_first + each.turn for each in chosen)
        return max(len(self._pasted.pieces) - at_first, 0) if is_counted else None

    def _with_the_turn(
        self, fluents: set[Term], turns: dict[Signature, dict[tuple[int, ...], State]]
    ) -> State:
        pasted, presenter = self._pasted, self._presenter
        sides = sorted(set.intersection(*map(set, turns.values()))) if turns else [()]
        states = {
            side: self._game.state(fluents.union(*(table[side] for table in turns.values())))
            for side in sides
        }
        said = tuple(pasted.movers or ())
        if said in states and said and not pasted.is_as_shown:
            return states[said]
        if said:
            fitting = {side: s for side, s in states.items() if self._movers(s) == said}
            fitting = fitting or {side: s for side, s in states.items() if side == said}
        else:
            wanted = pasted.remark.lower()
            fitting = {
                side: state
                for side, state in states.items()
                if not wanted or presenter.caption(state).lower().rstrip(".") == wanted
            }
        if not fitting:
            names = " or ".join(map(str, presenter.players))
            raise UsageError(
                f"in this position it cannot be the turn of {self._game.roles[said[0]]}"
                if said
                else f"after the board, {pasted.remark!r:.60} is not the side to move ({names}), "
                "nor how this position ends"
            )
        return self._one_of(fitting)

    def _one_of(self, states: dict[tuple[int, ...], State]) -> State:
        """Where pieces are only ever added, their number says whose turn it is."""
        if len(states) == 1:
            return next(iter(states.values()))
        turns, steps = None if self._pasted.movers else self._turns_played(), self._presenter.steps
        only_grows = not any(self._board.pieces(step.before - step.after) for step in steps)
        cycle = [each.movers for each in self._samples[: len(states)]]
        is_regular = all(s.movers == cycle[s.turn % len(cycle)] for s in self._samples if s.movers)
        if turns is not None and only_grows and is_regular and cycle[turns % len(cycle)] in states:
            state = states[cycle[turns % len(cycle)]]
            if not self._game.is_terminal(state):
                self._doubts.append(self._presenter.caption(state).lower())
            return state
        is_over = all(map(self._game.is_terminal, states.values()))
        if is_over and len(set(map(self._game.scores, states.values()))) == 1:
            # Whose turn it is no longer matters, and mostly the winner has moved last.
            goals = self._game.scores(next(iter(states.values())))
            return states[min(states, key=lambda side: goals[side[0]])]
        role = self._presenter.players[0]
        hint = f"control: {role}" if self._pasted.movers else f"{role} to move"
        raise UsageError(
            f"the board does not say whose turn it is; add that after it, as in `{hint}`"
        )

    def _movers(self, state: State) -> tuple[int, ...]:
        return tuple(self._presenter.to_move(self._game.all_legal_moves(state)))

    def _empty(self, pieces: Pieces) -> set[str]:
        return self._board.spots.keys() - pieces.keys()

    def _asking_for(self, kinds: list[Signature]) -> UsageError:
        examples = (next(filter(None, (each.of(kind) for each in self._samples))) for kind in kinds)
        facts = by_relation(sorted(itertools.chain(*examples)))
        written = "; ".join(f"{name}: {', '.join(own)}" for name, own in facts.items())
        return UsageError(
            f"the board does not give {' or '.join(facts)}; add that after it, as in "
            f"`{abbreviate(written)}`, or give the fluents"
        )


def _on(layer: Layer, fluents: Iterable[Term]) -> defaultdict[str, set[str]]:
    """Return a layer's pieces by spot, with its blanks."""
    pieces = defaultdict(set)
    for fluent in fluents:
        if fluent.functor == layer.relation and (found := layer.read(fluent)):
            pieces[found[0]].add(found[1])
    return pieces


def _key(fluent: Term) -> str:
    return " ".join(words_of(fluent))


def _counts(pieces: Pieces) -> tuple[str, ...]:
    return tuple(sorted(itertools.chain(*pieces.values())))


def _by_kind(fluents: Iterable[Term]) -> dict[Signature, State]:
    ordered = sorted(fluents, key=lambda each: each.signature)
    groups = itertools.groupby(ordered, lambda each: each.signature)
    return {kind: frozenset(own) for kind, own in groups}


def _function(pairs: Iterable[tuple[_Key, _Value]]) -> dict[_Key, _Value] | None:
    """Return None if some key has two values."""
    table: dict[_Key, _Value] = {}
    return table if all(table.setdefault(key, value) == value for key, value in pairs) else None
