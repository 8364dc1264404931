"""The random weights with which a network starts."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ggp_player.networks.layers import KERNEL_SIDE, SQUARE_CHANNELS
from ggp_player.networks.model import Wiring
from ggp_player.networks.tensor_files import Tensors

_RESIDUAL_GAIN = 0.4
"""A layer whose result is added to its input starts small, so that the sums do not grow."""
_HEAD_GAIN = 0.05
"""A new network is all but indifferent."""


class LayerSizes(NamedTuple):
    inputs: int
    convolutions: Sequence[int]
    layers: Sequence[int]
    move_layers: Sequence[int]
    outputs: int
    move_kinds: int


def initial_weights(sizes: LayerSizes, wiring: Wiring, seed: int) -> Tensors:
    generator, weights = np.random.default_rng(seed), {}

    def layer(
        name: str, ins: int, outs: int, bias_rows: tuple[int, ...] = (), gain: float = 1.0
    ) -> int:
        """He's initialisation. Returns the layer's width."""
        weights[f"{name}.weight"] = generator.normal(0, gain * math.sqrt(2 / ins), (ins, outs))
        weights[f"{name}.bias"] = np.zeros((*bias_rows, outs))
        return outs

    width = sizes.inputs
    if sizes.convolutions:
        *board, channels = wiring.planes.shape
        for depth, size in enumerate(sizes.convolutions):
            gain, by_square = (
                (_RESIDUAL_GAIN if size == channels else 1.0, ()) if depth else (1.0, tuple(board))
            )
            channels = layer(f"conv{depth}", KERNEL_SIDE**2 * channels, size, by_square, gain)
        weights["context.weight"] = np.zeros((len(wiring.off_board), sizes.convolutions[0]))
        if sizes.move_kinds and not sizes.move_layers:
            weights["anchored.weight"] = np.zeros((channels, sizes.move_kinds))
        width = len(wiring.off_board) + math.prod(board) * min(channels, SQUARE_CHANNELS) + channels
    for depth, size in enumerate(sizes.layers):
        width = layer(f"dense{depth}", width, size)
    layer("value", width, len(wiring.view_roles), gain=_HEAD_GAIN)
    for depth, size in enumerate(sizes.move_layers):
        width = layer(f"move{depth}", width, size, () if depth else (sizes.outputs,))
    layer("policy", width, sizes.outputs, gain=_HEAD_GAIN)
    weights["policy.weight"] = weights["policy.weight"].T
    return {name: np.ascontiguousarray(each, np.float32) for name, each in weights.items()}
