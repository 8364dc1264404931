"""Gradient steps, on JAX. Nothing else imports it."""

import functools
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax

from ggp_player.learning.architecture.layout import move_traits
from ggp_player.learning.settings import Training
from ggp_player.networks import layers
from ggp_player.networks.encoder import Encoded
from ggp_player.networks.layers import KERNEL_SIDE, Array
from ggp_player.networks.model import Model
from ggp_player.networks.tensor_files import Tensors
from ggp_player.players.resources import share_the_gpu

share_the_gpu()  # JAX looks at its first operation, and not when it is imported.

_BOARDS_AT_ONCE = 32
"""On a processor, a batch's convolutions take half the time in pieces that stay in its cache."""
_PAIRS_HEADROOM = 1.15
"""Each new length of an array costs a compilation."""
_ILLEGAL_WEIGHT = 0.1
"""Of the loss for favouring illegal moves, against that for the choice among the legal ones."""
_MUON_RATE = 4.0
"""Brings the size of an orthogonal update to about that of Adam's."""
_SHARED = ("move0.bias", "policy.weight")
"""Where each legal move is scored, these are learned as sums over the move's traits too."""
_TRAIT_SPREAD = 0.3
_HIDDEN_MATRIX = re.compile(r"(conv|dense|move)\d+\.weight")


class _Piece(NamedTuple):
    """Part of a batch. Its pairs are padded with ones that belong to a row past the last."""

    inputs: Array
    rows: Array
    outputs: Array
    targets: Array
    values: Array


def _convolve(boards: Array, weight: Array) -> Array:
    kernel = weight.reshape(KERNEL_SIDE, KERNEL_SIDE, boards.shape[-1], -1)
    layout = ("NHWC", "HWIO", "NHWC")
    return jax.lax.conv_general_dilated(boards, kernel, (1, 1), "SAME", dimension_numbers=layout)


_JAX = layers.Backend(jnp, _convolve)


def device_name() -> str:
    return str(jax.devices()[0].device_kind)


def _optimiser(parameters: dict[str, Array], settings: Training) -> Any:
    """Muon for the hidden layers' matrices, and Adam for the rest; for a learning rate of 1."""
    is_hidden = {name: bool(_HIDDEN_MATRIX.fullmatch(name)) for name in parameters}
    methods = {True: optax.contrib.muon(_MUON_RATE), False: optax.adam(1.0, b2=0.99)}
    return optax.chain(
        optax.clip_by_global_norm(1.0),
        optax.partition(methods, is_hidden),
        optax.add_decayed_weights(-settings.weight_decay),
    )


