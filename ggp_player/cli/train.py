"""`ggp train`. Its flags, with their types and defaults, are made from the fields of `Training`."""

import dataclasses
import inspect
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, get_args

import typer

from gdl import Rulesheet
from ggp_player.cli import common
from ggp_player.cli.given import read_rules
from ggp_player.errors import UsageError
from ggp_player.learning import settings as declared
from ggp_player.learning.settings import Training, flag
from ggp_player.players.data_files import MODEL_SUFFIX
from ggp_player.plumbing.outputs import CURVE

if TYPE_CHECKING:
    from ggp_player.thinking.kept_nets import SavedNet

_MEASURES = "top-1 {top1:.1%}, policy loss {policy_loss:.3f}, value error {value_error:.4f}"


def _listed(items: Sequence[object]) -> str:
    return ",".join(map(str, items)) or "none"


_HELP_BY_PANEL = {
    "Records": {
        "records": "Match records or Othello games: files, patterns or folders.",
        "role": "Only this role's moves.",
        "winners": "Only the winners' moves.",
        "min_rating": "Only moves by players rated this high.",
        "positions": "Labelled positions that were saved.",
    },
    "Teacher": {
        "teacher": "Any player; for yahtzee, `optimal`.",
        "labels": "Positions to label: {:,}.",
        "explore": "The share of random moves in its games: {:g}.",
        "temperature": "Above 1, its lesser moves count for more: {:g}.",
        "play_clock": "Its seconds for each move: {:g}.",
    },
    "Self-play": {
        "self_play": "Train a deep model by playing itself.",
        "minutes": f"For how long: {declared.DEFAULT_MINUTES:g}.",
        "generations": "Or for so many generations.",
        "games": "Games in a generation: {}.",
        "simulations": "For each move: {}.",
        "also": "Start from this opening too.",
    },
    "Network": {
        "inputs": "Of fluents, legal, derived, a relation's name and my.py:f: {}.",
        "convolutions": f"Channels of each, or none: {_listed(declared.CONVOLUTIONS)} on a board.",
        "layers": f"Dense layers: {_listed(declared.LAYERS_AFTER_CONVOLUTIONS)} after those, "
        f"else {_listed(declared.LAYERS_ALONE)}.",
        "move_layers": "Layers that score each legal move: {}.",
        "symmetry": "Use no symmetry.",
        "start_from": "Go on from this model.",
    },
    "Learning": {
        "epochs": "Times that a position is learned from: {:g}.",
        "batch": "Positions a step: {}.",
        "learning_rate": "At its highest: {:g}.",
        "weight_decay": "Against overfitting: {:g}.",
        "value_weight": "Of the value's loss, against the policy's: {:g}.",
        "validation": "The share of games held out, up to 10,000 positions: {:g}.",
        "seed": "Makes a run repeat: {}.",
    },
}
"""The help of each field of `Training`. In it, `{}` stands for the field's default."""

_COMMA_LISTS = ("inputs", "convolutions", "layers", "move_layers")
_METAVARS = {
    **dict.fromkeys(_COMMA_LISTS, "LIST"),
    **dict.fromkeys(("records", "positions", "start_from"), "FILE"),
    "teacher": "SPEC",
    "also": "GAME",
}

MoreRecords = Annotated[list[str] | None, typer.Argument(hidden=True, metavar="")]


def option(name: str) -> Any:
    """Return the option for a field of `Training`. A switch turns its field's default round."""
    (panel,) = (panel for panel, fields in _HELP_BY_PANEL.items() if name in fields)
    default = getattr(Training, name)
    shown = _listed(default) if isinstance(default, tuple) else default
    return typer.Option(
        flag(f"no_{name}" if default is True else name),
        help=_HELP_BY_PANEL[panel][name].format(shown),
        metavar=_METAVARS.get(name),
        rich_help_panel=panel,
        show_default=False,
    )


def _parameter(field: "dataclasses.Field[Any]") -> inspect.Parameter:
    """Return the parameter from which typer makes a field's flag. A flag left out gives None."""
    kind: Any = field.type
    if field.name in _COMMA_LISTS:
        kind = str
    elif kind == Sequence[str]:
        kind = list[str]
    else:
        while get_args(kind):  # Strip `| None` and the range.
            kind = get_args(kind)[0]
    annotation = Annotated[kind | None, option(field.name)]
    return inspect.Parameter(
        field.name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )


