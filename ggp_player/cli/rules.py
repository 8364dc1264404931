"""The commands for a game's rules: `ggp check`, `ggp convert`, `ggp perft` and `ggp bench`."""

import math
import sys
import time
from json import dumps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import gdl
from gdl.language.parser import parse, read_rules_text
from gdl.rules import INFIX, KIF
from ggp_player.catalogue import find_game, load_at_once
from ggp_player.cli import common
from ggp_player.cli.given import read_rules
from ggp_player.errors import UsageError, unknown
from ggp_player.plumbing.outputs import SCRAMBLING_KEY

if TYPE_CHECKING:
    from gdl.checks.exhaustive import Findings


def check(
    game: common.GameArgument,
    play: Annotated[bool, typer.Option(help="Also look for faults by random play.")] = True,
    seed: Annotated[int, typer.Option(help="The seed of the random games.")] = 0,
    json: common.JsonOption = False,
    exhaustive: Annotated[
        bool, typer.Option("--exhaustive", help="Walk through all states, in place of random play.")
    ] = False,
    seconds: Annotated[float, typer.Option(min=0, help="The most that this walk takes.")] = 30.0,
    facts: common.SetOption = None,
) -> None:
    """List every error and warning in a rulesheet. The exit status is 1 if there is an error."""
    from gdl.checks import analysis
    from gdl.checks.by_play import check_by_play
    from ggp_player.boards.stacking import stacked_pieces

    path = find_game(game)
    text = read_rules_text(path)
    errors, warnings = analysis.check(text, str(path), facts or ())
    verdict = None
    if exhaustive and not errors:
        from gdl.checks.exhaustive import check_exhaustively

        with gdl.load(parse(text, str(path), facts or ())) as loaded:
            verdict = check_exhaustively(loaded.best_engine(math.inf), seconds)
            warnings += [] if verdict.note else stacked_pieces(loaded)
        warnings = sorted(warnings + verdict.problems)
        if verdict.note:
            print(f"{path}: note: the walk is not complete: {verdict.note}", file=sys.stderr)
    elif play and not errors:
        rulesheet = parse(text, str(path), facts or ())
        report = check_by_play(rulesheet, seed=seed)
        if not report.note:  # Otherwise a query may never return, and here nothing could end it.
            with load_at_once(rulesheet) as loaded:
                warnings += stacked_pieces(loaded)
        warnings = sorted(warnings + report.warnings)
        if report.note:
            print(f"{path}: note: {report.note}", file=sys.stderr)
    if json:
        common.print_json(
            {
                "errors": [problem._asdict() for problem in errors],
                "warnings": [problem._asdict() for problem in warnings],
                **({"verdict": verdict and _fields_of(verdict)} if exhaustive else {}),
            }
        )
    else:
        for kind, problems in (("error", errors), ("warning", warnings)):
            for line, message in problems:
                print(f"{path}:{line}: {kind}: {message}")
        if verdict:
            _print_verdict(verdict, loaded.roles)
        print(f"{path}: {_counted(len(errors), 'error')}, {_counted(len(warnings), 'warning')}")
    if errors:
        raise typer.Exit(1)


def _fields_of(verdict: "Findings") -> dict[str, object]:
    return {
        name: getattr(verdict, name) for name in ("playable", "terminates", "winnable", "states")
    }


def _print_verdict(verdict: "Findings", roles: tuple[gdl.Role, ...]) -> None:
    words = {True: "yes", False: "no", None: "not known"}
    winners = ", ".join(
        f"{role} {words[each]}" for role, each in zip(roles, verdict.winnable, strict=True)
    )
    print(f"states      {verdict.states:,}{' and more' if verdict.note else ', which is all'}")
    print(f"playable    {words[verdict.playable]}\nterminates  {words[verdict.terminates]}")
    print(f"winnable    {winners}")


