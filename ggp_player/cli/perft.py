"""`ggp perft`"""

import math
from typing import Annotated

import typer

from ggp_player.catalogue import load_game
from ggp_player.cli import common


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
