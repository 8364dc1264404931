"""Thousands of games of one rulesheet, stepped side by side on the circuit."""

import functools
import hashlib
import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

import gdl
from gdl import Game, Rulesheet, State, Term
from gdl.circuit.codegen.machine import FIRST_LEGAL, WORD_BITS
from gdl.circuit.engine import CircuitGame
from gdl.circuit.runtime.positions import new_children
from gdl.circuit.runtime.wires import Words
from gdl.language.kif import abbreviate
from gdl.simulator import DEFAULT_STEP_LIMIT
from ggp_player.boards.geometry.planes import Planes, find_planes
from ggp_player.boards.presenter import presenter_of
from ggp_player.catalogue import read_game
from ggp_player.environments import stepping
from ggp_player.environments.copying import CopiedWhole
from ggp_player.environments.stepping import OPEN, WAITING, Games
from ggp_player.errors import UsageError

AnyGame = str | os.PathLike[str] | Rulesheet | Game
Flags = NDArray[np.bool_]
Seeds = int | Sequence[int | None] | None
"""One for all games, or one for each."""

_MOST_STEP_BYTES = 2**32


class Step(NamedTuple):
    """All games after a step. The arrays are new each time, so they may be kept."""

    observations: Flags
    """[games, fluents] In a game of hidden information, [games, roles, most percepts of a role]."""
    legal: Flags
    """[games, roles, most moves of a role]"""
    done: Flags
    """[games] Whether the game has ended. If it has been restarted, the two above show the next."""
    goals: NDArray[np.int32]
    """[games, roles] 0 where the game goes on."""
    unfinished: Flags
    """[games] Whether it has ended at the turn limit, or because a role had no move."""
    actions: NDArray[np.int64]
    """[games, roles] As they were played, so with the moves that chance drew."""
    final_observations: Flags
    """Like `observations`, but of a game that has been restarted it shows the last position."""


@dataclass(frozen=True)
class Snapshot:
    """Saved games. Index it like an array, to pick some or to repeat one."""

    rules_hash: str
    positions: Words
    turns: NDArray[np.int32]
    percepts: Words
    dice: Words | None = None
    """Only a snapshot that was not indexed rolls the same dice again."""

    def __len__(self) -> int:
        return len(self.turns)

    def __getitem__(self, index: Any) -> "Snapshot":
        rows = np.atleast_1d(np.arange(len(self))[index])
        return Snapshot(
            self.rules_hash, self.positions[rows], self.turns[rows], self.percepts[rows]
        )


