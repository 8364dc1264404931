"""A file of data that a spec names, such as a table of weights or a model."""

from dataclasses import dataclass, field
from pathlib import Path

from ggp_player.catalogue import games_folder
from ggp_player.errors import UsageError, unknown
from ggp_player.weights import Weights

_WEIGHTS_SUFFIX = ".weights.json"
MODEL_SUFFIX = ".safetensors"


@dataclass(frozen=True)
class DataFile:
    """Holds the file's content, so it works on machines that lack the file."""

    name: str
    content: bytes = field(repr=False)

    def __str__(self) -> str:
        return self.name


def bundled_files(suffix: str) -> dict[str, Path]:
    paths = sorted(games_folder().glob(f"*{suffix}"))
    return {path.name.removesuffix(suffix): path for path in paths}


def read_data_file(name: str, suffix: str) -> DataFile:
    """Read a path, or else the bundled file that has this name and suffix."""
    path, bundled = Path(name).expanduser(), bundled_files(suffix)
    if not path.is_file() and name not in bundled:
        raise unknown("file", name, bundled)
    try:
        return DataFile(name, (path if path.is_file() else bundled[name]).read_bytes())
    except OSError as error:
        raise UsageError(f"cannot read {name}: {error.strerror}") from None


def read_weights(name: str) -> DataFile:
    file = read_data_file(name, _WEIGHTS_SUFFIX)
    Weights.from_json(file.content, name)
    return file


def bundled_data_names() -> list[str]:
    return [*bundled_files(_WEIGHTS_SUFFIX), *bundled_files(MODEL_SUFFIX)]
