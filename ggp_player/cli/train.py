"""`ggp train`"""

from pathlib import Path
from typing import Annotated, Any

import typer

from ggp_player.catalogue import read_game
from ggp_player.cli import common
from ggp_player.errors import UsageError

_MEASURES = "top-1 {top1:.1%}, policy loss {policy_loss:.3f}, value error {value_error:.4f}"


def _option(panel: str, meaning: str, metavar: str | None = None, *names: str) -> Any:
    return typer.Option(
        *names, help=meaning, metavar=metavar, rich_help_panel=panel, show_default=False
    )


RecordsOption = Annotated[
    list[str] | None,
    _option("Records", "Match records, GGF or PGN: files, patterns or folders.", "FILE"),
]
MoreRecords = Annotated[list[str] | None, typer.Argument(hidden=True, metavar="")]
RoleOption = Annotated[str | None, _option("Records", "Only this role's moves.")]
WinnersOption = Annotated[bool, _option("Records", "Only the winners' moves.", None, "--winners")]
RatingOption = Annotated[float | None, _option("Records", "Only moves by players rated this high.")]
PositionsOption = Annotated[
    list[str] | None, _option("Records", "Labelled positions that were saved.", "FILE")
]


def train(
    game: common.GameArgument,
    more_records: MoreRecords = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The model: GAME.safetensors.")
    ] = None,
    records: RecordsOption = None,
    role: RoleOption = None,
    winners: WinnersOption = False,
    min_rating: RatingOption = None,
    positions: PositionsOption = None,
    save_positions: Annotated[
        Path | None,
        _option("Records", "Save the labelled positions; of self-play, the latest.", "FILE"),
    ] = None,
    teacher: Annotated[
        str | None, _option("Teacher", "Any player; for yahtzee, `optimal`.", "SPEC")
    ] = None,
    labels: Annotated[int | None, _option("Teacher", "Positions to label: 10,000.")] = None,
    explore: Annotated[
        float | None, _option("Teacher", "The share of random moves in its games: 0.1.")
    ] = None,
    temperature: Annotated[
        float | None, _option("Teacher", "Above 1, its lesser moves count for more: 1.")
    ] = None,
    play_clock: Annotated[
        float | None, _option("Teacher", "Its seconds for each move: 0.1.")
    ] = None,
    self_play: Annotated[
        bool, _option("Self-play", "Learn by playing itself.", None, "--self-play")
    ] = False,
    minutes: Annotated[float | None, _option("Self-play", "For how long: 10.")] = None,
    generations: Annotated[int | None, _option("Self-play", "Or for so many generations.")] = None,
    games: Annotated[int | None, _option("Self-play", "Games in a generation: 128.")] = None,
    simulations: Annotated[int | None, _option("Self-play", "For each move: 24.")] = None,
    also: Annotated[
        list[str] | None, _option("Self-play", "Start from this opening too.", "GAME")
    ] = None,
    inputs: Annotated[
        str | None,
        _option(
            "Network",
            "Of fluents, legal, derived, a relation's name and my.py:f: fluents,legal.",
            "LIST",
        ),
    ] = None,
    convolutions: Annotated[
        str | None, _option("Network", "Channels of each, or none: 32,32,32 on a board.", "LIST")
    ] = None,
    layers: Annotated[
        str | None, _option("Network", "Dense layers: 64 after those, else 256,128.", "LIST")
    ] = None,
    move_layers: Annotated[
        str | None, _option("Network", "Layers that score each legal move: none.", "LIST")
    ] = None,
    no_symmetry: Annotated[
        bool, _option("Network", "Use no symmetry.", None, "--no-symmetry")
    ] = False,
    start_from: Annotated[str | None, _option("Network", "Go on from this model.", "FILE")] = None,
    epochs: Annotated[
        float | None, _option("Learning", "Times that a position is learned from: 4.")
    ] = None,
    batch: Annotated[int | None, _option("Learning", "Positions a step: 256.")] = None,
    learning_rate: Annotated[float | None, _option("Learning", "At its highest: 0.004.")] = None,
    weight_decay: Annotated[float | None, _option("Learning", "Against overfitting: 0.01.")] = None,
    value_weight: Annotated[
        float | None, _option("Learning", "Of the value's loss, against the policy's: 1.")
    ] = None,
    validation: Annotated[
        float | None,
        _option("Learning", "The share of games held out, up to 10,000 positions: 0.05."),
    ] = None,
    seed: Annotated[int | None, _option("Learning", "Makes a run repeat: 0.")] = None,
    restart: Annotated[
        bool, typer.Option("--restart", help="Begin anew where a run was cut short.")
    ] = False,
    json: common.JsonOption = False,
) -> None:
    """Train a network from records, from a teacher or by self-play."""
    from ggp_player import learning
    from ggp_player.cli.progress import progress_bars
    from ggp_player.learning.fitting.curves import plot_curve

    flags: dict[str, Any] = {
        "records": all_records(records, more_records),
        "role": role,
        "winners": winners,
        "min_rating": min_rating,
        "positions": positions,
        "teacher": teacher,
        "labels": labels,
        "explore": explore,
        "temperature": temperature,
        "play_clock": play_clock,
        "self_play": self_play,
        "minutes": minutes,
        "generations": generations,
        "games": games,
        "simulations": simulations,
        "also": also,
        "inputs": None if inputs is None else _items(inputs),
        "convolutions": _sizes("--convolutions", convolutions),
        "layers": _sizes("--layers", layers),
        "move_layers": _sizes("--move-layers", move_layers),
        "symmetry": not no_symmetry,
        "start_from": start_from,
        "epochs": epochs,
        "batch": batch,
        "learning_rate": learning_rate,
        "weight_decay": weight_decay,
        "value_weight": value_weight,
        "validation": validation,
        "seed": seed,
    }
    settings = learning.Training(
        **{name: value for name, value in flags.items() if value is not None}
    )
    rulesheet = read_game(game)
    name = Path(rulesheet.source).stem
    out = out or Path(f"{name}.safetensors")
    try:
        with progress_bars() as on_progress:
            model = learning.train(
                rulesheet,
                settings,
                out,
                save_positions=save_positions,
                restart=restart,
                on_progress=on_progress,
            )
    except KeyboardInterrupt:
        common.console(stderr=True).print("Stopped. The same command resumes.")
        raise
    written: dict[str, Any] = {"positions": str(save_positions)} if save_positions else {}
    last = {}
    if model:
        plot = out.with_name(f"{out.name.removesuffix('.safetensors')}.curve.png")
        plot_curve(model.notes["curve"], f"{name}: {'; '.join(model.notes['sources'])}", plot)
        written, last = {"model": str(out), "plot": str(plot), **written}, model.notes["curve"][-1]
    if json:
        common.print_json(written | last)
        return
    for kind in ("training", "validation"):
        if kind in last:
            print(f"{kind:12}{_MEASURES.format(**last[kind])}")
    for kind, path in written.items():
        print(f"{kind:12}{path}")


def all_records(records: list[str] | None, more: list[str] | None) -> list[str]:
    """A shell turns `--records *.pgn` into one value and further arguments."""
    if more and not records:
        raise UsageError(f"{more[0]} is one argument too many; records go after --records")
    return [*(records or []), *(more or [])]


def _items(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]


def _sizes(flag: str, text: str | None) -> list[int] | None:
    if text is None:
        return None
    try:
        return [] if text.lower() == "none" else list(map(int, _items(text)))
    except ValueError:
        raise UsageError(f"{flag} must be sizes such as 128,64, or none; not {text!r}") from None
