"""Play one match of an experiment again, in order to watch it."""

import dataclasses
import itertools
import json

from gdl import Rulesheet, parse
from ggp_player.errors import UsageError
from ggp_player.experiments.design import PlayerEntry
from ggp_player.experiments.folder import MATCHES_FILE, Folder, by_seat
from ggp_player.experiments.schedule import match_settings
from ggp_player.match.master import GameMaster
from ggp_player.match.referee import TurnObserver
from ggp_player.players import PlayerSpec, parse_spec
from ggp_player.players.stored import upgraded
from ggp_player.plumbing.files import AnyPath
from ggp_player.records.match_record import MatchRecord
from ggp_player.view.log_writer import LogRequest


def rerun_match(
    out: AnyPath,
    match: int,
    log: LogRequest | None = None,
    *,
    seat: int | None = None,
    trust: bool = False,
    on_turn: TurnObserver = lambda record, answers: None,
) -> tuple[MatchRecord, MatchRecord]:
    """Return the record on line `match` of the folder's matches, and that of playing it again.

    `seat`, from 0, is the player to log. The record's code and engines run only with `trust`.
    """
    folder = Folder(out)
    design, _ = folder.read_settings()
    place = f"{folder.path / MATCHES_FILE}:{match}"
    try:
        fields = json.loads(next(itertools.islice(folder.match_lines(), match - 1, None)))
        fixture = design.fixture_of(fields["experiment"])
    except (StopIteration, ValueError, LookupError, TypeError):
        raise UsageError(f"{place}: there is no match on that line") from None
    original = MatchRecord.from_json(fields, place)
    specs = [parse_spec(upgraded(spec)) for spec in original.players]
    for spec, player in zip(by_seat(specs, fields), design.lineup(fixture), strict=True):
        _check_files(spec, design.players[player], original.rulesheet(), trust)
    variation = fields["experiment"].get("variation", 0)
    settings = match_settings(design, fixture)
    settings = dataclasses.replace(settings, log=log, logged_seat=seat, variation=variation)
    own = design.openings and design.openings[design.matchups[fixture.matchup].game].rules
    rulesheet = parse(own, original.game_name) if own else original.rulesheet()
    with GameMaster() as master:
        return original, master.play(rulesheet, specs, settings, on_turn)


def _check_files(spec: PlayerSpec, recorded: PlayerEntry, game: Rulesheet, trust: bool) -> None:
    if spec.is_outside and not trust:
        raise UsageError(f"this match runs the engine {spec.label}; add --trust to allow that")
    for path, digest in spec.code_hashes.items():
        if not trust:
            raise UsageError(f"this match runs the code in {path}; add --trust to allow that")
        if digest != recorded.code_hashes.get(path):
            raise UsageError(f"{path} has changed since the experiment was run")
    if not set(spec.model_hashes([game])) <= set(recorded.model_hashes.split()):
        raise UsageError(f"the model of {spec.label} has changed since the experiment was run")
