"""What a training run can be told."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ggp_player.errors import UsageError

OnProgress = Callable[[str, float, float, str], None]
"""Is told the task, how much of it is done, how much there is, and a remark."""


def no_progress(task: str, done: float, total: float, remark: str) -> None:
    pass


@dataclass(frozen=True, kw_only=True)
class Training:
    """Each field is a flag of `ggp train`, whose help explains it."""

    records: Sequence[str] = ()
    role: str | None = None
    winners: bool = False
    min_rating: float | None = None

    teacher: str | None = None
    labels: int = 10_000
    explore: float = 0.1
    temperature: float = 1.0
    play_clock: float = 0.1

    positions: Sequence[str] = ()

    self_play: bool = False
    minutes: float | None = None
    generations: int | None = None
    games: int = 128
    simulations: int = 24
    also: Sequence[str] = ()

    inputs: Sequence[str] = ("fluents", "legal")
    convolutions: Sequence[int] | None = None
    layers: Sequence[int] | None = None
    move_layers: Sequence[int] = ()
    symmetry: bool = True
    start_from: str | None = None

    epochs: float = 4.0
    batch: int = 256
    learning_rate: float = 0.004
    weight_decay: float = 0.01
    value_weight: float = 1.0
    validation: float = 0.05
    seed: int = 0

    def check(self) -> None:
        if not (self.records or self.teacher or self.positions or self.self_play):
            raise UsageError("give a source: --records, --teacher, --positions or --self-play")
        for name, (least, most) in _RANGES.items():
            value = getattr(self, name)
            if value is not None and not (least <= value <= most and math.isfinite(value)):
                span = f"at least {least:g}" if most == math.inf else f"from {least:g} to {most:g}"
                raise UsageError(f"{flag(name)} must be {span}, not {value:g}")
        for name in ("convolutions", "layers", "move_layers"):
            if not all(1 <= size <= _WIDEST_LAYER for size in getattr(self, name) or ()):
                raise UsageError(f"each of {flag(name)} must be from 1 to {_WIDEST_LAYER:,}")
        for source, names in _SOURCE_OPTIONS.items():
            if not getattr(self, source) and (given := self._given(names)):
                raise UsageError(f"{given} needs {flag(source)}")
        if self.start_from and (given := self._given(("convolutions", "layers", "move_layers"))):
            raise UsageError(f"the model of --start-from has its layers, so leave out {given}")
        if (
            self.start_from
            and self._given(["inputs"])
            and not all(".py" in each for each in self.inputs)
        ):
            raise UsageError("the model of --start-from has its inputs; name at most its function")
        if self.self_play and not self.epochs:
            raise UsageError("self-play cannot learn in --epochs 0")

    def _given(self, names: Sequence[str]) -> str | None:
        usual = Training()
        differ = (
            name for name in names if _plain(getattr(self, name)) != _plain(getattr(usual, name))
        )
        return next(map(flag, differ), None)


def _plain(value: object) -> object:
    return tuple(value) if isinstance(value, list) else value


_WIDEST_LAYER = 8192
_RANGES = {
    "min_rating": (0, math.inf),
    "labels": (1, math.inf),
    "explore": (0, 1),
    "temperature": (0.001, math.inf),
    "play_clock": (0.001, math.inf),
    "minutes": (0.001, math.inf),
    "generations": (1, math.inf),
    "games": (2, 4096),
    "simulations": (2, 1024),
    "epochs": (0, math.inf),
    "batch": (1, 8192),
    "learning_rate": (1e-7, 1),
    "weight_decay": (0, 10),
    "value_weight": (0, math.inf),
    "validation": (0, 0.9),
    "seed": (0, math.inf),
}
_SOURCE_OPTIONS = {
    "records": ("role", "winners", "min_rating"),
    "teacher": ("labels", "explore", "temperature", "play_clock"),
    "self_play": ("minutes", "generations", "games", "simulations"),
}


def flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def without_folders(spec: str) -> str:
    """Models and positions are passed around, so they name files without their folders."""
    return spec if "://" in spec else re.sub(r"[^=,]*/", "", spec)
