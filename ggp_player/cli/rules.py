"""The commands that test a game's rules: `ggp check`, `ggp perft` and `ggp bench`."""

import math
import sys
import time
from typing import Annotated

import typer

from gdl.language.parser import parse, read_rules_text
from ggp_player.catalogue import find_game, load_game
from ggp_player.cli import common


def check(
    game: common.GameArgument,
    play: Annotated[bool, typer.Option(help="Also look for faults by random play.")] = True,
    seed: Annotated[int, typer.Option(help="The seed of the random games.")] = 0,
    json: common.JsonOption = False,
) -> None:
    """List every error and warning in a rulesheet. The exit status is 1 if there is an error."""
    from gdl.checks import analysis
    from gdl.checks.by_play import check_by_play

    path = find_game(game)
    text = read_rules_text(path)
    errors, warnings = analysis.check(text, str(path))
    if play and not errors:
        report = check_by_play(parse(text, str(path)), seed=seed)
        warnings = sorted(warnings + report.warnings)
        if report.note:
            print(f"{path}: note: {report.note}", file=sys.stderr)
    if json:
        common.print_json(
            {
                "errors": [problem._asdict() for problem in errors],
                "warnings": [problem._asdict() for problem in warnings],
            }
        )
    else:
        for kind, problems in (("error", errors), ("warning", warnings)):
            for line, message in problems:
                print(f"{path}:{line}: {kind}: {message}")
        print(f"{path}: {_counted(len(errors), 'error')}, {_counted(len(warnings), 'warning')}")
    if errors:
        raise typer.Exit(1)


def _counted(count: int, noun: str) -> str:
    return f"{count or 'no'} {noun}{'' if count == 1 else 's'}"


def perft(
    game: common.GameArgument,
    depth: Annotated[int, typer.Argument(min=1, max=500, help="The most turns to look ahead.")],
    engine: common.EngineOption = "auto",
    json: common.JsonOption = False,
) -> None:
    """Count the move sequences of each length from the start."""
    from gdl.bench import perft as count_paths

    with load_game(game, engine) as loaded:
        best = loaded.best_engine(math.inf)
        counts = count_paths(best, depth)
    if json:
        common.print_json({"engine": best.engine, "counts": counts})
        return
    table = common.plain_table("depth", "paths", right=("depth", "paths"))
    for length, count in enumerate(counts, start=1):
        table.add_row(str(length), f"{count:,}")
    common.console().print(f"On the {best.engine} engine:", table)


def bench(
    game: common.GameArgument,
    engine: common.EngineOption = "auto",
    seconds: Annotated[float, typer.Option(min=0, help="How long to play for.")] = 3.0,
    threads: Annotated[int, typer.Option(min=1, max=1024)] = 1,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    json: common.JsonOption = False,
) -> None:
    """Measure uniformly random playouts from the start of a game, and sign a seeded search."""
    from gdl.bench import measure_playouts
    from ggp_player.search.signature import signature_of

    started = time.monotonic()
    with load_game(game, engine) as loaded:
        best = loaded.best_engine(math.inf)
        setup_seconds = time.monotonic() - started
        result = measure_playouts(best, seconds, threads=threads, seed=seed)
        signature = signature_of(best, seed)
    if json:
        rate = {"playouts_per_second": result.playouts_per_second, "setup_seconds": setup_seconds}
        setting = {"engine": best.engine, "threads": threads, "signature": signature}
        common.print_json({**setting, **rate, **result._asdict()})
        return
    goals = zip(best.roles, result.mean_goals, strict=True)
    print(f"engine       {best.engine}, set up in {setup_seconds:.2f} s")
    print(f"playouts     {result.playouts_per_second:,.1f} a second ({result.playouts:,} in all)")
    print(f"mean length  {result.mean_length:.2f}")
    print(f"mean goals   {', '.join(f'{role} {goal:.2f}' for role, goal in goals)}")
    print(f"signature    {signature}")
    if result.unfinished:
        print(f"unfinished   {result.unfinished:,} never ended, or left a role without a move")
