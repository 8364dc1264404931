"""A game's fluents and moves by name, so that a file's numbers mean the same on any engine."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from gdl import Rulesheet, runs
from gdl.runs import Places
from gdl.simulator import Handles, Simulator
from ggp_player.errors import OtherGameError
from ggp_player.networks.choices import Choices

if TYPE_CHECKING:
    from gdl.circuit.engine import CircuitGame


class Vocabulary(NamedTuple):
    """Terms are lower-case KIF."""

    game: str
    """Only for people. The rules are told by `family`."""
    family: str
    roles: list[str]
    fluents: list[str]
    moves: list[str]
    move_roles: list[int]

    @classmethod
    def of(cls, game: "CircuitGame") -> "Vocabulary":
        """Number everything as the circuit does."""
        return cls(
            Path(game.rulesheet.source).stem,
            game.rulesheet.family,
            [role.key for role in game.roles],
            [fluent.key for fluent in game.circuit.fluents],
            [move.key for move in game.circuit.moves],
            game.circuit.machine.move_roles.tolist(),
        )

    def suits(self, rulesheet: Rulesheet) -> bool:
        roles = [role.key for role in rulesheet.roles]
        return (self.family, self.roles) == (rulesheet.family, roles)

    def check(self, rulesheet: Rulesheet, source: str) -> None:
        if not self.suits(rulesheet):
            raise OtherGameError(
                f"{source} was made for another game, {self.game}: the rules of "
                f"{Path(rulesheet.source).name} differ from those in more than `init`"
            )

    def move_numbers(self) -> dict[tuple[int, str], int]:
        pairs = zip(self.move_roles, self.moves, strict=True)
        return {pair: number for number, pair in enumerate(pairs)}


class Translator:
    """From any simulator's numbers to a vocabulary's. What that lacks comes after its last."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._roles = range(len(vocabulary.roles))
        self._fluents = {fluent: number for number, fluent in enumerate(vocabulary.fluents)}
        self._moves = vocabulary.move_numbers()
        self._tables: WeakKeyDictionary[Simulator, dict[str, Places]] = WeakKeyDictionary()

    def fluents(self, simulator: Simulator, handles: Handles) -> tuple[Places, Places]:
        """Return the row in `handles` and the number of each fluent that holds."""

        def entry(number: int) -> int:
            return self._fluents.get(simulator.fluent(number).key, len(self._fluents))

        counts, numbers = simulator.fluent_numbers(handles)
        return runs.owners(counts), self._table(simulator, "fluents", numbers, entry)[numbers]

    def moves(self, choices: Choices) -> Places:
        def entry(number: int) -> list[int]:
            key = choices.simulator.move(number).key
            return [self._moves.get((role, key), len(self._moves)) for role in self._roles]

        table = self._table(choices.simulator, "moves", choices.moves, entry)
        return table[choices.moves, np.repeat(choices.roles, choices.counts)]

    def _table(
        self,
        simulator: Simulator,
        name: str,
        numbers: NDArray[np.int32],
        entry: Callable[[int], Any],
    ) -> Places:
        """Prolog numbers terms as it meets them, so a table grows with use."""
        tables = self._tables.setdefault(simulator, {})
        known = len(tables.get(name, ()))
        if unseen := range(known, int(numbers.max(initial=-1)) + 1):
            entries = np.array(list(map(entry, unseen)), np.int64)
            tables[name] = np.concatenate([tables[name], entries]) if known else entries
        return tables.get(name, np.zeros(0, np.int64))
