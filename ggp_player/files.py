"""Read, write and lock a user's files. Whatever goes wrong is raised as a `UsageError`."""

import contextlib
import fcntl
import functools
import json
import os
import re
import tempfile
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

from gdl.files import decode, write_atomically
from ggp_player.errors import UsageError

AnyPath = str | os.PathLike[str]


@contextlib.contextmanager
def on_os_error(message: str) -> Iterator[None]:
    """Turn an `OSError` in the block into a `UsageError`: the message, then the system's reason."""
    try:
        yield
    except OSError as error:
        raise UsageError(f"{message}: {error.strerror}") from None


def read_bytes(path: AnyPath) -> bytes:
    with on_os_error(f"cannot read {path}"):
        return Path(path).read_bytes()


def write_bytes(path: AnyPath, content: bytes) -> None:
    """Replace a file in one step, so that a crash leaves either the old file or the new."""
    with on_os_error(f"cannot write {path}"):
        write_atomically(Path(path), content)


def check_writable(path: Path) -> None:
    """Fail before the work is done, rather than after it. An existing file is left as it is."""
    with on_os_error(f"cannot write {path}"):
        path.parent.mkdir(parents=True, exist_ok=True)
        existed = path.exists()
        path.open("a").close()
        if not existed:
            path.unlink()


@functools.cache
def scratch_folder() -> "tempfile.TemporaryDirectory[str]":
    """Return a folder that lasts as long as this process."""
    return tempfile.TemporaryDirectory(prefix="ggp-")


def lock(file: BinaryIO, message_if_taken: str) -> None:
    """Lock an open file until it is closed or its process dies. This never waits for another."""
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise UsageError(message_if_taken) from None


def json_object(content: bytes, source: str) -> dict[str, Any]:
    """Parse a user's JSON file, in any encoding that an editor may have saved it in."""
    try:
        fields = json.loads(decode(content))
    except json.JSONDecodeError as error:
        raise UsageError(f"{source}:{error.lineno}:{error.colno}: not JSON: {error.msg}") from None
    except RecursionError:
        raise UsageError(f"{source} is nested too deeply") from None
    if not isinstance(fields, dict):
        raise UsageError(f"{source} must hold one JSON object, in braces")
    return fields


def toml_table(text: str, source: str) -> dict[str, Any]:
    """Parse a user's TOML file, with any line ends, and with spaces pasted from a web page."""
    try:
        return tomllib.loads(re.sub(r"\r\n?", "\n", text).replace("\N{NO-BREAK SPACE}", " "))
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{source}: {error}") from None
