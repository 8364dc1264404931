"""Specs as experiments, records and series store them: in full, by this release or an earlier one.

A stored spec may be anybody's, so it is handled as text, and no file that it names is read.
"""

import functools
import re

from ggp_player.players.kinds import KINDS
from ggp_player.plumbing.keys import Key
from ggp_player.plumbing.quoting import split_outside_quotes

_SEARCHES = ("uct", "plain")
_ALWAYS_STORED = re.compile(r"\w+:c=[^,]+,iterations=[^,]+,engine=")
_REMOVED = re.compile(r"[:,]\s*(cutoff(?=\s*=)|mixed\s*=\s*(?:true|on|yes|1)\b)", re.IGNORECASE)
_REMOVED_BUT_OFF = ("cutoff=0", "start_net=none")


@functools.lru_cache(maxsize=256)
def upgraded(spec: str) -> str:
    """Return the spec that this release would write for the same player.

    What has been added to the search since is off, as in `plain`. What has been removed is left
    out if it was off; otherwise it stays, and the spec has a `reason_gone`.
    """
    name, _, text = spec.partition(":")
    if name not in _SEARCHES or not _ALWAYS_STORED.match(spec):
        return spec
    keys = KINDS[name].keys | KINDS["plain"].keys
    stored = {each.partition("=")[0]: each for each in current_settings(text)}
    return f"{name}:{','.join((_defaults(keys) | stored).values())}"


def reason_gone(spec: str) -> str:
    """Say why this release cannot make the player, if the spec asks for what has been removed."""
    if spec.partition(":")[0].strip() in _SEARCHES and (found := _REMOVED.search(spec)):
        return f"{stored_label(spec)}: `{found[1]}` has been removed, so this player is gone"
    return ""


def stored_label(spec: str) -> str:
    """Return the spec without its defaults, even if its player or its files are gone."""
    name, _, text = spec.partition(":")
    if name not in KINDS:
        return spec
    defaults = set(_defaults(KINDS[name].keys).values())
    shown = ",".join(each for each in current_settings(text) if each not in defaults)
    return f"{name}:{shown}" if shown else name


def current_settings(text: str) -> list[str]:
    """What was `start_net` is now `model`."""
    settings = [each for each in split_outside_quotes(text) if each not in _REMOVED_BUT_OFF]
    if not any(each.startswith("start_net=") for each in settings):
        return settings
    return [re.sub("^start_net=", "model=", each) for each in settings if each != "model=none"]


def _defaults(keys: dict[str, Key]) -> dict[str, str]:
    return {name: f"{name}={key.write(key.default)}" for name, key in keys.items()}
