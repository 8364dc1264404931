"""A training run, from its sources to a model's file."""

import dataclasses
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from gdl import Rulesheet
from ggp_player.catalogue import read_game
from ggp_player.files import AnyPath
from ggp_player.learning import arena
from ggp_player.learning.architecture.geometry import find_board
from ggp_player.learning.architecture.layout import new_model
from ggp_player.learning.architecture.symmetries import Symmetry, find_symmetries, identity
from ggp_player.learning.batched_game import BatchedGame
from ggp_player.learning.checkpoints import Checkpoints
from ggp_player.learning.positions import Positions, mixed
from ggp_player.learning.preparation import (
    check_run,
    checked_teacher,
    input_code,
    open_checkpoints,
)
from ggp_player.learning.records import RecordFilter
from ggp_player.learning.settings import OnProgress, Training, no_progress, without_folders
from ggp_player.learning.sources import stored_positions
from ggp_player.networks.model import Model
from ggp_player.networks.network import Network
from ggp_player.players import PlayerSpec
from ggp_player.players.models import model_for, read_model
from ggp_player.players.user_code import UserCode

_logger = logging.getLogger(__name__)

_SAMPLED_STATES = 50_000


def train(
    game: AnyPath | Rulesheet,
    settings: Training,
    out: AnyPath,
    *,
    save_positions: AnyPath | None = None,
    restart: bool = False,
    on_progress: OnProgress = no_progress,
) -> Model | None:
    """Write a model to `out`, and return it. With no epochs, only gather and save the positions.

    Positions from all sources are learned together; self-play comes after that.
    """
    check_run(settings, out, save_positions)
    rulesheet = game if isinstance(game, Rulesheet) else read_game(game)
    teacher, code = checked_teacher(settings, rulesheet), input_code(settings.inputs)
    checkpoints = open_checkpoints(rulesheet, settings, teacher, Path(out), restart=restart)
    if checkpoints.has_work:
        _logger.info("Resuming from %s.", checkpoints.folder)
    batched = BatchedGame(rulesheet, list(map(read_game, settings.also)))
    design = _design(batched, settings, code) if settings.epochs else None
    parts = _gather(batched, settings, teacher, checkpoints, on_progress)
    if parts and save_positions:
        mixed(parts).save(save_positions)
    model = None
    if design:
        model, played = _learn(
            batched, *design, parts, settings, checkpoints, Path(out), on_progress
        )
        if played and save_positions:
            mixed([*parts, *played]).save(save_positions)
    checkpoints.clear()
    return model


def _design(
    batched: BatchedGame, settings: Training, code: UserCode | None
) -> tuple[Network, list[Symmetry]]:
    states = arena.random_states(batched, _SAMPLED_STATES, np.random.default_rng(0))
    board, function = find_board(batched, states), code.load_guarded() if code else None
    symmetries = (
        find_symmetries(batched, board, states) if settings.symmetry else [identity(batched)]
    )
    if settings.start_from:
        model = model_for(
            {"model": read_model(settings.start_from), "inputs": code}, batched.rulesheet
        )
    else:
        model = new_model(batched, board, symmetries, settings, function)
    shape = f"a board of {len(board.squares)} squares" if board else "no board"
    swaps = not all(each.keeps_roles for each in symmetries)
    _logger.info(
        "Found %s and %d %s%s. The network has %s weights.",
        shape,
        len(symmetries),
        "symmetry" if len(symmetries) == 1 else "symmetries",
        ", half of which swap the roles" if swaps else "",
        f"{sum(each.size for each in model.weights.values()):,}",
    )
    return Network(model, batched.rulesheet, function), symmetries


def _gather(
    batched: BatchedGame,
    settings: Training,
    teacher: PlayerSpec | None,
    checkpoints: Checkpoints,
    on_progress: OnProgress,
) -> list[Positions]:
    chosen = RecordFilter(settings.role, settings.winners, settings.min_rating)
    parts, _ = stored_positions(batched, settings.positions, settings.records, chosen, on_progress)
    if teacher:
        from ggp_player.learning.teachers import label_positions

        parts.append(label_positions(batched, teacher, settings, checkpoints, on_progress))
    return parts


def _learn(
    batched: BatchedGame,
    network: Network,
    symmetries: Sequence[Symmetry],
    parts: Sequence[Positions],
    settings: Training,
    checkpoints: Checkpoints,
    out: Path,
    on_progress: OnProgress,
) -> tuple[Model, list[Positions]]:
    """Return the model, and the latest positions of self-play."""
    from ggp_player.learning.fitting.learner import device_name
    from ggp_player.learning.fitting.supervised import fit
    from ggp_player.learning.fitting.trainer import Trainer
    from ggp_player.learning.self_play import SelfPlay

    trainer, played = Trainer(batched, network, symmetries, settings), []
    sources = [source for part in parts for source in part.sources]
    sources += ["self-play"] if settings.self_play else []
    _logger.info("Training on the %s.", device_name())

    def save(network: Network) -> Model:
        notes = {"sources": sources, "settings": _portable(settings), "curve": trainer.curve}
        model = dataclasses.replace(network.model, notes=notes)
        model.save(out)
        return model

    if parts:
        network = fit(trainer, mixed(parts), checkpoints, on_progress)
    if settings.self_play:
        loop = SelfPlay(trainer, network, checkpoints)
        loop.run(on_progress, save)
        network = loop.champion
        played = [each.replace(sources=("self-play",)) for each in loop.recent]
        if not any(point.get("lead", 0) > 0 for point in trainer.curve):
            _logger.warning("warning: no network won its match, so self-play has changed nothing")
    return save(network), played


def _portable(settings: Training) -> dict[str, Any]:
    fields = dataclasses.asdict(settings)
    for name in ("records", "positions", "also", "inputs"):
        fields[name] = [Path(each).name for each in fields[name]]
    for name in ("start_from", "teacher"):
        fields[name] = fields[name] and without_folders(fields[name])
    return fields
