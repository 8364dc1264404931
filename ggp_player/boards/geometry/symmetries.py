"""Find the turns of the board, and the swaps of two roles, that the rules cannot tell apart.

A guess renames squares, roles and pieces. It is tried on the states of random games, and what
becomes of the moves is read off from the states that they lead to.
"""

import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gdl import Term, runs
from gdl.circuit.engine import CircuitGame
from gdl.runs import Places
from gdl.simulator import Expansion
from ggp_player.boards.geometry.renaming import UNKNOWN, Renamer
from ggp_player.boards.geometry.squares import BoardGeometry, Flags, Motion

_ORDINARY_STATES, _MOST_STATES = 1024, 4096
_MOST_SUCCESSORS = 400_000
_MOST_PIECES = 4


class Symmetry(NamedTuple):
    """What each of the circuit's fluents, moves and roles becomes."""

    fluents: Places
    moves: Places
    roles: Places

    def then(self, other: "Symmetry") -> "Symmetry":
        return Symmetry(*(second[first] for first, second in zip(self, other, strict=True)))

    @property
    def keeps_roles(self) -> bool:
        return bool((self.roles == np.arange(len(self.roles))).all())


class Guess(NamedTuple):
    fluents: Places
    roles: Places
    motion: Motion


def key_of(each: Symmetry | Guess) -> bytes:
    return each.fluents.tobytes() + each.roles.tobytes()


def identity(game: CircuitGame) -> Symmetry:
    parts = game.circuit.fluents, game.circuit.moves, game.roles
    return Symmetry(*(np.arange(len(each)) for each in parts))


def find_symmetries(game: CircuitGame, board: BoardGeometry, states: Flags) -> list[Symmetry]:
    """Return the group that many states bear out, even those with the rarest moves."""
    trial = Trial(game, board, _telling_states(game, states), _MOST_SUCCESSORS)
    return generate(game, guesses(game, board), trial.verify)


def generate(
    game: CircuitGame, guessed: Iterable[Guess], verify: Callable[[Guess], Symmetry | None]
) -> list[Symmetry]:
    """Return the group that the verified guesses generate, beginning with the identity."""
    group = {key_of(each): each for each in [identity(game)]}
    for guess in guessed:
        if key_of(guess) not in group and (found := verify(guess)):
            pending = [found]
            while pending:
                new = pending.pop()
                if group.setdefault(key_of(new), new) is new:
                    pending += [new.then(old) for old in group.values()]
                    pending += [old.then(new) for old in group.values()]
    return list(group.values())


def guesses(game: CircuitGame, board: BoardGeometry) -> Iterator[Guess]:
    """Yield the renamings under which each fluent has an image."""
    fluents = Renamer(game.circuit.fluents, [""] * len(game.circuit.fluents), board)
    motions, roles = list(board.motions()) if board.squares else [{}], [r.key for r in game.roles]
    pieces = {each for _, own in _pieces(game.circuit.fluents, board, fluents) for each in own}
    start = dict(sorted(_pieces(game.initial_state, board, fluents)))
    renamings = [
        (swaps, motion)
        for motion in motions
        for swaps in _swaps(game, pieces - set(roles), _opposites(start, motion))
    ]
    # The simplest come first, since a deadline may leave the rest untried.
    for swaps, motion in sorted(renamings, key=lambda each: len(each[0])):
        if UNKNOWN not in (images := fluents.images(motion, fluents.table_of(swaps))):
            yield Guess(images, np.array([roles.index(swaps.get(r, r)) for r in roles]), motion)


def _swaps(
    game: CircuitGame, pieces: set[str], opposites: dict[str, str]
) -> Iterator[dict[str, str]]:
    """Yield no swap, and that of two roles' names.

    The second comes alone, with the pieces that begin opposite each other, and with one more pair.
    """
    yield {}
    players = [role.key for n, role in enumerate(game.roles) if n != game.rulesheet.chance_role]
    if len(players) != 2:
        return
    roles = dict(itertools.permutations(players, 2))
    for known in [{}, opposites] if opposites else [{}]:
        yield known | roles
        if len(others := pieces - known.keys()) <= _MOST_PIECES:
            for one, other in itertools.combinations(sorted(others), 2):
                yield known | roles | {one: other, other: one}


def _pieces(
    fluents: Iterable[Term], board: BoardGeometry, words: Renamer
) -> Iterator[tuple[tuple[str, ...], list[str]]]:
    """For each fluent of the board, yield the name of its square, and its other words."""
    for fluent in fluents:
        if fluent.functor == board.relation:
            places = words.places[fluent.signature]
            keys = {place: arg.key for place, arg in enumerate(fluent.args)}
            square = tuple(keys.pop(each) for place in places for each in (place, place + 1))
            yield square, list(keys.values())


def _opposites(start: dict[tuple[str, ...], list[str]], motion: Motion) -> dict[str, str]:
    """Pair the words on each square with those on its image. Empty unless all squares agree."""
    pairs = {
        pair
        for square, image in motion.items()
        for pair in zip(start.get(square, ()), start.get(image, ()), strict=False)
    }
    agree = len(dict(pairs)) == len(pairs) and pairs == {each[::-1] for each in pairs}
    return {one: other for one, other in pairs if agree and one != other}


