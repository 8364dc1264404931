"""Where compiled kernels and circuits are kept, and what makes them out of date."""

import functools
import hashlib
import os
import re
from collections.abc import Iterator
from pathlib import Path

_MENTION = re.compile(
    r'^from ([\w.]+) import (\([^)]*\)|.*)|^import ([\w.]+)|"(\w+\.[\w.]+)(?::\w+)?"', re.MULTILINE
)
"""An import at the top of a file, or a module named in a string in order to be loaded later."""


def cache_home() -> Path:
    """Return the folder for all that can be rebuilt: `$GGP_CACHE_DIR`, or the user's cache."""
    if chosen := os.environ.get("GGP_CACHE_DIR"):
        return Path(chosen)
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "ggp-player"


@functools.cache
def source_digest(module: str) -> str:
    """Fingerprint a module of this project, with all that it imports from it, at any remove."""
    found, pending = {}, [module]
    while pending:
        if (name := pending.pop()) not in found:
            found[name], imported = _read_module(name)
            pending += imported
    return hashlib.sha256(b"".join(found[name] for name in sorted(found))).hexdigest()[:16]


@functools.cache
def _read_module(name: str) -> tuple[bytes, list[str]]:
    """Return a module's source and the names that it imports. A library's counts as empty."""
    if name.partition(".")[0] in ("gdl", "ggp_player"):
        base = Path(__file__).parents[1].joinpath(*name.split("."))
        for path in (base.with_suffix(".py"), base / "__init__.py"):
            if path.is_file():
                return (source := path.read_bytes()), list(_mentions(source.decode()))
    return b"", []


def _mentions(source: str) -> Iterator[str]:
    for package, members, imported, quoted in _MENTION.findall(source):
        yield package or imported or quoted
        yield from (f"{package}.{member}" for member in re.findall(r"\b[a-z]\w*", members))
