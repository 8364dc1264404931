"""`ggp review`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import gdl
from ggp_player.cli import common
from ggp_player.cli.given import MovesOption, read_record, read_rules, rules_of
from ggp_player.errors import UsageError
from ggp_player.players import parse_spec
from ggp_player.plumbing.outputs import REVIEW_PAGE

if TYPE_CHECKING:
    from ggp_player.analysis.review import Review
    from ggp_player.boards.presenter import Presenter


def review(
    game: common.GameArgument,
    moves: MovesOption = None,
    record: Annotated[Path | None, typer.Option(help="A record of the game.")] = None,
    player: Annotated[str, typer.Option(metavar="SPEC", help="See `ggp players`.")] = "uct",
    seconds: Annotated[float, typer.Option(help="For each turn, on average.")] = 0.5,
    seed: int = 0,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="Also write a page with boards.")
    ] = None,
    json: common.JsonOption = False,
    facts: common.SetOption = None,
) -> None:
    """Go over a game: each move beside the best one, what it lost, and the turning points."""
    from ggp_player.analysis import reviewing
    from ggp_player.analysis.review_page import review_page
    from ggp_player.boards.presenter import presenter_of

    if bool(moves) == bool(record):
        raise UsageError("give the game to review in one way: --moves or --record")
    spec = parse_spec(player)
    spec.check_code()
    rulesheet = rules_of(read_rules(game, facts, record), record)
    with gdl.load(rulesheet, spec.engine or "auto") as loaded:
        spec.check_game(loaded.rulesheet)
        line = read_record(loaded, record).moves if record else " ".join(moves or [])
        if out:
            REVIEW_PAGE.claim(out, [record, loaded.rulesheet.source])
        with common.console(stderr=True).status("Reviewing") as status:

            def report(so_far: "Review") -> None:
                status.update(f"Reviewing: {so_far.progress:.0%}")

            found = reviewing.review(loaded, line, spec, seconds=seconds, seed=seed, report=report)
        if out:
            REVIEW_PAGE.write(out, review_page(found, presenter_of(loaded)))
        if json:
            common.print_json(found.to_json())
        else:
            _print_review(found, presenter_of(loaded))
            if out:
                print(f"Wrote {out}")


def _print_review(found: "Review", presenter: "Presenter") -> None:
    from ggp_player.boards.drawing.curve import curve_text

    console, loss, points = common.console(), f"{found.unit} lost", found.turning_points
    table = common.plain_table("turn", "role", "move", "best", loss, "", right=("turn", loss))
    for each in found.turns:
        table.add_row(
            *(str(each.turn), str(each.role), *found.phrases(each, presenter)),
            *(each.written_loss, each.remark),
            style="bold red" if each in points else None,
        )
    console.print(table)
    print(f"\nThe goal that {presenter.players[0]} could expect, turn by turn:")
    print(f"{curve_text(found.values, max(console.width - 6, 10))}\n")
    print(f"{presenter.caption(found.states[-1])}.")
    if points:
        print("Turning points:", *(found.sentence(each, presenter) for each in points), sep="\n  ")
    if conclusion := found.conclusion():
        print(conclusion)
