"""What is checked before a run begins, so that a mistake costs no work."""

import dataclasses
import hashlib
import importlib.util
from collections.abc import Sequence
from pathlib import Path

from gdl import Rulesheet
from ggp_player.errors import UsageError
from ggp_player.files import AnyPath, check_writable, read_bytes
from ggp_player.learning import positions as position_files
from ggp_player.learning.checkpoints import Checkpoints
from ggp_player.learning.records import find_files
from ggp_player.learning.settings import Training, flag
from ggp_player.networks import model as model_files
from ggp_player.networks.tensor_files import metadata_in
from ggp_player.players import PlayerSpec, parse_spec
from ggp_player.players.user_code import UserCode, read_user_code

_MAY_CHANGE = ("minutes", "generations")
_TEACHING = ("teacher", "labels", "explore", "temperature", "play_clock", "also", "seed")


def check_run(settings: Training, out: AnyPath, save_positions: AnyPath | None) -> None:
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


def checked_teacher(settings: Training, rulesheet: Rulesheet) -> PlayerSpec | None:
    teacher = parse_spec(settings.teacher) if settings.teacher else None
    if teacher:
        teacher.check_code()
        teacher.check_game(rulesheet)
    return teacher


def input_code(inputs: Sequence[str]) -> UserCode | None:
    names = [name for name in inputs if ".py" in name]
    if len(names) > 1 or not inputs:
        raise UsageError("a network needs some inputs, with at most one function among them")
    try:
        return read_user_code(names[0]) if names else None
    except UsageError:
        raise
    except ValueError as expected:
        raise UsageError(f"the input {names[0]} must be {expected}") from None


def open_checkpoints(
    rulesheet: Rulesheet,
    settings: Training,
    teacher: PlayerSpec | None,
    out: Path,
    *,
    restart: bool,
) -> Checkpoints:
    """Raises `UsageError` if another run was cut short here."""
    contents, code = hashlib.sha256(), input_code(settings.inputs)
    for path in [*find_files(settings.records), *map(Path, settings.positions)]:
        contents.update(read_bytes(path))
    contents.update(code.source if code else b"")
    fields = dataclasses.asdict(settings)
    flags = {flag(name): value for name, value in fields.items() if name not in _MAY_CHANGE}
    teaching = {
        "the rules": rulesheet.digest,
        "the teacher's files": teacher and [teacher.code_hashes, teacher.model_hashes([rulesheet])],
    }
    run = flags | teaching | {"what the files hold": contents.hexdigest()}
    return Checkpoints(out, run, [*teaching, *map(flag, _TEACHING)], restart=restart)
