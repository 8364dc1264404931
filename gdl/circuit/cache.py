"""Built circuits on disk, so that a game seen before is ready at once.

A file appears whole or not at all, and begins with a checksum. So processes share the folder
without locks, and a damaged file is only a miss.
"""

import contextlib
import functools
import hashlib
import pickle
from pathlib import Path
from typing import NamedTuple

from gdl.checks.comparison import Comparison
from gdl.circuit.codegen.machine import Circuit
from gdl.circuit.codegen.native import this_processor
from gdl.circuit.limits import BuildLimits
from gdl.files import DRAFT_SUFFIX, cache_home, write_atomically
from gdl.rules import Rulesheet

MOST_BYTES = 512 * 2**20

_CHECKSUM_BYTES = 32


class Built(NamedTuple):
    circuit: Circuit
    cost: BuildLimits
    """What the build took. A lower cap is not met from the cache either."""
    comparison: Comparison = Comparison()
    """How far it has been compared with Prolog."""


def find(rulesheet: Rulesheet, limits: BuildLimits) -> Built | None:
    path = _path(rulesheet)
    try:
        content = path.read_bytes()
        payload = content[_CHECKSUM_BYTES:]
        if content[:_CHECKSUM_BYTES] != _checksum(path, payload):
            return None
        built: Built = pickle.loads(payload)
    except (OSError, ImportError, pickle.UnpicklingError):
        return None
    if built.cost.seconds > limits.seconds or built.cost.megabytes > limits.megabytes:
        return None
    with contextlib.suppress(OSError):
        path.touch()
    return built


def keep(rulesheet: Rulesheet, built: Built, most_bytes: int = MOST_BYTES) -> None:
    """Store a circuit, and drop those unused for longest. Failing to is no error."""
    path, payload = _path(rulesheet), pickle.dumps(built)
    with contextlib.suppress(OSError):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_atomically(path, _checksum(path, payload) + payload)
        _trim(path.parent, most_bytes)


def _trim(folder: Path, most_bytes: int) -> None:
    """The drafts of killed processes age and go like any other file."""
    files = []
    for path in [*folder.glob("*.circuit"), *folder.glob(f"*{DRAFT_SUFFIX}")]:
        with contextlib.suppress(FileNotFoundError):
            files.append((path.stat(), path))
    for status, path in sorted(files, key=lambda file: -file[0].st_mtime_ns):
        most_bytes -= status.st_size
        if most_bytes < 0:
            path.unlink(missing_ok=True)


def _checksum(path: Path, payload: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + payload).digest()


def _path(rulesheet: Rulesheet) -> Path:
    """By text and not by digest, since moves must be spelled as this very rulesheet has them."""
    identity = repr((_compiler_digest(), this_processor(), rulesheet.kif, rulesheet.spelling))
    return cache_home() / "circuits" / f"{hashlib.sha256(identity.encode()).hexdigest()}.circuit"


@functools.cache
def _compiler_digest() -> str:
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    return hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()
