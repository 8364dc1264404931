"""Read text in any usual encoding, write files atomically, and find the cache folder."""

import codecs
import json
import os
import uuid
from pathlib import Path

from gdl.errors import GdlError

DRAFT_SUFFIX = ".draft"


def decode(data: bytes) -> str:
    """Turn bytes into text as editors save it: UTF-8, UTF-16, UTF-32, or else Latin-1."""
    # A statistical detector would misread a text as short as one move.
    encoding = json.detect_encoding(data)
    try:
        return data.decode(encoding, "strict" if encoding.startswith("utf-8") else "replace")
    except UnicodeDecodeError:
        return data.removeprefix(codecs.BOM_UTF8).decode("latin-1")


def read_text(path: str | os.PathLike[str], max_bytes: int = -1) -> str:
    """Return the text of a file, or of its first `max_bytes`. Raises `GdlError`."""
    try:
        with Path(path).open("rb") as file:
            return decode(file.read(max_bytes))
    except OSError as error:
        raise GdlError(f"{path}: cannot read the file: {error.strerror}") from error


def write_atomically(path: Path, content: bytes) -> None:
    """Leave either the old file or the whole of the new one, whatever happens. Raises `OSError`."""
    if path.exists() and not path.is_file():
        path.write_bytes(content)  # A pipe or a device, such as /dev/stdout, cannot be replaced.
        return
    path = path.resolve()
    draft = path.with_name(uuid.uuid4().hex + DRAFT_SUFFIX)
    try:
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def cache_home() -> Path:
    """Return the folder for all that can be rebuilt: `$GGP_CACHE_DIR`, or the user's cache."""
    if chosen := os.environ.get("GGP_CACHE_DIR"):
        return Path(chosen)
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "ggp-player"
