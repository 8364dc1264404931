"""`ggp evaluate`"""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from ggp_player.cli import common, train
from ggp_player.cli.given import read_rules
from ggp_player.players import parse_spec

if TYPE_CHECKING:
    from ggp_player.experiments.statistics import Interval
    from ggp_player.learning.evaluation import Performance


def evaluate(
    game: common.GameArgument,
    more_records: train.MoreRecords = None,
    player: Annotated[str, typer.Option(metavar="SPEC", help="See `ggp players`.")] = "net",
    records: Annotated[list[str] | None, train.option("records")] = None,
    role: Annotated[str | None, train.option("role")] = None,
    winners: Annotated[bool, train.option("winners")] = False,
    min_rating: Annotated[float | None, train.option("min_rating")] = None,
    positions: Annotated[list[str] | None, train.option("positions")] = None,
    games: Annotated[
        int | None, typer.Option(min=1, help="Play so many games, in each role in turn.")
    ] = None,
    opponent: Annotated[str, typer.Option(metavar="SPEC", help="For the other roles.")] = "random",
    opening: Annotated[
        int | None,
        typer.Option(min=0, help="Random turns to begin each game: 4, or 0 against random."),
    ] = None,
    start_clock: common.StartClockOption = 2.0,
    play_clock: common.PlayClockOption = 0.1,
    seed: Annotated[int, typer.Option(min=0, help="Makes the games repeat.")] = 0,
    json: common.JsonOption = False,
    facts: common.SetOption = None,
) -> None:
    """Measure how many recorded moves a player predicts, or how it scores. Intervals are 95%."""
    from ggp_player.cli.progress import progress_bars
    from ggp_player.learning import evaluation

    spec, report = parse_spec(player), _Report()
    with progress_bars() as on_progress:
        found = evaluation.evaluate(
            read_rules(game, facts),
            spec,
            games=games,
            opponent=opponent,
            opening=opening,
            records=train.all_records(records, more_records),
            role=role,
            winners=winners,
            min_rating=min_rating,
            positions=positions or [],
            start_clock=start_clock,
            play_clock=play_clock,
            seed=seed,
            on_progress=on_progress,
        )
    if isinstance(found, evaluation.Performance):
        _add_results(report, found)
    else:
        report.add("positions", found.positions, " with more than one legal move")
        report.fields["skipped"] = found.skipped
        report.add_mean("top1", found.top1, ".2%")
        report.add_mean("illegal_top1", found.illegal_top1, ".2%")
    if json:
        common.print_json({"player": spec.label} | report.fields)
    else:
        print(*report.lines, sep="\n")


class _Report:
    """Figures, both as the fields of the JSON and as lines of text."""

    def __init__(self) -> None:
        self.fields: dict[str, Any] = {}
        self.lines: list[str] = []

    def add(self, name: str, value: float, remark: str = "", style: str = ",") -> None:
        self.fields[name] = value
        title = name.replace("_", " ").replace("top1", "top-1")
        self.lines.append(f"{title:17}{value:{style}}{remark}")

    def add_mean(self, name: str, interval: "Interval | None", style: str) -> None:
        self.fields[name] = None
        if interval:
            mean, low, high = interval
            self.add(name, mean, f" [{low:{style}}, {high:{style}}]", style)
            self.fields[f"{name}_interval"] = [low, high]


def _add_results(report: _Report, found: "Performance") -> None:
    report.add("games", found.games)
    advice = "; --opening makes them differ" if 2 * found.distinct <= found.games else ""
    report.add("distinct_matches", found.distinct, advice)
    if found.keeps_score:
        report.add_mean("mean_score", found.score, ".2f")
    report.add_mean("mean_goal", found.goal, ".2f")
    report.fields["roles"] = found.roles
    if found.record:
        report.lines += [f"{f'  as {role}':16} {goal:.2f}" for role, goal in found.roles.items()]
    report.fields |= {"mean_score": found.score.mean, "mean_score_interval": list(found.score[1:])}
    if found.record:
        wins, draws, losses = found.record
        report.add("wins", wins, f", with {draws:,} drawn and {losses:,} lost")
        report.fields |= {"draws": draws, "losses": losses}
        report.add_mean("win_rate", found.win_rate, ".1%")
    report.add_mean("illegal_top1", found.illegal_top1, ".2%")
    if found.faults:
        report.add("faults", found.faults, " of its moves were late, illegal or missing")
