"""A folder of the cache. Nothing that befalls it can cost more than the time to rebuild.

A file appears whole or not at all, and begins with a checksum. So processes share the folder
without locks, and a damaged file is only a miss.
"""

import atexit
import contextlib
import functools
import hashlib
import os
import platform
import secrets
import shutil
import sys
from pathlib import Path
from typing import NamedTuple

from gdl.files import DRAFT_SUFFIX, cache_home, write_atomically

SPARE_HOME_VARIABLE = "GGP_SPARE_CACHE_DIR"
"""How a process tells its children of its `spare_home`."""

_CHECKSUM_BYTES = 32


class CacheFolder(NamedTuple):
    """Each entry has an `identity`: a text that holds all that its content depends on."""

    name: str
    suffix: str
    most_bytes: int

    def find(self, identity: str) -> bytes | None:
        for home in (cache_home(), spare_home()):
            path = self._path(home, identity)
            try:
                content = path.read_bytes()
            except OSError:
                continue
            payload = content[_CHECKSUM_BYTES:]
            if content[:_CHECKSUM_BYTES] == _checksum(path, payload):
                with contextlib.suppress(OSError):
                    os.utime(path)
                return payload
        return None

    def has(self, identity: str) -> bool:
        """Quicker than `find`, but blind to damage."""
        homes = (cache_home(), spare_home())
        return any(os.access(self._path(home, identity), os.R_OK) for home in homes)

    def keep(self, identity: str, payload: bytes) -> None:
        """Store an entry, and drop those unused for longest. Failing to is no error."""
        for home in (cache_home(), spare_home()):
            path = self._path(home, identity)
            with contextlib.suppress(OSError):
                path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                write_atomically(path, _checksum(path, payload) + payload)
                self._trim(path.parent)
                return

    def _path(self, home: Path, identity: str) -> Path:
        key = repr((sys.platform, platform.machine(), sys.implementation.cache_tag, identity))
        return home / self.name / f"{hashlib.sha256(key.encode()).hexdigest()}{self.suffix}"

    def _trim(self, folder: Path) -> None:
        """The drafts of killed processes age and go like any other file."""
        files, room = [], self.most_bytes
        for path in [*folder.glob(f"*{self.suffix}"), *folder.glob(f"*{DRAFT_SUFFIX}")]:
            with contextlib.suppress(FileNotFoundError):
                files.append((path.stat(), path))
        for status, path in sorted(files, key=lambda file: -file[0].st_mtime_ns):
            room -= status.st_size
            if room < 0:
                path.unlink(missing_ok=True)


@functools.cache
def spare_home() -> Path:
    """Return where entries go that the cache has no room for, until the program ends.

    Without it, a process that is started in mid-match would compile with the clock running.
    The folder is made only if it is needed.
    """
    if inherited := os.environ.get(SPARE_HOME_VARIABLE):
        return Path(inherited)
    # Not `tempfile.gettempdir`, which raises on a full disk.
    home = Path(os.environ.get("TMPDIR") or "/tmp", f"ggp-{secrets.token_hex(16)}").absolute()
    atexit.register(shutil.rmtree, home, ignore_errors=True)
    return home


def _checksum(path: Path, payload: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + payload).digest()
