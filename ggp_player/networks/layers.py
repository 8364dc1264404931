"""The forward pass, written once for numpy and for JAX."""

import itertools
from collections.abc import Callable, Iterator, Mapping
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import as_strided

from ggp_player.networks.model import Wiring

Array = Any
"""numpy's or JAX's."""
Weights = Mapping[str, Array]

KERNEL_SIDE = 3
SQUARE_CHANNELS = 4
"""Of a board's channels, those that dense layers see square by square. They see all as means."""


class Backend(NamedTuple):
    arrays: ModuleType
    convolve: Callable[[Array, Array], Array]
    """Takes boards [n, width, height, in] and weights [3 * 3 * in, out]; the edge is zeros."""


class Outputs(NamedTuple):
    scores: Array
    """[n, outputs]; or from a network that scores each legal move, [pairs]."""
    value_logits: Array
    """[n, roles]"""


def scores_each_move(weights: Weights) -> bool:
    return "move0.weight" in weights


def has_convolutions(weights: Weights) -> bool:
    return "conv0.weight" in weights


def widths(weights: Weights, kind: str) -> list[int]:
    """Return the sizes of the `conv`, `dense` or `move` layers."""
    return [weight.shape[1] for weight, _ in _layers(weights, kind)]


def forward(
    backend: Backend, weights: Weights, wiring: Wiring, inputs: Array, rows: Array, outputs: Array
) -> Outputs:
    """Run `inputs` [n, inputs]. `rows` and `outputs` [pairs] list the legal moves."""
    arrays, hidden, board = backend.arrays, inputs, None
    if has_convolutions(weights):
        rest = inputs.take(wiring.off_board, axis=1)
        board = _convolutions(backend, weights, wiring, inputs.take(wiring.planes, axis=1), rest)
        by_square = board[..., :SQUARE_CHANNELS].reshape(len(inputs), -1)
        hidden = arrays.concatenate([rest, by_square, board.mean(axis=(1, 2))], axis=1)
    for weight, bias in _layers(weights, "dense"):
        hidden = arrays.maximum(hidden @ weight + bias, 0)
    values = hidden @ weights["value.weight"] + weights["value.bias"]
    if scores_each_move(weights):
        return Outputs(_score_each_move(arrays, weights, hidden, rows, outputs), values)
    scores = hidden @ weights["policy.weight"].T + weights["policy.bias"]
    if board is not None and "anchored.weight" in weights:
        # The first outputs are the moves that name a square, by square and then by kind.
        own = board.reshape(-1, board.shape[-1]) @ weights["anchored.weight"]
        own = own.reshape(len(inputs), -1)
        scores = arrays.concatenate(
            [scores[:, : own.shape[1]] + own, scores[:, own.shape[1] :]], axis=1
        )
    return Outputs(scores, values)


def _layers(weights: Weights, kind: str) -> Iterator[tuple[Array, Array]]:
    for depth in itertools.count():
        if f"{kind}{depth}.weight" not in weights:
            return
        yield weights[f"{kind}{depth}.weight"], weights[f"{kind}{depth}.bias"]


def _convolutions(
    backend: Backend, weights: Weights, wiring: Wiring, planes: Array, rest: Array
) -> Array:
    (weight, bias), *further = _layers(weights, "conv")
    context = (rest @ weights["context.weight"])[:, None, None]
    board = backend.arrays.maximum(backend.convolve(planes, weight) + bias + context, 0)
    board *= wiring.squares
    for weight, bias in further:
        change = backend.arrays.maximum(backend.convolve(board, weight) + bias, 0) * wiring.squares
        board = board + change if board.shape == change.shape else change
    return board


def _score_each_move(
    arrays: ModuleType, weights: Weights, hidden: Array, rows: Array, outputs: Array
) -> Array:
    """The first layer has a bias of its own for each move, so the state is multiplied once."""
    (weight, biases), *further = _layers(weights, "move")
    hidden = arrays.maximum((hidden @ weight)[rows] + biases[outputs], 0)
    for weight, bias in further:
        hidden = arrays.maximum(hidden @ weight + bias, 0)
    own = weights["policy.weight"][outputs]
    return (hidden * own).sum(axis=1) + weights["policy.bias"][outputs]


def _convolve(boards: Array, weight: Array) -> Array:
    count, width, height, channels = boards.shape
    padded = np.zeros((count, width + 2, height + 2, channels), np.float32)
    padded[:, 1:-1, 1:-1] = boards
    # Three squares of a column lie side by side, so each window is copied in three pieces.
    shape = count, width, height, KERNEL_SIDE, KERNEL_SIDE * channels
    windows = as_strided(padded, shape, (*padded.strides[:3], padded.strides[1], padded.itemsize))
    # Board by board, the products are small enough for BLAS not to repack them.
    return (windows.reshape(count, width * height, -1) @ weight).reshape(count, width, height, -1)


NUMPY = Backend(np, _convolve)