def convert(
    game: common.GameArgument,
    to: Annotated[str, typer.Option(help="kif or infix; for records, pgn or sgf.")] = "kif",
    scramble: Annotated[bool, typer.Option("--scramble", help="Give it nonsense names.")] = False,
    seed: Annotated[int | None, typer.Option(help="Makes a scramble repeat.")] = None,
    key: Annotated[
        Path | None, typer.Option(help="Write each name's new one here, as JSON.")
    ] = None,
    hidden: common.HiddenOption = False,
    facts: common.SetOption = None,
    record: Annotated[
        str | None,
        typer.Option(
            metavar="FILE", help="Write its games instead. May be an experiment's folder."
        ),
    ] = None,
) -> None:
    """Print a game's rules in KIF or infix GDL, or its records in PGN or SGF."""
    from gdl.checks.dialects import other_dialects
    from gdl.language.converting import rules_text, scrambled

    if record or to.lower() in ("pgn", "sgf"):
        if not record or to.lower() not in ("pgn", "sgf") or scramble or key or hidden:
            raise UsageError("to convert records, give --record with --to pgn or --to sgf")
        from ggp_player.records.writing import converted

        for text in converted(record, read_rules(game, facts), to.lower()):
            print(text, end="")
        return
    if to.lower() not in (KIF, INFIX):
        raise unknown("syntax", to, (KIF, INFIX))
    if (key or seed is not None) and not scramble:
        raise UsageError("--seed and --key go with --scramble")
    rulesheet = read_rules(game, facts)
    if dialects := list(other_dialects(rulesheet)):
        raise gdl.RulesError(rulesheet.source, dialects)
    if not rulesheet.roles:
        raise UsageError(f"{rulesheet.source} holds no game: it declares no role")
    rulesheet = rulesheet.as_hidden() if hidden else rulesheet
    if scramble:
        rulesheet, words = scrambled(rulesheet, seed)
        if key:
            SCRAMBLING_KEY.write(key, dumps(words, indent=2).encode())
    print(rules_text(rulesheet, to.lower()), end="")


def _counted(count: int, noun: str) -> str:
    return f"{count or 'no'} {noun}{'' if count == 1 else 's'}"


def perft(
    game: common.GameArgument,
    depth: Annotated[int, typer.Argument(min=1, max=500, help="The most turns to look ahead.")],
    engine: common.EngineOption = "auto",
    json: common.JsonOption = False,
    facts: common.SetOption = None,
) -> None:
    """Count the move sequences of each length from the start."""
    from gdl.bench import perft as count_paths

    with gdl.load(read_rules(game, facts), engine) as loaded:
        best = loaded.best_engine(math.inf)
        counts = count_paths(best, depth)
    if json:
        common.print_json({"engine": best.engine, "counts": counts})
        return
    table = common.plain_table("depth", "paths", right=("depth", "paths"))
    for length, count in enumerate(counts, start=1):
        table.add_row(str(length), f"{count:,}")
    common.console().print(f"On the {best.engine} engine:", table)


def bench(
    game: common.GameArgument,
    engine: common.EngineOption = "auto",
    seconds: Annotated[float, typer.Option(min=0, help="How long to play for.")] = 3.0,
    threads: Annotated[int, typer.Option(min=1, max=1024)] = 1,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    json: common.JsonOption = False,
    facts: common.SetOption = None,
) -> None:
    """Measure uniformly random playouts from the start of a game, and sign a seeded search."""
    from gdl.bench import measure_playouts
    from ggp_player.thinking.signature import signature_of

    started = time.monotonic()
    with gdl.load(read_rules(game, facts), engine) as loaded:
        best = loaded.best_engine(math.inf)
        setup_seconds = time.monotonic() - started
        result = measure_playouts(best, seconds, threads=threads, seed=seed)
        signature = signature_of(best, seed)
    if json:
        rate = {"playouts_per_second": result.playouts_per_second, "setup_seconds": setup_seconds}
        setting = {"engine": best.engine, "threads": threads, "signature": signature}
        common.print_json({**setting, **rate, **result._asdict()})
        return
    goals = zip(best.roles, result.mean_goals, strict=True)
    print(f"engine       {best.engine}, set up in {setup_seconds:.2f} s")
    print(f"playouts     {result.playouts_per_second:,.1f} a second ({result.playouts:,} in all)")
    print(f"mean length  {result.mean_length:.2f}")
    print(f"mean goals   {', '.join(f'{role} {goal:.2f}' for role, goal in goals)}")
    print(f"signature    {signature}")
    if result.unfinished:
        print(f"unfinished   {result.unfinished:,} never ended, or left a role without a move")
