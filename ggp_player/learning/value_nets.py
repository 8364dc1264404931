"""Train the value net that `uct` learns in a start clock, for as long as one likes."""

import time
from pathlib import Path

import gdl
from gdl import Rulesheet
from ggp_player.errors import UsageError
from ggp_player.files import check_writable, write_bytes
from ggp_player.learning.settings import OnProgress, no_progress
from ggp_player.players.kept_nets import SavedNet, keep_net, kept_net
from ggp_player.search.value_net.trainer import NetTrainer

_MEMORY_BYTES = 2**30


def train_value_net(
    rulesheet: Rulesheet,
    seconds: float,
    out: Path | None = None,
    *,
    seed: int = 0,
    restart: bool = False,
    on_progress: OnProgress = no_progress,
) -> SavedNet:
    """Go on from the net that is kept for these rules. It is kept again even after Ctrl-C."""
    if out:
        check_writable(out)
    game = gdl.load(rulesheet, "circuit")
    if game.is_terminal(game.initial_state) or not all(game.all_legal_moves(game.initial_state)):
        raise UsageError(
            f"{rulesheet.source} is over before it begins, so there is nothing to learn"
        )
    if not NetTrainer.fits(game.simulator(1), _MEMORY_BYTES):
        raise UsageError(f"{rulesheet.source} has too many fluents and moves for a value net")
    trainer = NetTrainer.at(game, game.initial_state, seed)
    if not restart and (kept := kept_net(rulesheet)):
        kept.load_into(trainer, game)
    trainer.train_on(1, lambda: True)  # The kernels are compiled before the time begins.
    started = time.monotonic()

    def show_progress() -> bool:
        on_progress(
            "seconds", time.monotonic() - started, seconds, f"{trainer.positions:,} positions"
        )
        return True

    try:
        trainer.train_for(seconds, show_progress)
    finally:
        net = SavedNet.of(trainer, game)
        keep_net(net, rulesheet)
        if out:
            write_bytes(out, net.to_bytes())
    return net
