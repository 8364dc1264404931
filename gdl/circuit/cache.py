"""Built circuits on disk, so that a game seen before is ready at once."""

import functools
import hashlib
import pickle
from pathlib import Path
from typing import NamedTuple

from gdl.cache_folder import CacheFolder
from gdl.checks.comparison import Comparison
from gdl.circuit.codegen.machine import Circuit
from gdl.circuit.codegen.native import this_processor
from gdl.circuit.limits import BuildLimits
from gdl.rules import Rulesheet

_CIRCUITS = CacheFolder("circuits", ".circuit", most_bytes=512 * 2**20)


class Built(NamedTuple):
    circuit: Circuit
    cost: BuildLimits
    """What the build took. A lower cap is not met from the cache either."""
    comparison: Comparison = Comparison()
    """How far it has been compared with Prolog."""


def find(rulesheet: Rulesheet, limits: BuildLimits) -> Built | None:
    if (payload := _CIRCUITS.find(_identity(rulesheet))) is None:
        return None
    try:
        built: Built = pickle.loads(payload)
    except (ImportError, pickle.UnpicklingError):  # Other versions of the libraries wrote it.
        return None
    if built.cost.seconds > limits.seconds or built.cost.megabytes > limits.megabytes:
        return None
    return built


def keep(rulesheet: Rulesheet, built: Built) -> None:
    _CIRCUITS.keep(_identity(rulesheet), pickle.dumps(built))


def _identity(rulesheet: Rulesheet) -> str:
    """By text and not by digest, since moves must be spelled as this very rulesheet has them."""
    return repr((_compiler_digest(), this_processor(), rulesheet.kif, rulesheet.spelling))


@functools.cache
def _compiler_digest() -> str:
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    return hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()