def _with_training_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Show typer a parameter for each field of `Training`, in place of `**flags`."""
    *own, _ = inspect.signature(command).parameters.values()
    parameters = [*map(_parameter, dataclasses.fields(Training)), *own]
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return command


@_with_training_flags
def train(
    *,
    game: common.GameArgument,
    more_records: MoreRecords = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The model: GAME.safetensors.")
    ] = None,
    save_positions: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Save the labelled positions; of self-play, the latest.",
            rich_help_panel="Records",
        ),
    ] = None,
    value_net: Annotated[
        bool,
        typer.Option(
            "--value-net",
            help="As with no source, but write a file only if --out names one.",
            rich_help_panel="Self-play",
        ),
    ] = False,
    threads: Annotated[
        int | None,
        typer.Option(
            min=1,
            max=1024,
            help="For the value net: one for each core.",
            rich_help_panel="Self-play",
            show_default=False,
        ),
    ] = None,
    restart: Annotated[
        bool, typer.Option("--restart", help="Begin anew, in place of an earlier run or model.")
    ] = False,
    json: common.JsonOption = False,
    facts: common.SetOption = None,
    **flags: Any,
) -> None:
    """Teach `uct` a game. With a source, such as --records, train a deep model instead."""
    from ggp_player.cli.progress import progress_bars
    from ggp_player.learning import training
    from ggp_player.learning.fitting.curves import plot_curve, plot_strength
    from ggp_player.thinking.kept_nets import SavedNet

    flags["records"] = all_records(flags["records"], more_records) or None
    given = {name: _setting(name, value) for name, value in flags.items() if value is not None}
    rulesheet = read_rules(game, facts)
    name = Path(rulesheet.source).stem
    if value_net:
        given.pop("self_play", None)
    settings = Training(**given)
    if value_net and (settings.has_a_source or save_positions):
        raise UsageError("--value-net has no use for a source of positions, nor for saving them")
    if value_net and not out:
        _keep_value_net(rulesheet, settings, threads, restart=restart, json=json)
        return
    out = out or Path(f"{name}{MODEL_SUFFIX}")
    plot = out.with_name(f"{out.name.removesuffix(MODEL_SUFFIX)}.curve.png")
    if settings.epochs:
        CURVE.claim(plot)
    with common.resumable(), progress_bars() as on_progress:
        model = training.train(
            rulesheet,
            settings,
            out,
            save_positions=save_positions,
            threads=threads,
            restart=restart,
            on_progress=on_progress,
        )
    if isinstance(model, SavedNet):
        plot_strength(model.curve, name, plot)
        _report_value_net(model, {"model": str(out), "plot": str(plot)}, json=json)
        return
    written: dict[str, Any] = {"positions": str(save_positions)} if save_positions else {}
    last = {}
    if model:
        try:
            plot_curve(model.notes["curve"], f"{name}: {'; '.join(model.notes['sources'])}", plot)
        except UsageError as error:
            raise UsageError(f"{error}. The model itself is saved, as {out}") from None
        written, last = {"model": str(out), "plot": str(plot), **written}, model.notes["curve"][-1]
    if json:
        common.print_json(written | last)
        return
    for kind in ("training", "validation"):
        if kind in last:
            print(f"{kind:12}{_MEASURES.format(**last[kind])}")
    for kind, path in written.items():
        print(f"{kind:12}{path}")


def _keep_value_net(
    rulesheet: Rulesheet, settings: Training, threads: int | None, *, restart: bool, json: bool
) -> None:
    from ggp_player.cli.progress import progress_bars
    from ggp_player.learning.value_nets import train_value_net

    settings.check()
    with common.resumable(), progress_bars() as on_progress:
        net = train_value_net(
            rulesheet, settings, threads=threads, restart=restart, on_progress=on_progress
        )
    _report_value_net(net, {}, json=json)


def _report_value_net(net: "SavedNet", written: dict[str, str], *, json: bool) -> None:
    if json:
        common.print_json(net.summary() | written | {"value_net": written.get("model")})
        return
    print(f"The value net has had {net.seconds:,.0f} s of training in all, and is kept for `uct`.")
    if net.result is None:
        print("It has had no trial against playouts, so `uct` searches by it only if told to.")
    elif net.result.beats_playouts:
        print("It beat playouts in a trial, so `uct` now searches by it.")
    else:
        print("It did not beat playouts in a trial, so `uct` does not search by it yet.")
    if written:
        print(f"To play by it in any case, as in an experiment: uct:model={written['model']}")
        print(f"Its strength is plotted in {written['plot']}")


def all_records(records: list[str] | None, more: list[str] | None) -> list[str]:
    """A shell turns `--records *.pgn` into one value and further arguments."""
    if more and not records:
        raise UsageError(f"{more[0]} is one argument too many; records go after --records")
    return [*(records or []), *(more or [])]


def _setting(name: str, given: Any) -> Any:
    """Return the value of a field of `Training`, from what its flag was given."""
    if given is True:
        return not getattr(Training, name)
    if name not in _COMMA_LISTS:
        return given
    items = [item.strip() for item in given.split(",") if item.strip()]
    if name == "inputs":
        return items
    try:
        return [] if given.lower() == "none" else list(map(int, items))
    except ValueError:
        message = f"{flag(name)} must be sizes such as 128,64, or none; not {given!r}"
        raise UsageError(message) from None
