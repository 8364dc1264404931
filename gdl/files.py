"""Write a file so that nobody ever sees a part of it."""

import os
import uuid
from pathlib import Path

DRAFT_SUFFIX = ".draft"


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
