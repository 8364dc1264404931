"""The commands that search one position: `ggp analyse` and `ggp solve`."""

import contextlib
import math
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.text import Text

import gdl
from ggp_player.cli import common
from ggp_player.cli.given import (
    GivenPosition,
    MovesOption,
    RecordOption,
    StateOption,
    TurnOption,
    read_rules,
)
from ggp_player.errors import UsageError
from ggp_player.players import parse_spec
from ggp_player.players.exact import exact_solver
from ggp_player.plumbing.cores import available_cores
from ggp_player.thinking.answer import describe_effort

if TYPE_CHECKING:
    from ggp_player.analysis.analysing import Analysis
    from ggp_player.analysis.solving import Verdict
    from ggp_player.boards.presenter import Presenter
    from ggp_player.hidden.equilibrium import Equilibrium

_MOST_CHOICES_SHOWN = 30


def analyse(
    game: common.GameArgument,
    player: Annotated[
        str | None, typer.Option(metavar="SPEC", help="By default uct, or a game's exact solver.")
    ] = None,
    moves: MovesOption = None,
    state: StateOption = None,
    record: RecordOption = None,
    turn: TurnOption = None,
    role: Annotated[str | None, typer.Option(help="By default, the first with a choice.")] = None,
    seconds: Annotated[float, typer.Option(help="Unless the player counts iterations.")] = 2.0,
    even: Annotated[bool, typer.Option("--even", help="Give each move the same effort.")] = False,
    seed: int | None = None,
    log: Annotated[Path | None, typer.Option(help="Write a search log here.")] = None,
    log_all: common.LogAllOption = False,
    view: Annotated[bool, typer.Option("--view", help="Watch the search in 3D.")] = False,
    no_browser: common.NoBrowserOption = False,
    json: common.JsonOption = False,
    facts: common.SetOption = None,
) -> None:
    """Think about one position, and show what each move is worth, and the main line."""
    from ggp_player.analysis import analysing
    from ggp_player.boards.presenter import presenter_of
    from ggp_player.view.launcher import live_view, open_viewer

    given = GivenPosition(moves, state, record, turn)
    rulesheet, needs_a_tree = read_rules(game, facts, record), bool(log or view or even)
    spec = parse_spec(player or analysing.default_player(rulesheet, needs_a_tree=needs_a_tree))
    spec.check_code()
    with contextlib.ExitStack() as stack:
        loaded = stack.enter_context(gdl.load(rulesheet, spec.engine or "auto"))
        spec.check_game(loaded.rulesheet)
        position = given.in_game(loaded)
        line = given.line(loaded) if loaded.rulesheet.is_hidden or spec.is_outside else None
        if view and not log:
            log = Path(stack.enter_context(tempfile.TemporaryDirectory()), "analysis.log")
        request = common.log_request(log, log_all)
        if view and log:
            viewer = stack.enter_context(open_viewer(None, browser=not no_browser))
            log.write_bytes(b"")
            stack.enter_context(live_view(log, viewer.client))
            common.console(stderr=True).print(f"The view is at {viewer.page or viewer.client.url}")
        with common.console(stderr=True).status("Getting ready") as status:
            found = analysing.analyse(
                *(loaded, position, spec),
                role=role,
                seconds=seconds,
                seed=seed,
                log=request,
                line=line,
                even=even,
                report=lambda so_far: status.update(so_far.activity.capitalize()),
            )
        if json:
            common.print_json(found.to_json())
        else:
            _print_table(found, presenter_of(loaded), position)
        if view:
            common.linger()


def _print_table(found: "Analysis", presenter: "Presenter", state: gdl.State) -> None:
    print(f"{presenter.text(state)}\n{presenter.caption(state)}.\n")
    if found.proven:
        print(f"Proven: with best play {found.role} gets {found.low:.4g} of 100.")
    elif found.value is not None:
        bounds = f", and is proven to get {found.remark}" if found.remark else ""
        print(f"{found.role} expects {found.value:.1f} of 100{bounds}.")
    effort = describe_effort(found.activity, found.playouts, found.nodes)
    print(f"{effort[0].upper()}{effort[1:]}, on the {found.engine} engine.\n")
    columns = {
        "move": [presenter.write(each.move, state) for each in found.moves],
        "visits": [f"{each.visits:,}" if found.playouts else "" for each in found.moves],
        "chance": ["" if each.chance is None else f"{each.chance:.1%}" for each in found.moves],
        "value": ["" if each.value is None else f"{each.value:.2f}" for each in found.moves],
        "": [each.remark for each in found.moves],
    }
    shown = {name: cells for name, cells in columns.items() if any(cells)}
    table = common.plain_table(*shown, right=("visits", "chance", "value"))
    for row in zip(*shown.values(), strict=True):
        table.add_row(*row)
    common.console().print(table)
    if found.main_line:
        print("main line:", presenter.write_line(found.main_line, state))


