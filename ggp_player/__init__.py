"""A general game player: search, players, the match protocol and the `ggp` command."""

import gdl as _gdl  # noqa: F401 - it keeps the old import paths of both packages working

__version__ = "0.1.0"