class VectorEnv(CopiedWhole):
    """An action is an index into `moves[role]`. Every role acts in every step, if only to wait.

    The role `random` draws its own moves unless `chance` is off, and its column of the actions is
    then ignored, or may be left out. Without `restarts`, a game that has ended stays as it is.
    """

    def __init__(
        self,
        game: AnyGame,
        games: int,
        *,
        seed: Seeds = None,
        chance: bool = True,
        restarts: bool = True,
        turn_limit: int = DEFAULT_STEP_LIMIT,
    ) -> None:
        self.game, self.games = on_the_circuit(game), games
        self.chance_role = self.game.rulesheet.chance_role if chance else None
        self._restarts, self._turn_limit = restarts, int(turn_limit)
        self._derive_from_game()
        self._games = Games(
            self._start.positions.repeat(games, axis=0),
            np.zeros(games, np.int32),
            np.zeros(games, np.int8),
        )
        self._seen = self._start.percepts.repeat(games, axis=0)
        self._dice, self._choices = _random_states(None, games)
        """[games] One random state for chance, and one for `random_actions`."""
        if self.reset(seed).done.any():
            raise UsageError(f"{self.game.rulesheet.source} is over before its first move")

    def __len__(self) -> int:
        return self.games

    def __getstate__(self) -> dict[str, Any]:
        kept = ["game", "games", "chance_role", "_restarts", "_turn_limit", "_layout"]
        return {key: vars(self)[key] for key in [*kept, "_games", "_seen", "_dice", "_choices"]}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._derive_from_game()
        if self._layout != state["_layout"]:
            raise UsageError(
                "this environment was pickled by a version that numbers moves or fluents otherwise"
            )

    def reset(self, seed: Seeds = None, *, games: ArrayLike | None = None) -> Step:
        """Begin anew: all games, or those that `games` picks by a mask or by indices.

        Only those games are seeded. With a list of seeds, each game's chance follows from its own.
        """
        if seed is not None:
            self._seed(seed, self._rows(games))
        return self.restore(self._start, games=games)

    def step(self, actions: ArrayLike, *, games: ArrayLike | None = None) -> Step:
        """Make a move for each role, in all games or in those that `games` picks.

        An `IllegalMoveError` leaves all as they were.
        """
        played, dice, moving = self._as_actions(actions), self._dice, self._only(games)
        machine, joint_moves = self._stepper.machine, self._children.joint_moves[: self.games]
        if self.chance_role is not None:
            stepping.draw_actions(machine, moving, self.chance_role, dice := dice.copy(), played)
        culprit = stepping.number_moves(machine, moving, played, joint_moves)
        if culprit != stepping.ALL_LEGAL:
            raise self.illegal_move(*divmod(culprit, len(self.roles)), int(played.flat[culprit]))
        self._dice = dice
        if self._seen.size:
            self._perceive(joint_moves, moving.status == OPEN)
        stepping.advance(self._stepper, moving, self._children)
        return self._describe(played, restarts=self._restarts)

    def random_actions(self, *, games: ArrayLike | None = None) -> NDArray[np.int64]:
        """Return a uniformly random legal action for each role; 0 in games that are not picked."""
        actions, moving = np.empty((self.games, len(self.roles)), np.int64), self._only(games)
        for role in range(len(self.roles)):
            stepping.draw_actions(self._stepper.machine, moving, role, self._choices, actions)
        return actions

    def save(self) -> Snapshot:
        positions, turns = self._games.positions.copy(), self._games.turns.copy()
        rules_hash = self._start.rules_hash
        return Snapshot(rules_hash, positions, turns, self._seen.copy(), self._dice.copy())

    def restore(self, saved: Snapshot | State, *, games: ArrayLike | None = None) -> Step:
        """Put saved games, or one state, in place of all games or of those that `games` picks."""
        saved = saved if isinstance(saved, Snapshot) else self._snapshot_of(saved)
        rows = self._rows(games)
        if saved.rules_hash != self._start.rules_hash:
            raise UsageError("these games were saved under other rules")
        if len(saved) not in (1, len(rows)):
            raise UsageError(f"{len(saved):,} saved games cannot take the place of {len(rows):,}")
        self._games.positions[rows], self._games.turns[rows] = saved.positions, saved.turns
        self._seen[rows] = saved.percepts
        if saved.dice is not None and len(saved) == len(rows) == self.games:
            self._dice[rows] = saved.dice
        return self._describe(np.zeros((self.games, len(self.roles)), np.int64), restarts=False)

    def state(self, game: int) -> State:
        """Return one game's state, for `self.game`. It holds what is hidden too."""
        flags = self._fluent_bits.of(self._games.positions[[game]])
        return self.game.state(self.fluents[number] for number in np.flatnonzero(flags))

    def states(self) -> Flags:
        """Return which of `fluents` are true [games, fluents], be they hidden or not."""
        return self._fluent_bits.of(self._games.positions)[:, 0]

    def render(self, game: int = 0) -> str:
        """Return one game's whole position as text."""
        return presenter_of(self.game).text(self.state(game))

    @functools.cached_property
    def board(self) -> Planes | None:
        """How the fluents lie on the board, if the game has one and hides nothing."""
        return None if self.game.rulesheet.is_hidden else find_planes(self.game, self.fluents)

    def planes(self, observations: Flags) -> Flags:
        """Turn observations [..., fluents] into [..., planes, rows, columns]."""
        if self.board is None:
            raise UsageError(f"{self.game.rulesheet.source} has no board that all roles see")
        return self.board.of(observations)

    def _derive_from_game(self) -> None:
        """Set all that follows from the rules, which a copy need not carry."""
        circuit, seats = self.game.circuit, range(len(self.game.roles))
        self.roles, self.fluents = self.game.roles, tuple(circuit.fluents)
        firsts = circuit.machine.first_moves
        self.moves = tuple(tuple(circuit.moves[firsts[seat] : firsts[seat + 1]]) for seat in seats)
        self.percepts: tuple[tuple[Term, ...], ...] = tuple(
            tuple(term for role, term in circuit.percepts if role == seat) for seat in seats
        )
        self.games = games = self._checked_count(self.games)
        self._fluent_bits = _Runs(0, [len(self.fluents)])
        self._legal_bits = _Runs(circuit.machine.first_input + FIRST_LEGAL, np.diff(firsts))
        self._percept_bits = _Runs(0, list(map(len, self.percepts)))
        self._simulator = self.game.simulator(1)
        self._stepper = self._simulator.stepper
        self._start = self._snapshot_of(self.game.initial_state)
        self._first_observation = self._observations(self._start.positions, self._start.percepts)
        children = new_children(self._stepper, games)
        children.parents[:games], children.used[0] = np.arange(games), games
        self._children = children._replace(winners=children.winners[:0])
        names = " ".join(
            t.key for each in (self.fluents, *self.moves, *self.percepts) for t in each
        )
        self._layout = hashlib.sha256(names.encode() + self._start.positions.tobytes()).digest()

    def _rows(self, games: ArrayLike | None) -> NDArray[np.int64]:
        return np.atleast_1d(np.arange(self.games)[slice(None) if games is None else games])  # type: ignore[index]

    def _only(self, games: ArrayLike | None) -> Games:
        """Return the same games, with those that are not picked marked as waiting."""
        if games is None:
            return self._games
        rows, status = self._rows(games), np.full(self.games, WAITING, np.int8)
        status[rows] = self._games.status[rows]
        return self._games._replace(status=status)

    def _checked_count(self, games: int) -> int:
        widest = max(map(len, (*self.moves, *self.percepts)))
        most = _MOST_STEP_BYTES // (len(self.fluents) + len(self.roles) * (2 * widest + WORD_BITS))
        if not (isinstance(games, int | np.integer) and 1 <= games <= most):
            raise UsageError(f"the number of games must be from 1 to {most:,}, not {games!r}")
        return int(games)

    def _seed(self, seed: int | Sequence[int | None], rows: NDArray[np.int64]) -> None:
        if isinstance(seed, int | np.integer):
            self._dice[rows], self._choices[rows] = _random_states(seed, self.games)[:, rows]
            return
        if len(seed) != self.games:
            raise UsageError(
                f"give one seed, or one for each of {self.games:,} games; got {len(seed):,}"
            )
        for row in rows.tolist():
            if seed[row] is not None:
                self._dice[row], self._choices[row] = _random_states(seed[row], 1)[:, 0]

    def _snapshot_of(self, state: State) -> Snapshot:
        self._simulator.store(0, state)
        position = self._simulator.positions(np.zeros(1, np.int32))
        nothing_seen = np.zeros((1, -(-len(self.game.circuit.percepts) // WORD_BITS)), np.uint64)
        return Snapshot(self.game.rulesheet.digest, position, np.zeros(1, np.int32), nothing_seen)

    def _as_actions(self, actions: ArrayLike) -> NDArray[np.int64]:
        given, shape = np.asarray(actions), (self.games, len(self.roles))
        if given.dtype.kind not in "iu":
            raise UsageError(f"actions must be integers, not {given.dtype}")
        columns = given[:, None] if given.ndim == 1 else given
        if self.chance_role is not None and columns.shape == (self.games, len(self.roles) - 1):
            columns = np.insert(columns, self.chance_role, 0, axis=1)
        if columns.shape != shape:
            raise UsageError(f"actions must be [games, roles], so {shape}, not {given.shape}")
        return np.array(columns, np.int64, order="C")

    def illegal_move(self, game: int, role: int, action: int) -> gdl.IllegalMoveError:
        """Return the error for an action that is not legal."""
        moves, who = self.moves[role], f"{self.roles[role]} in game {game}"
        place = f"{self.game.rulesheet.source}: action {action}"
        if not 0 <= action < len(moves):
            return gdl.IllegalMoveError(f"{place} of {who} is not from 0 to {len(moves) - 1}")
        legal = ", ".join(map(str, self.game.legal_moves(self.state(game), self.roles[role])))
        return gdl.IllegalMoveError(
            f"{place}, {moves[action]}, is not legal for {who}; legal moves: {abbreviate(legal)}"
        )

    def _perceive(self, joint_moves: NDArray[np.int32], is_open: Flags) -> None:
        words = self._stepper.machine.first_input // WORD_BITS
        states = np.ascontiguousarray(self._games.positions[:, :words])
        rows = self._children.parents[: self.games]
        self._seen[is_open] = self._simulator.percept_rows(states, rows, joint_moves)[is_open]

    def _describe(self, actions: NDArray[np.int64], *, restarts: bool) -> Step:
        games, goals = self._games, np.zeros(actions.shape, np.int32)
        done, unfinished = np.empty(self.games, np.bool_), np.empty(self.games, np.bool_)
        any_done = stepping.judge(self._stepper, games, self._turn_limit, goals, done, unfinished)
        final = observations = self._observations(games.positions, self._seen)
        if restarts and any_done:
            stepping.restart(games, done, self._start.positions[0])
            if self._seen.size:
                self._seen[done] = 0
            observations = final.copy()
            observations[np.flatnonzero(done)] = self._first_observation
        legal = self._legal_bits.of(games.positions)
        if any_done and not restarts:
            legal[done] = False
        return Step(observations, legal, done, goals, unfinished, actions, final)

    def _observations(self, positions: Words, seen: Words) -> Flags:
        if self.game.rulesheet.is_hidden:
            return self._percept_bits.of(seen)
        return self._fluent_bits.of(positions)[:, 0]


def on_the_circuit(game: AnyGame) -> CircuitGame:
    if isinstance(game, Game):
        game = best if isinstance(best := game.best_engine(), CircuitGame) else game.rulesheet
    if not isinstance(game, Game):
        game = gdl.load(game if isinstance(game, Rulesheet) else read_game(game), "circuit")
    assert isinstance(game, CircuitGame)
    return game


def _random_states(seed: int | None, games: int) -> Words:
    """Return [2, games]. The first game's do not depend on how many follow."""
    states = np.random.SeedSequence(seed).generate_state(2 * games, np.uint64)
    return np.array(states.reshape(games, 2).T, np.uint64, order="C")


class _Runs:
    """Runs of a row's bits, which lie end to end. Rows are padded to whole words."""

    def __init__(self, first: int, counts: ArrayLike) -> None:
        self._counts = np.array(counts, np.int64)
        self._firsts = first + self._counts.cumsum() - self._counts
        self._longest = int(self._counts.max())

    def of(self, rows: Words) -> Flags:
        """Return [rows, runs, longest run]."""
        words = np.empty((len(rows), len(self._firsts), -(-self._longest // 8)), np.uint64)
        stepping.unpack(rows, self._firsts, self._counts, words)
        return words.view(np.bool_)[:, :, : self._longest]
