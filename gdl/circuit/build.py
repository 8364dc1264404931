"""Build a circuit in a child process, under a cap on time and memory."""

import math
import time
from typing import TYPE_CHECKING, NamedTuple

from gdl.circuit import cache
from gdl.circuit.limits import DEFAULT_LIMITS, BuildLimits
from gdl.errors import EngineError
from gdl.process import Child, ChildGoneError
from gdl.rules import Rulesheet

if TYPE_CHECKING:
    from gdl.circuit.engine import CircuitGame

_GRACE_SECONDS = 60.0
"""The child keeps its own clock; this is for one that is stuck, or still compiling kernels."""


class BuildRequest(NamedTuple):
    """What the child is sent. It answers with a `Circuit`, or with why there is none."""

    rulesheet: Rulesheet
    limits: BuildLimits
    compare_with_prolog: bool


class CircuitBuild:
    """A build that starts at once and goes on while the caller does other work."""

    def __init__(self, request: BuildRequest) -> None:
        self._rulesheet = request.rulesheet
        self._give_up_at = time.monotonic() + request.limits.seconds + _GRACE_SECONDS
        self._child = Child("gdl.circuit.builder")
        self._child.send(request)

    def result(self, wait_seconds: float = math.inf) -> "CircuitGame | None":
        """Return the game, or None if it is not ready in time. Raises `EngineError`."""
        try:
            answer = self._child.receive(min(wait_seconds, self._give_up_at - time.monotonic()))
        except ChildGoneError as error:
            answer = str(error)
        except TimeoutError:
            if time.monotonic() < self._give_up_at:
                return None
            answer = "the builder does not answer"
        self.cancel()
        if isinstance(answer, str):
            raise EngineError(f"{self._rulesheet.source}: the circuit cannot be built: {answer}")
        from gdl.circuit.engine import CircuitGame

        return CircuitGame(self._rulesheet, answer)

    def cancel(self) -> None:
        self._child.close()


def built_before(request: BuildRequest) -> "CircuitGame | None":
    """Return the game from the cache, if it is there as requested."""
    built = cache.find(request.rulesheet, request.limits)
    if built is None or (request.compare_with_prolog and not built.comparison.is_complete):
        return None
    from gdl.circuit.engine import CircuitGame

    return CircuitGame(request.rulesheet, built.circuit)


def build_game(rulesheet: Rulesheet, limits: BuildLimits) -> "CircuitGame":
    request = BuildRequest(rulesheet, limits, compare_with_prolog=False)
    if game := built_before(request):
        return game
    build = CircuitBuild(request)
    while game is None:
        game = build.result()
    return game


def build_trusted(rulesheet: Rulesheet) -> "CircuitGame":
    """Build small rules of this program's own, with no child process and no cap."""
    request = BuildRequest(rulesheet, DEFAULT_LIMITS, compare_with_prolog=False)
    if game := built_before(request):
        return game
    from gdl.circuit.compiler import compile_rules
    from gdl.circuit.engine import CircuitGame

    built = cache.Built(compile_rules(rulesheet), cost=BuildLimits(0, 0))
    cache.keep(rulesheet, built)
    return CircuitGame(rulesheet, built.circuit)
