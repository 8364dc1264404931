"""A training run, from its sources to a model's file."""

import dataclasses
import importlib.util
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from gdl import Rulesheet
from ggp_player.catalogue import read_game
from ggp_player.errors import UsageError
from ggp_player.files import AnyPath, check_writable, read_bytes
from ggp_player.learning import arena
from ggp_player.learning import positions as position_files
from ggp_player.learning.architecture.geometry import find_board
from ggp_player.learning.architecture.layout import new_model
from ggp_player.learning.architecture.symmetries import Symmetry, find_symmetries, identity
from ggp_player.learning.batched_game import BatchedGame
from ggp_player.learning.checkpoints import Checkpoints, open_checkpoints
from ggp_player.learning.positions import Positions, mixed
from ggp_player.learning.records import RecordFilter, stored_positions
from ggp_player.learning.settings import OnProgress, Training, no_progress, without_folders
from ggp_player.networks import model as model_files
from ggp_player.networks.model import Model
from ggp_player.networks.network import Network
from ggp_player.networks.tensor_files import metadata_in
from ggp_player.players import PlayerSpec, parse_spec
from ggp_player.players.models import model_for, read_model
from ggp_player.players.user_code import UserCode, read_user_code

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
    _check_run(settings, out, save_positions)
    rulesheet = game if isinstance(game, Rulesheet) else read_game(game)
    teacher, code = _checked_teacher(settings, rulesheet), _input_code(settings.inputs)
    checkpoints = open_checkpoints(rulesheet, settings, teacher, code, Path(out), restart=restart)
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


def _check_run(settings: Training, out: AnyPath, save_positions: AnyPath | None) -> None:
    """Find mistakes before the run begins, so that they cost no work."""
    settings.check()
    if not (settings.epochs or save_positions):
        raise UsageError("--epochs 0 only gathers positions, so it needs --save-positions")
    if settings.epochs and not all(map(importlib.util.find_spec, ("jax", "optax"))):
        raise UsageError("training needs JAX and optax: pip install 'ggp-player[train]'")
    if save_positions and Path(save_positions).resolve() in [
        Path(each).resolve() for each in settings.positions
    ]:
        raise UsageError(
            f"{save_positions} is a source too, so save the positions under a new name"
        )
    _check_targets(settings, out, save_positions)


def _check_targets(settings: Training, out: AnyPath, save_positions: AnyPath | None) -> None:
    """Never write over a file that is something else."""
    targets = [(Path(out), model_files.FORMAT)] if settings.epochs else []
    if save_positions:
        targets.append((Path(save_positions), position_files.FORMAT))
    if len({path.resolve() for path, _ in targets}) < len(targets):
        raise UsageError("--out and --save-positions name the same file")
    for path, kind in targets:
        check_writable(path)
        content = read_bytes(path) if path.is_file() else b""
        if content and metadata_in(content).get("kind") != kind.kind:
            raise UsageError(
                f"{path} exists and is not a {kind.kind}, so it is left alone; choose another name"
            )


def _checked_teacher(settings: Training, rulesheet: Rulesheet) -> PlayerSpec | None:
    teacher = parse_spec(settings.teacher) if settings.teacher else None
    if teacher:
        teacher.check_code()
        teacher.check_game(rulesheet)
    return teacher


def _input_code(inputs: Sequence[str]) -> UserCode | None:
    names = [name for name in inputs if ".py" in name]
    if len(names) > 1 or not inputs:
        raise UsageError("a network needs some inputs, with at most one function among them")
    try:
        return read_user_code(names[0]) if names else None
    except UsageError:
        raise
    except ValueError as expected:
        raise UsageError(f"the input {names[0]} must be {expected}") from None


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
