"""Build each game once in a process, however many players and matches use it."""

import gdl
from gdl import BuildLimits, Game, Rulesheet
from gdl.circuit.limits import DEFAULT_LIMITS
from gdl.prolog.installation import PrologUnavailableError


class GameCache:
    """Holds up to `capacity` games, and closes the one unused for longest to take another."""

    def __init__(self, capacity: int = 8) -> None:
        self._capacity = capacity
        self._games: dict[tuple[str, str], Game] = {}

    def get(
        self, rulesheet: Rulesheet, engine: str | None, limits: BuildLimits = DEFAULT_LIMITS
    ) -> Game:
        """Return the game on `engine`; for None, on whichever engine is at hand soonest."""
        if engine is None:
            return self._any(rulesheet, limits)
        # By text and not by digest, since moves must be spelled as this very rulesheet has them.
        key = rulesheet.kif, engine
        game = self._games.pop(key, None) or gdl.load(rulesheet, engine, limits=limits)
        self._games[key] = game
        if len(self._games) > self._capacity:
            self._games.pop(next(iter(self._games))).close()
        return game

    def close(self) -> None:
        while self._games:
            self._games.popitem()[1].close()

    def _any(self, rulesheet: Rulesheet, limits: BuildLimits) -> Game:
        for engine in ("circuit", "auto", "prolog"):
            if (rulesheet.kif, engine) in self._games:
                return self.get(rulesheet, engine, limits)
        try:
            return self.get(rulesheet, "prolog", limits)
        except PrologUnavailableError:
            return self.get(rulesheet, "auto", limits)
