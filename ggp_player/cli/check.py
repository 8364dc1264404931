"""`ggp check`"""

import sys
from typing import Annotated

import typer

from gdl.language.parser import parse, read_rules_text
from ggp_player.catalogue import find_game
from ggp_player.cli import common


def check(
    game: common.GameArgument,
    play: Annotated[bool, typer.Option(help="Also look for faults by random play.")] = True,
    seed: Annotated[int, typer.Option(help="The seed of the random games.")] = 0,
    json: common.JsonOption = False,
) -> None:
    """List every error and warning in a rulesheet. The exit status is 1 if there is an error."""
    from gdl.checks import analysis
    from gdl.checks.by_play import check_by_play

    path = find_game(game)
    text = read_rules_text(path)
    errors, warnings = analysis.check(text, str(path))
    if play and not errors:
        report = check_by_play(parse(text, str(path)), seed=seed)
        warnings = sorted(warnings + report.warnings)
        if report.note:
            print(f"{path}: note: {report.note}", file=sys.stderr)
    if json:
        common.print_json(
            {
                "errors": [problem._asdict() for problem in errors],
                "warnings": [problem._asdict() for problem in warnings],
            }
        )
    else:
        for kind, problems in (("error", errors), ("warning", warnings)):
            for line, message in problems:
                print(f"{path}:{line}: {kind}: {message}")
        print(f"{path}: {_counted(len(errors), 'error')}, {_counted(len(warnings), 'warning')}")
    if errors:
        raise typer.Exit(1)


def _counted(count: int, noun: str) -> str:
    return f"{count or 'no'} {noun}{'' if count == 1 else 's'}"
