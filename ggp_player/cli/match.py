"""`ggp match`, and `ggp demo`, which is one fixed match."""

import contextlib
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ggp_player.catalogue import load_at_once, read_game
from ggp_player.cli import common
from ggp_player.cli.given import GivenPosition, MovesOption, StateOption, TurnOption, read_rules
from ggp_player.errors import UsageError
from ggp_player.match.clocks import DEFAULT_PLAY_CLOCK, DEFAULT_START_CLOCK
from ggp_player.players.resources import DEFAULT_MEGABYTES
from ggp_player.plumbing.outputs import MATCH_RECORD
from ggp_player.view.log_writer import LogRequest

if TYPE_CHECKING:
    from ggp_player.match.referee import TurnObserver
    from ggp_player.match.state import Reply
    from ggp_player.records.match_record import MatchRecord
    from ggp_player.view.ubigraph import Ubigraph

_START_CLOCK = 4.0
_NODES_PER_MOVE = 300
_SAVING_SHARE = 0.02


def match(
    game: common.GameArgument,
    player: Annotated[
        list[str] | None,
        typer.Option(
            metavar="SPEC", help="Once for each role but `random`. By default, uct against random."
        ),
    ] = None,
    start_clock: common.StartClockOption = DEFAULT_START_CLOCK,
    play_clock: common.PlayClockOption = DEFAULT_PLAY_CLOCK,
    seed: Annotated[
        int | None, typer.Option(help="Makes a match of counted playouts repeat.")
    ] = None,
    record: Annotated[
        Path | None,
        typer.Option(help="Write the record here: JSON, .pgn or .sgf. With --turn alone, read it."),
    ] = None,
    log: Annotated[Path | None, typer.Option(help="Log the first searching player here.")] = None,
    log_all: common.LogAllOption = False,
    memory: common.MemoryOption = DEFAULT_MEGABYTES,
    json: common.JsonOption = False,
    boards: Annotated[
        bool | None, typer.Option(help="Draw the board after each move. By default, at a terminal.")
    ] = None,
    scramble: Annotated[
        bool, typer.Option("--scramble", help="Give remote players rules with nonsense names.")
    ] = False,
    hidden: common.HiddenOption = False,
    facts: common.SetOption = None,
    moves: MovesOption = None,
    state: StateOption = None,
    source: Annotated[
        Path | None, typer.Option("--from", help="A saved game to play on from; see --turn.")
    ] = None,
    turn: TurnOption = None,
) -> None:
    """Referee a match between local and remote players."""
    from ggp_player.cli.commentary import Commentary
    from ggp_player.match.failures import has_own_crash
    from ggp_player.match.master import GameMaster, MatchSettings, fill_seats
    from ggp_player.records.match_record import MatchRecord
    from ggp_player.records.writing import WRITERS, notation_of

    if turn is not None and not source:  # As for `ggp analyse`, the record is then an input.
        source, record = record, None
    if source and turn is None:
        raise UsageError("--from needs --turn, the number of its turns to keep")
    given = GivenPosition(moves, state, source, turn)
    rulesheet = read_rules(game, facts, source, own_init=False)
    rulesheet = rulesheet.as_hidden() if hidden else rulesheet
    players = fill_seats(rulesheet, player or ["uct", *["random"] * (rulesheet.seat_count - 1)])
    start = given.as_start(rulesheet)
    settings = MatchSettings(
        state=start.state,
        moves=start.moves,
        start_clock=start_clock,
        play_clock=play_clock,
        seed=seed,
        memory_megabytes=memory,
        log=common.log_request(log, log_all),
        scramble=scramble,
    )
    if boards is None:  # A person's prompt draws the board anyway.
        boards = common.has_terminal() and not any(spec.is_human for spec in players)
    result = None
    with GameMaster() as master, contextlib.ExitStack() as stack:
        save: Callable[[MatchRecord, Path], None] = MatchRecord.save
        if record and (notation := notation_of(record)):
            loaded = stack.enter_context(load_at_once(rulesheet))
            writer = WRITERS[notation](loaded)
            writer.check_start(loaded.initial_state if start.state is None else start.state)
            writer.output.claim(record, [log, source])
            save = writer.save
        elif record:
            MATCH_RECORD.claim(record, [log, source])
        commentary = Commentary(
            common.console(stderr=json), None if json and not boards else master, draws_turns=boards
        )
        on_turn = _saving(save, record, commentary.on_turn) if record else commentary.on_turn
        try:
            result = master.play(rulesheet, players, settings, on_turn)
            commentary.on_end(result)
            if json:
                common.print_json(result.to_json())
        finally:
            if record and master.record:
                try:
                    save(master.record, record)
                except UsageError as error:
                    if not (json and result):
                        common.print_json(master.record.to_json())
                    raise UsageError(f"{error}. The record is on standard output instead") from None
    if not result.is_completed or has_own_crash(result, players):
        raise typer.Exit(1)


def _saving(
    save: Callable[["MatchRecord", Path], None], path: Path, on_turn: "TurnObserver"
) -> "TurnObserver":
    """Keep the record on disk as the match goes, in case the process is killed."""
    due = 0.0

    def observe(record: "MatchRecord", answers: "Sequence[Reply]") -> None:
        nonlocal due
        if (began := time.monotonic()) >= due and (path.is_file() or not path.exists()):
            with contextlib.suppress(UsageError):  # The last save tells of a full disk.
                save(record, path)
            due = began + (time.monotonic() - began) / _SAVING_SHARE
        on_turn(record, answers)

    return observe


def _compile_in_sight(viewer: "Ubigraph") -> None:
    from ggp_player.search.warm_up import FOR_A_CLOCK, compile_kernels

    def report(progress: str) -> None:
        common.console(stderr=True).print(progress)
        viewer.sync({"title": progress, "move": 0, "moves": 0, "paused": False, "rate": 0.0})

    compile_kernels(FOR_A_CLOCK, report)


def demo(
    no_browser: common.NoBrowserOption = False,
    play_clock: Annotated[float, typer.Option(help="Seconds for each move.")] = 1.0,
) -> None:
    """Watch UCT play Othello, which it knows only from its rules, with its search live in 3D."""
    from ggp_player.cli.commentary import Commentary
    from ggp_player.match.master import GameMaster, MatchSettings
    from ggp_player.view.launcher import live_view, start_viewer

    console = common.console()
    with tempfile.TemporaryDirectory() as folder, start_viewer(browser=not no_browser) as viewer:
        console.print(
            f"Othello: uct plays black, against a shorter search. Watch it at {viewer.page}"
        )
        _compile_in_sight(viewer.client)
        log = LogRequest(Path(folder, "othello.log"), _NODES_PER_MOVE)
        settings = MatchSettings(start_clock=_START_CLOCK, play_clock=play_clock, log=log)
        with live_view(log.path, viewer.client):
            with GameMaster() as master:
                commentary, players = Commentary(console, master), ["uct", "uct:iterations=30000"]
                record = master.play(read_game("othello"), players, settings, commentary.on_turn)
                commentary.on_end(record)
            common.linger()
