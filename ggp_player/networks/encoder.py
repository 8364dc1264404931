"""Turn choices into a network's inputs."""

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

import gdl
from gdl import Role, Rulesheet, State, runs
from gdl.runs import Places
from ggp_player.errors import UsageError
from ggp_player.networks.choices import Choices
from ggp_player.networks.derived import Derivation
from ggp_player.networks.model import Model
from ggp_player.networks.vocabulary import Translator

InputFunction = Callable[[State, Role], Sequence[float]]
"""A user's inputs for a role that has a choice in a state; equally many each time."""


class Encoded(NamedTuple):
    inputs: NDArray[np.float32]
    """[n, inputs]"""
    rows: Places
    outputs: Places
    """These two have an entry for each of `Choices.moves`."""

    def pieces(self, size: int) -> Iterator["Encoded"]:
        """Yield `size` rows at a time, numbered from 0 again."""
        for first in range(0, len(self.inputs), size):
            pairs = slice(*np.searchsorted(self.rows, [first, first + size]))
            yield Encoded(
                self.inputs[first : first + size], self.rows[pairs] - first, self.outputs[pairs]
            )


class Encoder:
    def __init__(
        self, model: Model, rulesheet: Rulesheet, function: InputFunction | None = None
    ) -> None:
        self._model, self._rulesheet, self._function = model, rulesheet, function
        self._translator = Translator(model.vocabulary)
        self._shown = np.array(model.inputs.fluents, np.int64)
        self._derive = _derivation(model, rulesheet) if model.inputs.derived else None

    def __call__(self, choices: Choices) -> Encoded:
        model, wiring, count = self._model, self._model.wiring, len(choices.roles)
        owners, fluents = self._translator.fluents(choices.simulator, choices.handles)
        flags = np.zeros((count, wiring.view_fluents.shape[1]), np.bool_)
        flags[owners, wiring.view_fluents[choices.roles[owners], fluents]] = True
        facts = flags.take(self._shown, axis=1)
        if self._derive:
            facts = np.hstack([facts, self._derive(flags)])
        ends = np.cumsum([*wiring.magnitudes.shape, model.inputs.function_width]).tolist()
        legal = model.output_count * model.inputs.legal
        inputs = np.zeros((count, ends[2] + legal + 1), np.float32)
        inputs[:, : ends[0]] = facts
        inputs[:, ends[0] : ends[1]] = inputs[:, : ends[0]] @ wiring.magnitudes
        if model.inputs.function:
            inputs[:, ends[1] : ends[2]] = self._users_inputs(flags, choices.roles)
        rows, outputs = runs.owners(choices.counts), wiring.outputs[self._translator.moves(choices)]
        if model.inputs.legal:
            inputs[rows, ends[2] + outputs] = 1
        return Encoded(inputs, rows, outputs)

    @functools.cached_property
    def _terms(self) -> list[gdl.Term]:
        terms = map(gdl.parse_term, self._model.vocabulary.fluents)
        return [term.respelled(self._rulesheet.spelling) for term in terms]

    def _users_inputs(self, flags: NDArray[np.bool_], roles: Places) -> list[NDArray[np.float32]]:
        assert self._function is not None
        width = self._model.inputs.function_width
        seen_as = self._model.wiring.view_roles[roles, roles].tolist()
        states = (frozenset(self._terms[n] for n in np.flatnonzero(row[:-1])) for row in flags)
        return [
            call_input_function(self._function, state, self._rulesheet.roles[role], width)
            for state, role in zip(states, seen_as, strict=True)
        ]


def call_input_function(
    function: InputFunction, state: State, role: Role, width: int | None = None
) -> NDArray[np.float32]:
    name = getattr(function, "__name__", "the input function")
    answer = function(state, role)
    try:
        numbers = np.asarray(answer, np.float32).ravel()
    except (TypeError, ValueError):
        numbers = np.zeros(0, np.float32)
    if not len(numbers) or not np.isfinite(numbers).all():
        raise UsageError(f"{name} must return a list of finite numbers, not {answer!r:.80}")
    if width not in (None, len(numbers)):
        raise UsageError(f"{name} returned {len(numbers)} numbers, where the model takes {width}")
    return numbers


def _derivation(
    model: Model, rulesheet: Rulesheet
) -> Callable[[NDArray[np.bool_]], NDArray[np.bool_]]:
    relations = {gdl.parse_term(atom).signature for atom in model.inputs.derived}
    derivation = Derivation(rulesheet, model.vocabulary.fluents, relations)
    numbers = {atom: number for number, atom in enumerate(derivation.atoms)}
    # Another release's grounder may see that an atom can never hold.
    can_hold = np.array([atom in numbers for atom in model.inputs.derived])
    order = [numbers.get(atom, 0) for atom in model.inputs.derived]
    return lambda flags: derivation(flags).take(order, axis=1) & can_hold
