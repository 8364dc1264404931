"""Choose a net's inputs and its shape, from the game's board, symmetries and random games."""

import bisect
import itertools
from collections import Counter

import numpy as np
from numpy.typing import NDArray

from gdl import Game
from gdl.circuit.engine import CircuitGame
from gdl.runs import Places
from ggp_player.boards.geometry.structure import OFF_BOARD, Structure, structure_of
from ggp_player.boards.samples import sample_steps
from ggp_player.networks.vocabulary import Vocabulary
from ggp_player.search.techniques.base import Setup
from ggp_player.search.techniques.traits import Traits
from ggp_player.search.value_net.net import NOWHERE, WINDOW, Numbers, Shape, new_weights
from ggp_player.thinking.kept_nets import SavedNet

_MOST_FLUENTS_A_SQUARE = 20
"""A relation with more keeps the rules' books, as hex does of its groups, and is not read."""
_FEWEST_SQUARES = 16
_CANDIDATES, _MOST_MOVES_TO_TRY_ALL = 12, 45
_FEWEST_SQUARES_FOR_A_QUICK_WINDOW = 49
_UNIT_SECONDS, _CHANNEL_SECONDS = (0, 600, 4000, 12000), (300, 3000, 10000, 30000)
"""The work, in seconds of one core, from which each further group pays."""
_MOST_SQUARES_CHANGED, _DELAY_OF_A_DEAR_WINDOW = 2.75, 10
_SAMPLED_TURNS = 120


def new_net(game: CircuitGame, setup: Setup, deadline: float) -> SavedNet:
    """No symmetry is looked for after the deadline."""
    structure = structure_of(game, deadline)
    shape, inputs = _design(game, structure, setup.traits, setup.root.chance_role)
    weights = new_weights(shape, *groups_for(shape, 0), setup.root.seed)
    return SavedNet(Vocabulary.of(game), inputs, shape, weights)


def groups_for(shape: Shape, seconds: float, squares_changed: float = 0) -> tuple[int, int]:
    """Return how many groups of units and of channels suit so much training.

    The window makes a position several times as dear. That pays at once only on a large board with
    many moves, where weights that are not shared would each be taught too seldom. It is dearest,
    and so pays last, where a move changes many squares.
    """
    delay = _DELAY_OF_A_DEAR_WINDOW if squares_changed > _MOST_SQUARES_CHANGED else 1
    squares, channels = len(shape.neighbours), bisect.bisect(_CHANNEL_SECONDS, seconds / delay)
    if shape.candidates[0] and squares >= _FEWEST_SQUARES_FOR_A_QUICK_WINDOW:
        channels = max(channels, 1)
    return bisect.bisect(_UNIT_SECONDS, seconds), channels if squares else 0


def squares_changed(game: Game, net: SavedNet) -> float:
    """Return on how many squares a random turn changes what the net reads."""
    names, inputs = net.vocabulary.fluents, zip(net.inputs, net.shape.input_squares, strict=False)
    squares = {names[number]: square for number, square in inputs if number < len(names)}
    changes = (step.before ^ step.after for step in sample_steps(game, _SAMPLED_TURNS))
    counts = [len({squares.get(each.key, NOWHERE) for each in own} - {NOWHERE}) for own in changes]
    return sum(counts) / max(len(counts), 1)


def _design(
    game: CircuitGame, structure: Structure, traits: Traits, chance_role: int
) -> tuple[Shape, Places]:
    """Also return, for each input, its number among the circuit's fluents and then its moves."""
    fluents, moves = len(game.circuit.fluents), len(game.circuit.moves)
    # Where stones are placed, the legal moves only say again which squares are empty.
    legal = not traits.is_placing
    inputs = np.flatnonzero(np.append(_telling_fluents(game, structure), np.full(moves, legal)))
    numbers = np.full(fluents + moves, NOWHERE)
    numbers[inputs] = np.arange(len(inputs))
    squares = _square_numbers(
        structure, np.concatenate([structure.fluents.squares, structure.moves.squares])
    )
    kinds = np.append(structure.fluents.kinds, structure.moves.kinds + fluents)
    # A legal move is a sign of its role's strength, so as an input it has a filter for each role.
    owners = np.append(np.zeros(fluents, int), game.circuit.machine.move_roles)
    images = [
        numbers[np.append(each.fluents, each.moves + fluents)[inputs]]
        for each in structure.symmetries
    ]
    sound = [
        each
        for each, image in zip(structure.symmetries, images, strict=True)
        if NOWHERE not in image
    ]
    has_policy = traits.most_moves > _MOST_MOVES_TO_TRY_ALL or not traits.takes_turns
    heads, signs = _heads(len(game.roles), chance_role, traits.is_contest)
    parts = {
        "input_squares": squares[inputs],
        "input_kinds": _renumbered((kinds * len(game.roles) + owners)[inputs], squares[inputs]),
        "move_squares": np.append(squares[fluents:], NOWHERE),
        "move_kinds": np.append(_renumbered(kinds[fluents:], squares[fluents:]), NOWHERE),
        "neighbours": _neighbours(structure),
        "role_heads": heads,
        "role_signs": signs,
        "input_images": [each for each in images if NOWHERE not in each],
        "move_images": [np.append(each.moves, moves) for each in sound],
        "role_images": [each.roles for each in sound],
        "candidates": [_CANDIDATES * has_policy],
    }
    return Shape(
        **{name: np.array(own, np.int32, order="C") for name, own in parts.items()}
    ), inputs


def _telling_fluents(game: CircuitGame, structure: Structure) -> NDArray[np.bool_]:
    relations = [fluent.signature for fluent in game.circuit.fluents]
    sizes, is_placed = Counter(relations), structure.fluents.squares[:, 0] != OFF_BOARD
    smallest_board = min(
        (sizes[each] for each in itertools.compress(relations, is_placed)), default=np.inf
    )
    most = max(_MOST_FLUENTS_A_SQUARE * np.prod(structure.shape), smallest_board)
    return np.array([sizes[each] <= most for each in relations], np.bool_)


def _square_numbers(structure: Structure, squares: Places) -> Places:
    columns, rows = structure.shape
    is_placed = (squares[:, 0] != OFF_BOARD) & (columns * rows >= _FEWEST_SQUARES)
    return np.where(is_placed, squares[:, 1] * columns + squares[:, 0], NOWHERE)


def _renumbered(kinds: Places, squares: Places) -> Places:
    """Number from 0 the kinds that are on the board."""
    numbers = np.full(len(kinds), NOWHERE)
    numbers[squares != NOWHERE] = np.unique(kinds[squares != NOWHERE], return_inverse=True)[1]
    return numbers


def _neighbours(structure: Structure) -> Numbers:
    columns, rows = structure.shape
    if columns * rows < _FEWEST_SQUARES:
        return np.zeros((0, WINDOW), np.int32)
    board = np.arange(columns * rows, dtype=np.int32).reshape(rows, columns)
    padded = np.pad(board, 1, constant_values=board.size)
    return np.lib.stride_tricks.sliding_window_view(padded, (3, 3)).reshape(-1, WINDOW)


def _heads(roles: int, chance_role: int, is_contest: bool) -> tuple[Numbers, Numbers]:
    """Chance, which has no value, has the sign 0."""
    players = [role for role in range(roles) if role != chance_role]
    heads, signs = np.zeros((2, roles), np.int32)
    if is_contest and len(players) == 2:
        signs[players] = 1, -1
    else:
        heads[players], signs[players] = range(len(players)), 1
    return heads, signs