def solve(
    game: common.GameArgument,
    seconds: Annotated[float, typer.Option(help="The most to search for.")] = 30.0,
    moves: MovesOption = None,
    engine: common.EngineOption = "auto",
    json: common.JsonOption = False,
    state: StateOption = None,
    record: RecordOption = None,
    turn: TurnOption = None,
    facts: common.SetOption = None,
) -> None:
    """Prove how a game ends with best play, and show a line that gets there."""
    if not seconds > 0:
        raise UsageError(f"--seconds must be above 0, not {seconds:g}")
    given = GivenPosition(moves, state, record, turn)
    from ggp_player.analysis import solving
    from ggp_player.boards.presenter import presenter_of

    with gdl.load(read_rules(game, facts, record), engine) as loaded:
        position = given.in_game(loaded)
        if not exact_solver(loaded.rulesheet):
            _warm_up_for_a_proof(loaded.rulesheet)
            loaded.best_engine(math.inf)
        with common.console(stderr=True).status("Solving") as status:
            verdict = solving.solve(
                loaded,
                seconds,
                state=position,
                threads=available_cores(),
                report=lambda so_far: status.update(Text(_progress(so_far, loaded.roles))),
            )
        if json:
            _print_verdict_as_json(verdict)
        else:
            _print_verdict(verdict, presenter_of(loaded), position)


def _warm_up_for_a_proof(rulesheet: gdl.Rulesheet) -> None:
    """What only a hard proof calls is compiled now, and loaded when it is needed."""
    from ggp_player.search import warm_up

    if rulesheet.is_hidden:
        from ggp_player.thinking.hidden import warm_up_hidden

        warm_up_hidden()
    else:
        is_puzzle = len(rulesheet.roles) == 1
        warm_up.compile_kernels(warm_up.FOR_A_CLOCK if is_puzzle else warm_up.FOR_A_PROOF)
        warm_up.warm_up(warm_up.FOR_A_COUNT)


def _print_verdict_as_json(verdict: "Verdict") -> None:
    values = [int(each) if each == int(each) else each for each in verdict.values]
    line = [list(map(str, turn)) for turn in verdict.line]
    fields = verdict._asdict() | {"values": values, "line": line, "equilibrium": None}
    if found := verdict.equilibrium:
        fields |= {
            "exploitability": found.exploitability,
            "information_sets": found.information_sets,
        }
        fields["strategy"] = [
            {
                "role": str(role),
                "sights": [[str(each.move), list(map(str, each.percepts))] for each in sights],
                "moves": {str(move): chance for move, chance in moves.items()},
            }
            for role, sights, moves in found.strategy
        ]
    common.print_json({name: value for name, value in fields.items() if value is not None})


def _by_role(roles: tuple[gdl.Role, ...], goals: tuple[float, ...]) -> str:
    return ", ".join(f"{role} {goal:.4g}" for role, goal in zip(roles, goals, strict=True))


def _progress(verdict: "Verdict", roles: tuple[gdl.Role, ...]) -> str:
    proven = f"; at least {_by_role(roles, verdict.at_least)}" if verdict.at_least else ""
    return f"{verdict.nodes:,} states in {verdict.seconds:.0f} s{proven}"


def _print_equilibrium(found: "Equilibrium", presenter: "Presenter") -> None:
    print(
        f"Its exploitability is {found.exploitability:.3f}: what a role could gain by other play.\n"
    )
    if found.is_stable and not found.is_value:
        print("This is the best equilibrium that was found. Another may give a role more.\n")
    table = common.plain_table("role", "has done and seen", "plays")
    for role, sights, moves in found.strategy[:_MOST_CHOICES_SHOWN]:
        told = (each for move, percepts, _ in sights for each in (move, *percepts) if each)
        past = " ".join(presenter.write(each) for each in told if each not in presenter.waiting)
        plays = (
            f"{presenter.write(m)} {chance:.0%}" for m, chance in moves.items() if chance >= 0.005
        )
        table.add_row(str(role), past, ", ".join(plays))
    common.console().print(table)
    if (more := found.information_sets - _MOST_CHOICES_SHOWN) > 0:
        print(f"There are {more:,} more such choices; --json lists up to 2,000.")


def _print_verdict(verdict: "Verdict", presenter: "Presenter", start: gdl.State) -> None:
    roles = presenter.roles
    outcome = "Solved" if verdict.solved else "Not solved"
    print(f"{outcome} in {verdict.seconds:.2f} s and {verdict.nodes:,} states.")
    label = "so far" if not verdict.solved else "about" if verdict.is_approximate else "value"
    print(f"{label:8}{_by_role(roles, verdict.values)}")
    if verdict.at_least and any(verdict.at_least):
        print(f"{'proven':8}at least {_by_role(roles, verdict.at_least)}")
    if verdict.equilibrium:
        _print_equilibrium(verdict.equilibrium, presenter)
    if verdict.score is not None:
        print(f"{'score':8}{verdict.score:.7g} for {roles[0]}")
    if verdict.line:
        print(f"{'line':8}{presenter.write_line(verdict.line, start)}")
        if verdict.quickest:
            print("This is the quickest win, against the longest defence.")
        elif verdict.quickest is False:
            print("A quicker win may exist.")
