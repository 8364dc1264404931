"""A model at work: a judge of choices, on numpy."""

import copy
import dataclasses
import functools

import numpy as np
from threadpoolctl import ThreadpoolController

from gdl import Rulesheet, runs
from gdl.simulator import BEST_GOAL
from ggp_player.networks import layers
from ggp_player.networks.choices import Choices, Judgement
from ggp_player.networks.encoder import Encoded, Encoder, InputFunction
from ggp_player.networks.model import Model
from ggp_player.networks.tensor_files import Tensors

_BOARDS_AT_ONCE = 16
_ROWS_AT_ONCE = 128
"""With more, the layers no longer stay in the processor's cache."""


@functools.cache
def _threads() -> ThreadpoolController:
    return ThreadpoolController()


class Network:
    """A model that is bound to a rulesheet. Call it with choices to get its judgement."""

    def __init__(
        self, model: Model, rulesheet: Rulesheet, function: InputFunction | None = None
    ) -> None:
        model.vocabulary.check(rulesheet, "the model")
        self.model = model
        self.encode = Encoder(model, rulesheet, function)

    def with_weights(self, weights: Tensors, spread: float) -> "Network":
        """Return this network after more learning. The two share their encoder."""
        other = copy.copy(self)
        other.model = dataclasses.replace(self.model, weights=weights, spread=spread)
        return other

    def __call__(self, choices: Choices) -> Judgement:
        # These products are too small to share, and another core may be another player's.
        with _threads().limit(limits=1, user_api="blas"):
            encoded = self.encode(choices)
            scores, logits = self._forward(encoded)
        as_viewed = BEST_GOAL / 2 * (1 + np.tanh(logits / 2))
        values = np.take_along_axis(as_viewed, self.model.wiring.view_roles[choices.roles], axis=1)
        if layers.scores_each_move(self.model.weights):
            return Judgement(scores, values)
        legal = scores[encoded.rows, encoded.outputs]
        top_is_legal = runs.reduced(np.maximum, legal, choices.counts) == scores.max(axis=1)
        return Judgement(legal, values, top_is_legal=top_is_legal)

    def _forward(self, encoded: Encoded) -> layers.Outputs:
        weights, wiring = self.model.weights, self.model.wiring
        size = _BOARDS_AT_ONCE if layers.has_convolutions(weights) else _ROWS_AT_ONCE
        parts = [
            layers.forward(layers.NUMPY, weights, wiring, *piece) for piece in encoded.pieces(size)
        ]
        return layers.Outputs(*map(np.concatenate, zip(*parts, strict=True)))
