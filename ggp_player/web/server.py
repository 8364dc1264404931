"""Serve the page, with the match that the settings ask for already begun."""

import contextlib
import ipaddress
import logging
import socket
from collections.abc import Iterator
from pathlib import Path

from werkzeug.serving import BaseWSGIServer, make_server

import gdl
from gdl import Rulesheet
from ggp_player.catalogue import opening_at, read_game, with_facts_of, without_start
from ggp_player.errors import UsageError
from ggp_player.match.master import fill_seats
from ggp_player.match.start import Start, can_hold, read_start, start_in_record, state_text
from ggp_player.players import parse_spec
from ggp_player.records.files import read_record
from ggp_player.records.match_record import MatchRecord
from ggp_player.web.app import create_app
from ggp_player.web.preparation import Preparation
from ggp_player.web.seats import AllowedPlayers
from ggp_player.web.settings import PlaySettings
from ggp_player.web.store import SessionStore


@contextlib.contextmanager
def play_server(
    settings: PlaySettings, preparation: Preparation | None = None
) -> Iterator[BaseWSGIServer]:
    """Yield a server that is listening. Call its `serve_forever`."""
    logging.getLogger("werkzeug").setLevel(logging.WARNING)
    with contextlib.ExitStack() as stack:
        listener = stack.enter_context(_listen(settings.host, settings.port))
        address, port = listener.getsockname()[:2]
        is_private = ipaddress.ip_address(address).is_loopback
        allowed = AllowedPlayers(settings.players, settings.remotes, any_address=is_private)
        store = SessionStore(Path(settings.record_dir).expanduser(), allowed, settings.seed)
        stack.callback(store.close)
        app = create_app(store, settings, _first_match(store, settings), preparation)
        server = make_server(settings.host, port, app, threaded=True, fd=listener.fileno())
        stack.callback(server.server_close)
        yield server


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except OSError as error:
        raise UsageError(f"cannot listen on {host}:{port}: {error.strerror}; see --port") from None


def _first_match(store: SessionStore, settings: PlaySettings) -> str | None:
    rulesheet = None if settings.game is None else read_game(settings.game, settings.facts)
    record = read_record(settings.record, rulesheet) if settings.record else None
    if rulesheet:
        if record and record.rules and not settings.facts:
            played = record.rulesheet()
            rulesheet = with_facts_of(
                played if settings.turn is None else without_start(played), rulesheet
            )
        store.adopt_board(rulesheet)
    if record and settings.record and settings.turn is None:
        session = store.open_copy(record, settings.record, settings.play_clock, rulesheet)
        if settings.players and not session.is_over:
            with session.changed:
                session.change_players(fill_seats(session.match.rulesheet, store.allowed.trusted))
        return session.id
    if record and rulesheet is None:
        rulesheet = record.checked(str(settings.record)).rulesheet()
    if rulesheet is None:
        return None
    rulesheet, start = _start(rulesheet, settings, record)
    first = "human" if settings.games == 1 else "uct"
    usual = list(map(parse_spec, [first, *["uct"] * (rulesheet.seat_count - 1)]))
    players = store.allowed.trusted or usual
    clock = settings.new_play_clock
    return store.start(rulesheet, players, clock, settings.games, settings.seed, start).id


def _start(
    rulesheet: Rulesheet, settings: PlaySettings, record: MatchRecord | None
) -> tuple[Rulesheet, Start]:
    """Return the rules to play by, and the position that the settings give."""
    if not (record or settings.moves or settings.state is not None):
        return rulesheet, Start()
    if record and record.percepts is not None:
        rulesheet = rulesheet.as_hidden()
    with gdl.load(rulesheet) as game:
        if record:
            source = str(settings.record)
            fitted = record.checked(source).fitted(game, source)
            start = start_in_record(game, fitted, settings.turn, source)
        else:
            state = settings.state and state_text(settings.state)
            start = read_start(game, state, settings.moves or ())
        if start.state is None or can_hold(game, start.state):
            return rulesheet, start
    return opening_at(rulesheet, start.state), start._replace(state=None)
