#!/usr/bin/env python3
"""Replay a search log into a live 3D graph over XML-RPC. This is the same as `ggp replay`."""

import typer

from ggp_player.cli.common import run
from ggp_player.cli.view import replay

if __name__ == "__main__":
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
    app.command()(replay)
    run(app)
