"""Which pieces, squares and other facts go with winning, in the games that the learner plays.

A linear fit to the labels of its latest positions gives each fluent a worth. The positions are cut
into parts that are fitted apart, and how those differ gives the intervals.
"""

import math
import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from gdl import Term
from gdl.circuit.engine import CircuitGame
from gdl.simulator import BEST_GOAL
from ggp_player.assessment.replays import players_of
from ggp_player.assessment.sections import Section, heat_map, mean_of
from ggp_player.boards.board import Board
from ggp_player.boards.presenter import Presenter
from ggp_player.boards.wording.names import listed
from ggp_player.experiments.report.tables import TextTable, written
from ggp_player.experiments.statistics import Interval
from ggp_player.search.settings import SearchSettings
from ggp_player.search.value_net.trainer import NetTrainer
from ggp_player.thinking.thinker import Thinker

_PARTS = 6
_MOST_FLUENTS, _MOST_CELLS = 1500, 3 * 10**7
_LEAST_SHARE = 0.002
"""A fluent that is rarer than this, or more nearly always true, gets no worth."""
_RIDGE = 0.003
_LEAST_WORTH = 0.1
"""In goal points, for a fact to be listed."""
_MOST_MAPS, _MOST_ROWS, _FEWEST_SPOTS = 6, 8, 4

_Worths = dict[Term, NDArray[np.float64]]
"""[parts, roles] In goal points."""


def advice_section(game: CircuitGame, presenter: Presenter, seconds: float, seed: int) -> Section:
    if game.rulesheet.is_hidden:
        return Section("Advice", ["The learner must see the whole state, and this game hides it."])
    players = players_of(game)
    thinker = Thinker(game, game.roles[players[0]], SearchSettings(), seed=seed)
    search, learner = thinker.search, thinker.learner
    search.get_ready(math.inf)
    if not (search.setup and search.setup.room_for_trainers):
        return Section("Advice", ["The game has too many fluents and moves for the learner."])
    trainer = learner.trainer_at(search)
    learner.train(seconds, lambda: True)
    fluents, inputs = game.circuit.fluents, learner.saved.inputs
    worths = _worths(trainer, [fluents[each] for each in inputs[inputs < len(fluents)]])
    sentences, pictures, board = [], [], presenter.board
    pieces = _on_the_board(board, worths) if board else {}
    for piece in sorted(pieces, key=lambda each: -len(pieces[each]))[:_MOST_MAPS]:
        assert board
        role = _owner(game, piece, players)
        spots = {key: _interval(each[:, role]) for key, each in pieces[piece].items()}
        sentences += _best_and_worst(f"For {game.roles[role]}, the piece '{piece}'", spots)
        values = {key: each.mean for key, each in spots.items()}
        caption = f"What '{piece}' on each square adds to the goal of {game.roles[role]}"
        pictures.append(heat_map(caption, board, values, middle=0, style="+d"))
    facts = presenter.off_the_board(frozenset(worths))
    tables = _facts_table(game, {each: _interval(worths[each][:, players[0]]) for each in facts})
    if not (sentences or tables):
        sentences.append("No square or other fact clearly stood out.")
    sentences.append(
        f"Worths are in goal points, and come from {trainer.positions:,} positions that the "
        "learner played. They say what goes with winning, which need not be what causes it."
    )
    return Section("Advice", sentences, tables, pictures)


def _best_and_worst(subject: str, spots: dict[str, Interval]) -> list[str]:
    best, worst = max(spots.values()), min(spots.values())

    def where(worth: Interval) -> str:
        alike = [key for key in spots if math.isclose(spots[key].mean, worth.mean, abs_tol=1e-6)]
        return f"{listed(list(map(_spot_name, alike)), 8)}: {written(worth, '+.0f')}"

    sentence = f"{subject} is worth most on {where(best)}; and least on {where(worst)}."
    return [sentence] if best.low > worst.high else []


def _spot_name(key: str) -> str:
    return re.sub(r"^([a-z]) (\d+)$", r"\1\2", key).replace(" ", ",")


def _facts_table(game: CircuitGame, worths: dict[Term, Interval]) -> list[TextTable]:
    clear = (each for each, worth in worths.items() if worth.low > 0 or worth.high < 0)
    clear = (each for each in clear if abs(worths[each].mean) >= _LEAST_WORTH)
    largest = sorted(clear, key=lambda each: -abs(worths[each].mean))[:_MOST_ROWS]
    rows = [[str(each), written(worths[each], "+.1f")] for each in largest]
    headers = ["fact", f"worth to {game.roles[players_of(game)[0]]}"]
    return [TextTable("Other facts", headers, rows, 1)] if rows else []


def _worths(trainer: NetTrainer, fluents: Sequence[Term]) -> _Worths:
    """The fluents are the net's first inputs. Those that are the same by symmetry get one worth."""
    (flags, labels), shape = trainer.latest_positions(), trainer.net.shape
    if len(flags) < 10 * _PARTS:
        return {}
    keeps_roles = (np.diff(shape.role_images, axis=1) > 0).all(axis=1)
    images = shape.input_images[keeps_roles, : len(fluents)]
    shares = flags[:, : len(fluents)].mean(axis=0)[images].mean(axis=0)
    rarity = np.minimum(shares, 1 - shares)
    least = max(_LEAST_SHARE, np.sort(rarity)[-_MOST_FLUENTS:][0])
    columns = np.flatnonzero(rarity >= least - 1e-9)
    rows = np.arange(0, len(flags), len(flags) * len(columns) // _MOST_CELLS + 1)
    worths = np.zeros((len(fluents), _PARTS, labels.shape[1]))
    for part, own in enumerate(np.array_split(rows, _PARTS)):
        seen = flags[own][:, columns].astype(np.float32)
        seen -= seen.mean(axis=0)
        moments = seen.T @ seen / len(own) + _RIDGE * np.eye(len(columns))
        worths[columns, part] = BEST_GOAL * np.linalg.solve(
            moments, seen.T @ labels[own] / len(own)
        )
    return {fluents[each]: worths[images[:, each]].mean(axis=0) for each in columns.tolist()}


def _on_the_board(board: Board, worths: _Worths) -> dict[str, dict[str, NDArray[np.float64]]]:
    """Return each piece's worth on each spot, over that of leaving the spot empty."""
    pieces: dict[str, dict[str, NDArray[np.float64]]] = defaultdict(dict)
    empty: dict[str, NDArray[np.float64]] = {}
    for fluent, worth in worths.items():
        for layer in (each for each in board.layers if each.relation == fluent.functor):
            if (found := layer.read(fluent)) and found[0] in board.spots:
                (empty if found[1] in board.blanks else pieces[found[1]])[found[0]] = worth
    return {
        piece: {spot: worth - empty.get(spot, 0) for spot, worth in own.items()}
        for piece, own in pieces.items()
        if len(own) >= _FEWEST_SPOTS
    }


def _owner(game: CircuitGame, piece: str, players: Sequence[int]) -> int:
    """Return the role that a piece is named like, or else the first. It only sets the viewpoint."""
    words = piece.split()
    alike = (n for n in players if any(game.roles[n].key.startswith(each) for each in words))
    return next(alike, players[0])


def _interval(parts: NDArray[np.float64]) -> Interval:
    return mean_of(parts.tolist(), -BEST_GOAL, BEST_GOAL)
