"""`ggp bench`"""

import math
import time
from typing import Annotated

import typer

from ggp_player.catalogue import load_game
from ggp_player.cli import common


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