def _telling_states(game: CircuitGame, states: Flags) -> Flags:
    """Choose some of the states, among them one in which each move is legal, however rare."""
    witnesses, simulator = np.zeros(game.move_count, np.int64), game.simulator(_MOST_STATES)
    for first in range(0, len(states), _MOST_STATES):
        some = states[first : first + _MOST_STATES]
        found = simulator.store_flags(np.arange(len(some), dtype=np.int32), some)
        witnesses[found.legal_moves] = first + runs.owners(found.legal_counts.sum(axis=1))
    chosen = np.union1d(witnesses, np.arange(min(_ORDINARY_STATES, len(states))))
    return np.asarray(states[chosen[:_MOST_STATES]])


class Trial:
    """Compares some states, and what follows them, with their images."""

    def __init__(
        self, game: CircuitGame, board: BoardGeometry, states: Flags, most_successors: int
    ) -> None:
        self._simulator, self._most_successors = game.simulator(2 * _MOST_STATES), most_successors
        self._states, self._handles = states, np.arange(len(states), dtype=np.int32)
        self._move_roles = game.circuit.machine.move_roles
        owners = [game.roles[role].key for role in self._move_roles]
        self._moves = Renamer(game.circuit.moves, owners, board)
        self._codes = np.random.PCG64(0).random_raw(len(game.circuit.fluents))

    def verify(self, guess: Guess) -> Symmetry | None:
        fluents, roles, motion = guess
        images = np.take(self._states, np.argsort(fluents), axis=1)
        before, after = (self._lay_out(each) for each in (self._states, images))
        moves_by_role = np.bincount(self._move_roles, minlength=len(roles))
        looks_alike = (
            (before.terminal == after.terminal).all()
            and (before.goals == after.goals[:, roles]).all()
            and (before.legal_counts == after.legal_counts[:, roles]).all()
            and (moves_by_role == moves_by_role[roles]).all()
        )
        if not looks_alike:
            return None
        ours, our_moves = self._successors(self._states, self._codes[fluents])
        theirs, their_moves = self._successors(images, self._codes)
        if not ours.shape[1] or not np.array_equal(ours, theirs):
            return None
        # Two moves that lead to one state cannot be told apart.
        differs = np.concatenate([[True], np.diff(ours).any(axis=0), [True]])
        is_plain = differs[:-1] & differs[1:]
        sources, targets = our_moves[is_plain], their_moves[is_plain][:, roles]
        moves = np.full(len(self._move_roles), UNKNOWN)
        moves[sources] = targets
        is_one_to_one = len(np.unique(sources)) == len(np.unique(targets))
        if not (is_one_to_one and (moves[sources] == targets).all()):
            return None
        # A move that was not seen is renamed like those that were, or takes any that is left.
        named = self._moves.images(motion, self._moves.table_like(sources.ravel(), targets.ravel()))
        fits = (self._move_roles[named] == roles[self._move_roles]) & ~np.isin(named, targets)
        moves = np.where((moves == UNKNOWN) & fits, named, moves)
        unseen = np.flatnonzero(moves == UNKNOWN)
        # Moves are numbered by role, so in these orders each gets one of the right role.
        unseen = unseen[np.argsort(roles[self._move_roles[unseen]], kind="stable")]
        moves[unseen] = np.setdiff1d(np.arange(len(moves)), moves)
        return Symmetry(fluents, moves, roles)

    def _lay_out(self, states: Flags) -> Expansion:
        return self._simulator.store_flags(self._handles, states)

    def _successors(
        self, states: Flags, codes: NDArray[np.uint64]
    ) -> tuple[NDArray[np.uint64], NDArray[np.int32]]:
        """Return each joint move's state and its successor's hash [2, n], sorted; and the moves."""
        simulator, found, most = self._simulator, self._lay_out(states), self._most_successors
        counts = found.legal_counts
        joint_moves = counts.prod(axis=1, dtype=np.float64)
        sizes = np.where(joint_moves <= most, joint_moves, 0)
        sizes = np.where(np.cumsum(sizes) <= most, sizes, 0).astype(np.int64)
        parents, numbers = runs.owners(sizes), runs.spans(np.zeros(len(sizes), np.int64), sizes)
        places = runs.starts(counts)[parents]
        for role in range(counts.shape[1]):
            numbers, move = np.divmod(numbers, counts[parents, role])
            places[:, role] += move
        moves, hashes = found.legal_moves[places], np.zeros(len(parents), np.uint64)
        spares = np.arange(len(states), 2 * _MOST_STATES, dtype=np.int32)
        for first in range(0, len(parents), len(spares)):
            part = slice(first, first + len(spares))
            children = spares[: len(parents[part])]
            simulator.expand(parents[part].astype(np.int32), moves[part], children)
            held, fluents = simulator.fluent_numbers(children)
            sums = np.concatenate([np.zeros(1, np.uint64), np.cumsum(codes[fluents])])
            hashes[part] = sums[np.cumsum(held)] - sums[runs.starts(held)]
        order = np.lexsort((hashes, parents))
        return np.stack([parents[order].astype(np.uint64), hashes[order]]), moves[order]
