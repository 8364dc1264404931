"""The server's status page."""

import functools
from importlib import resources
from typing import Any

from ggp_player.match.serving.host import PlayerHost

_TURNS_SHOWN = 10


def status(host: PlayerHost) -> dict[str, Any]:
    """Return the current match and the recent results, fit for JSON."""
    current = None
    if match := host.match:
        replies = [*enumerate([*(turn.reply for turn in match.turns), match.reply], start=1)]
        current = {
            "match_id": match.start.match_id,
            "role": str(match.role),
            "start_clock": match.start.start_clock,
            "play_clock": match.start.play_clock,
            "turn": len(replies),
            "engine": host.supervisor.thinker.engine,
            "moves": [
                {
                    "turn": turn,
                    "move": str(reply.decision.move),
                    "source": reply.source,
                    "playouts": reply.decision.playouts,
                    "confidence": reply.decision.confidence,
                    "seconds": reply.seconds,
                }
                for turn, reply in replies[: -_TURNS_SHOWN - 1 : -1]
                if reply
            ],
        }
    return {
        "name": host.name,
        "player": host.spec.label,
        "margin": host.margin.seconds,
        "match": current,
        "results": [result._asdict() for result in list(host.results)],
    }


def status_page(host: PlayerHost) -> str:
    return str(_template().render(status(host)))


@functools.cache
def _template() -> Any:
    import jinja2

    text = resources.files(__package__).joinpath("status.html").read_text(encoding="utf-8")
    return jinja2.Template(text, autoescape=True)