class Learner:
    """A model's weights and the state of their optimiser, as JAX arrays."""

    def __init__(self, model: Model, settings: Training) -> None:
        self._wiring, self._settings = model.wiring, settings
        self._parameters: dict[str, Array] = dict(model.weights)
        self._traits = None
        if layers.scores_each_move(model.weights):
            self._traits = move_traits(model)
            self._parameters |= self._first_shared(model, settings)
        in_pieces = layers.has_convolutions(model.weights) and jax.default_backend() == "cpu"
        self._piece_size = _BOARDS_AT_ONCE if in_pieces else settings.batch
        self._pair_room = 0
        self._optimiser = _optimiser(self._parameters, settings)
        self._state = jax.jit(self._optimiser.init)(self._parameters)

    def _first_shared(self, model: Model, settings: Training) -> Tensors:
        """Unless moves differ from the start, no hidden unit can tell one from another."""
        assert self._traits is not None
        generator, shared = np.random.default_rng(settings.seed), {}
        for name in _SHARED:
            spread = _TRAIT_SPREAD * (name == "move0.bias" and not settings.start_from)
            shape = self._traits.shape[1], model.weights[name].shape[1]
            shared[f"{name}.shared"] = generator.normal(0, spread, shape).astype(np.float32)
        return shared

    def step(self, batch: Encoded, targets: Array, values: Array, rate_share: float) -> Array:
        """Learn from a batch. Returns its mean policy loss, squared value error and top-1.

        `targets` has the label's weight for each legal move. `values` [n, roles] run from 0 to 1,
        as the choosing role views them, and are NaN where they are unknown.
        """
        totals = self._zeros(self._parameters)
        for piece in self._pieces(batch, targets, values):
            totals = self._add_gradient(self._parameters, totals, piece)
        rate, count = rate_share * self._settings.learning_rate, float(len(values))
        self._parameters, self._state, measures = self._descend(
            self._parameters, self._state, totals, count, rate
        )
        return measures

    def weights(self) -> Tensors:
        return {name: np.asarray(each) for name, each in self._folded(self._parameters).items()}

    def snapshot(self) -> Tensors:
        leaves = jax.tree.leaves((self._parameters, self._state))
        return {str(number): np.asarray(leaf) for number, leaf in enumerate(leaves)}

    def restore(self, snapshot: Tensors) -> None:
        structure = jax.tree.structure((self._parameters, self._state))
        leaves = [snapshot[str(number)] for number in range(len(snapshot))]
        self._parameters, self._state = jax.tree.unflatten(structure, leaves)

    def _pieces(self, batch: Encoded, targets: Array, values: Array) -> Iterator[_Piece]:
        for inputs, rows, outputs in batch.pieces(self._piece_size):
            if len(rows) > self._pair_room:
                self._pair_room = int(_PAIRS_HEADROOM * len(rows))
            pairs = np.zeros((2, self._pair_room), np.int32)
            pairs[0] = len(inputs)
            pairs[:, : len(rows)] = rows, outputs
            padded = np.zeros(self._pair_room, np.float32)
            padded[: len(rows)] = targets[: len(rows)]
            yield _Piece(inputs, pairs[0], pairs[1], padded, values[: len(inputs)])
            targets, values = targets[len(rows) :], values[len(inputs) :]

    def _folded(self, parameters: dict[str, Array]) -> dict[str, Array]:
        weights = dict(parameters)
        for name in _SHARED if self._traits is not None else ():
            weights[name] = weights[name] + self._traits @ weights.pop(f"{name}.shared")
        return weights

    @functools.partial(jax.jit, static_argnums=0)
    def _zeros(self, parameters: Any) -> Any:
        return jax.tree.map(jnp.zeros_like, parameters), jnp.zeros(3)

    @functools.partial(jax.jit, static_argnums=0, donate_argnums=2)
    def _add_gradient(self, parameters: Any, totals: Any, piece: _Piece) -> Any:
        return jax.tree.map(jnp.add, totals, jax.grad(self._loss, has_aux=True)(parameters, piece))

    @functools.partial(jax.jit, static_argnums=0)
    def _descend(self, parameters: Any, state: Any, totals: Any, count: float, rate: float) -> Any:
        gradient, measures = jax.tree.map(lambda total: total / count, totals)
        updates, state = self._optimiser.update(gradient, state, parameters)
        moved = jax.tree.map(lambda old, update: old + rate * update, parameters, updates)
        return moved, state, measures

    def _loss(self, parameters: dict[str, Array], piece: _Piece) -> tuple[Array, Array]:
        """Return the loss, and the measures that `step` reports, summed over the piece."""
        inputs, rows, outputs, targets, values = piece
        weights = self._folded(parameters)
        every, logits = layers.forward(_JAX, weights, self._wiring, inputs, rows, outputs)
        scores = every if every.ndim == 1 else every[rows, outputs]
        by_row = {"segment_ids": rows, "num_segments": len(inputs) + 1, "indices_are_sorted": True}
        highest = jax.lax.stop_gradient(jax.ops.segment_max(scores, **by_row))
        odds = jax.ops.segment_sum(jnp.exp(scores - highest[rows]), **by_row)
        legal_mass = jnp.log(odds[:-1]) + highest[:-1]
        loss = policy_loss = (targets * (legal_mass[rows] - scores)).sum()
        if every.ndim > 1:
            loss += _ILLEGAL_WEIGHT * (jax.nn.logsumexp(every, axis=1) - legal_mass).sum()
        is_known, values = ~jnp.isnan(values), jnp.nan_to_num(values)
        value_losses = optax.sigmoid_binary_cross_entropy(logits, values) * is_known
        loss += self._settings.value_weight * value_losses.mean(axis=1).sum()
        value_error = ((jax.nn.sigmoid(logits) - values) ** 2 * is_known).mean(axis=1).sum()
        is_best = (targets > 0) & (targets == jax.ops.segment_max(targets, **by_row)[rows])
        hits = (is_best & (scores == highest[rows])).sum()
        return loss, jnp.array([policy_loss, value_error, hits])
