"""Settle which techniques a search runs, by the rules in the table, and start them."""

from dataclasses import replace

from ggp_player.search.settings import SearchSettings
from ggp_player.search.techniques.base import Setup
from ggp_player.search.techniques.table import TECHNIQUES, Row


def candidates(settings: SearchSettings, *, has_playouts: bool, has_ucb1: bool) -> list[Row]:
    """Return the rows that are neither switched off, nor in need of something that is missing."""
    return [
        row
        for row in TECHNIQUES
        if _asked(settings, row.name) is not False
        and (has_playouts or not row.needs_playouts)
        and (has_ucb1 or not row.needs_ucb1)
    ]


def start_techniques(rows: list[Row], setup: Setup) -> SearchSettings:
    """Fill `setup.running`, and return the settings with the choices that were made."""
    excluded: set[str] = set()
    displaced: set[str] = set()
    for row in sorted(rows, key=lambda row: not (row.excludes or row.displaces)):
        is_wanted = _asked(setup.settings, row.name)
        if is_wanted is None:
            is_free = _is_left_to_auto(setup.settings, row) and row.name not in displaced
            is_wanted = is_free and row.name not in excluded and row.auto(setup)
        technique = row.load()()
        if is_wanted and row.name not in excluded and row.applies(setup) and technique.start(setup):
            setup.running[row.name] = technique
            excluded.update(row.excludes)
            displaced.update(row.displaces)
    settings = setup.settings
    for row in TECHNIQUES:
        if row.needs_playouts and row.key:
            settings = replace(settings, **{row.name: row.name in setup.running})  # type: ignore[arg-type]
    for technique in setup.running.values():
        settings = technique.adjust(settings)
    return settings


def net_is_open(rows: list[Row], setup: Setup) -> bool:
    """Whether a trial may decide between the value net and playouts."""
    row = next((row for row in rows if row.name == "value_net"), None)
    is_open = row and _is_left_to_auto(setup.settings, row) and row.applies(setup)
    return bool(is_open and not setup.settings.leaf_playouts)


def _is_left_to_auto(settings: SearchSettings, row: Row) -> bool:
    """Whether nothing was asked about a technique, nor for one that it would switch off."""
    gives_way = any(_asked(settings, rival) for rival in row.excludes)
    return _asked(settings, row.name) is None and not gives_way


def _asked(settings: SearchSettings, name: str) -> object:
    """None stands for `auto`."""
    return getattr(settings, name, None)
