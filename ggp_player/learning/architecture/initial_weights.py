"""The random weights with which a network starts."""

import math
from collections.abc import Sequence

import numpy as np

from ggp_player.learning.settings import Training
from ggp_player.networks.layers import KERNEL_SIDE, SQUARE_CHANNELS
from ggp_player.networks.model import Wiring
from ggp_player.networks.tensor_files import Tensors

_RESIDUAL_GAIN = 0.4
"""A layer whose result is added to its input starts small, so that the sums do not grow."""
_HEAD_GAIN = 0.05
"""A new network is all but indifferent."""


def initial_weights(wiring: Wiring, width: int, move_kinds: int, settings: Training) -> Tensors:
    """`width` counts the inputs, and `move_kinds` the kinds of move that name a square."""
    generator, weights = np.random.default_rng(settings.seed), {}
    outputs = int(wiring.outputs[-1]) + 1

    def layer(name: str, ins: int, outs: int, biases: Sequence[int] = (), gain: float = 1) -> int:
        """He's initialisation. The bias has the shape [*biases, outs]. Returns the width."""
        weights[f"{name}.weight"] = generator.normal(0, gain * math.sqrt(2 / ins), (ins, outs))
        weights[f"{name}.bias"] = np.zeros((*biases, outs))
        return outs

    if settings.convolutions:
        *board, channels = wiring.planes.shape
        for depth, size in enumerate(settings.convolutions):
            gain = _RESIDUAL_GAIN if depth and size == channels else 1.0
            by_square = () if depth else board
            channels = layer(f"conv{depth}", KERNEL_SIDE**2 * channels, size, by_square, gain)
        weights["context.weight"] = np.zeros((len(wiring.off_board), settings.convolutions[0]))
        if move_kinds and not settings.move_layers:
            weights["anchored.weight"] = np.zeros((channels, move_kinds))
        width = len(wiring.off_board) + math.prod(board) * min(channels, SQUARE_CHANNELS) + channels
    for depth, size in enumerate(settings.layers or ()):
        width = layer(f"dense{depth}", width, size)
    layer("value", width, len(wiring.view_roles), gain=_HEAD_GAIN)
    for depth, size in enumerate(settings.move_layers):
        width = layer(f"move{depth}", width, size, () if depth else (outputs,))
    layer("policy", width, outputs, gain=_HEAD_GAIN)
    weights["policy.weight"] = weights["policy.weight"].T
    return {name: np.ascontiguousarray(each, np.float32) for name, each in weights.items()}
