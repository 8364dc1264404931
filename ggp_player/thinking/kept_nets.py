"""Value nets that outlast a match: in the cache for the next one, or in a file of the user's."""

import contextlib
import functools
from typing import Any, NamedTuple, Self

import numpy as np

from gdl import Rulesheet
from gdl.cache_folder import CacheFolder
from gdl.runs import Places
from gdl.simulator import Simulator
from ggp_player.errors import UsageError
from ggp_player.networks.tensor_files import Format, Tensors, prefixed, under
from ggp_player.networks.vocabulary import Vocabulary
from ggp_player.search.value_net import net as nets
from ggp_player.search.value_net.net import NOWHERE, Net, Shape, Weights
from ggp_player.search.value_net.trainer import NetTrainer
from ggp_player.search.value_net.units import CHANNELS, UNITS

FORMAT = Format("value net", version=2)
_KEPT = CacheFolder("value_nets", ".net", most_bytes=256 * 2**20)


class TrialResult(NamedTuple):
    beats_playouts: bool
    seconds: float
    """For which the net had been trained by then."""

    def is_outgrown(self, seconds: float) -> bool:
        return seconds >= 2 * self.seconds


class Strength(NamedTuple):
    """A net's Elo after so much training, with its interval. Plain playouts have 0."""

    seconds: float
    elo: float
    low: float
    high: float

    def __str__(self) -> str:
        return (
            f"after {self.seconds:,.0f} s: Elo {self.elo:+.0f} [{self.low:+.0f}, {self.high:+.0f}]"
        )


class SavedNet(NamedTuple):
    """Its inputs go by name, so that it outlasts a change in how the circuit numbers them."""

    vocabulary: Vocabulary
    inputs: Places
    """For each of the net's, its number among the vocabulary's fluents and then its moves."""
    shape: Shape
    weights: Weights
    evaluations: int = 0
    seconds: float = 0.0
    """Of all its training so far, which sets the rate at which it goes on learning."""
    result: TrialResult | None = None
    curve: tuple[Strength, ...] = ()

    def after(self, trainer: NetTrainer, result: TrialResult | None) -> Self:
        """Return it as a trainer that began with it has now left it."""
        return self._replace(
            weights=nets.copy_of(trainer.net).weights,
            evaluations=trainer.evaluations,
            seconds=trainer.seconds,
            result=result,
        )

    def wired_to(self, simulator: Simulator) -> Net:
        """Return a copy. It ignores fluents that it never met, as another opening may have."""
        words, machine = self.vocabulary, simulator.stepper.machine
        fluents = [simulator.fluent(each).key for each in range(machine.fluent_count)]
        roles = machine.move_roles.tolist()
        moves = [(role, simulator.move(each).key) for each, role in enumerate(roles)]
        names, numbers = [*words.fluents, *words.move_numbers()], words.move_numbers()
        places = {names[each]: place for place, each in enumerate(self.inputs.tolist())}
        wiring = nets.wire(
            simulator.stepper,
            np.array([places.get(name, NOWHERE) for name in [*fluents, *moves]]),
            np.array([numbers.get(move, len(numbers)) for move in moves]),
        )
        return nets.copy_of(Net(self.shape, wiring, self.weights))

    def summary(self) -> dict[str, Any]:
        units, channels = self.weights.groups
        return {
            "game": self.vocabulary.game,
            "kind": FORMAT.kind,
            "inputs": len(self.inputs),
            "units": UNITS * units,
            "channels": CHANNELS * channels,
            "symmetries": len(self.shape.role_images),
            "has_policy": bool(self.shape.candidates[0]),
            "seconds": self.seconds,
            "evaluations": self.evaluations,
            "beats_playouts": self.result.beats_playouts if self.result else None,
            "curve": [each._asdict() for each in self.curve],
        }

    def to_bytes(self) -> bytes:
        header: dict[str, Any] = {"evaluations": self.evaluations, "seconds": self.seconds}
        header |= {"trial": self.result._asdict()} if self.result else {}
        header |= {
            "groups": self.weights.groups,
            "curve": [each._asdict() for each in self.curve],
            "vocabulary": self.vocabulary._asdict(),
        }
        tensors: Tensors = {"read": self.inputs, "weights": self.weights.whole}
        return FORMAT.to_bytes(header, tensors | prefixed("shape", self.shape._asdict()))


@functools.lru_cache(maxsize=4)
def parse_net(content: bytes, source: str) -> SavedNet:
    header, tensors = FORMAT.parse(content, source)
    try:
        words = Vocabulary(**header["vocabulary"])
        if "groups" in header:
            parts = _parts(words, tensors, header["groups"])
        else:
            parts = _parts_of_version_1(words, tensors)
        return SavedNet(
            words,
            *parts,
            evaluations=int(header["evaluations"]),
            seconds=float(header["seconds"]),
            result=TrialResult(**header["trial"]) if "trial" in header else None,
            curve=tuple(Strength(**each) for each in header.get("curve", ())),
        )
    except (LookupError, TypeError, ValueError):
        raise UsageError(f"{source} is damaged: its weights do not match its header") from None


def _parts(words: Vocabulary, tensors: Tensors, groups: list[int]) -> tuple[Places, Shape, Weights]:
    inputs = np.arange(len(words.fluents) + len(words.move_numbers()))[tensors["read"]]
    shape = Shape(**under("shape", tensors))
    if not nets.is_sound(shape, len(inputs), len(words.moves), len(words.roles)):
        raise ValueError("kernels would read beyond its arrays")
    if not (len(groups) == 2 and groups[0] > 0 and max(groups) <= nets.MOST_GROUPS):
        raise ValueError("kernels have no room for its groups")
    weights = nets.zero_weights(shape, *groups)
    weights.whole[:] = tensors["weights"].reshape(weights.whole.shape)
    return inputs, shape, weights


def _parts_of_version_1(words: Vocabulary, tensors: Tensors) -> tuple[Places, Shape, Weights]:
    inputs = np.arange(len(words.fluents) + len(words.move_numbers()))
    shape = nets.flat_shape(len(inputs), len(words.moves), len(words.roles))
    weights = nets.zero_weights(shape, 1, 0)
    for name, own in [
        ("inputs", weights.units),
        ("outputs", weights.unit_outputs),
        ("output_biases", weights.head_biases),
    ]:
        own[:] = tensors[name].reshape(own.shape)
    # No value changes. At their stored scale, the trainer's quick units would unlearn the game.
    weights.units[:] *= 2
    weights.unit_outputs[:] /= 2
    return inputs, shape, weights


def kept_net(rulesheet: Rulesheet) -> SavedNet | None:
    """One that cannot be read, as after a return to an older release, is only a miss."""
    with contextlib.suppress(UsageError):
        if content := _KEPT.find(_identity(rulesheet)):
            return parse_net(content, "the kept value net")
    return None


def keep_net(net: SavedNet, rulesheet: Rulesheet, *, replaces_a_better: bool = False) -> None:
    """Of two nets, the one that has been trained for longer counts as the better."""
    if replaces_a_better or not (kept := kept_net(rulesheet)) or kept.seconds <= net.seconds:
        _KEPT.keep(_identity(rulesheet), net.to_bytes())


def _identity(rulesheet: Rulesheet) -> str:
    return repr((rulesheet.family, [role.key for role in rulesheet.roles]))
