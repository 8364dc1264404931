"""Results for other programs: CSV files, and the JSON that `--json` prints."""

import csv
import math
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from ggp_player.experiments.report.tables import scopes
from ggp_player.experiments.results import Comparison, Results, Standing
from ggp_player.experiments.statistics import Interval

Row = dict[str, Any]

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def _spread(name: str, interval: Interval | None) -> Row:
    values = interval or (math.nan,) * 3
    keys = (name, f"{name}_low", f"{name}_high")
    return {k: round(v, 6) if math.isfinite(v) else None for k, v in zip(keys, values, strict=True)}


def _standing_row(standing: Standing) -> Row:
    fields = standing._asdict()
    del fields["player"]
    return fields | _spread("mean_goal", fields.pop("goal")) | _spread("elo", fields.pop("elo"))


def _comparison_row(results: Results, comparison: Comparison) -> Row:
    fields = comparison._asdict()
    labels = {side: results.design.players[fields[side]].label for side in ("first", "second")}
    intervals = _spread("lead", fields.pop("lead")) | _spread("elo", fields.pop("elo"))
    return fields | labels | intervals


def _scoped(results: Results, of_comparisons: bool) -> Iterator[Row]:
    design = results.design
    for game, budget, _ in scopes(results):
        scope = {
            "game": "all" if game is None else design.games[game].name,
            "budget": "all" if budget is None else _budget_name(results, budget),
        }
        if of_comparisons:
            rows = [_comparison_row(results, each) for each in results.comparisons(game, budget)]
        else:
            rows = [_standing_row(each) for each in results.standings(game, budget)]
        yield from (scope | row for row in rows)


def _budget_name(results: Results, budget: int) -> str:
    budgets = results.design.budgets
    return str(budgets[budget]) if len(budgets) > 1 else "all"


def _match_rows(results: Results) -> Iterator[Row]:
    design = results.design
    for outcome in results.outcomes.values():
        matchup, seed = design.matchups[outcome.fixture.matchup], design.seed_of(outcome.fixture)
        for seat, player in enumerate(design.lineup(outcome.fixture)):
            yield {
                "match": outcome.line,
                "game": design.games[matchup.game].name,
                "budget": _budget_name(results, matchup.budget),
                "seed": seed,
                "seat": seat + 1,
                "player": design.players[player].label,
                "goal": outcome.goals[seat] if outcome.goals else None,
                "faults": len(outcome.faults[seat]) // 2,
            }


def to_json(results: Results) -> Row:
    design = results.design
    return {
        "matches": len(results.outcomes),
        "players": [_standing_row(standing) for standing in results.standings()],
        "standings": list(_scoped(results, of_comparisons=False)),
        "comparisons": list(_scoped(results, of_comparisons=True)),
        "sprt": [
            {
                "game": design.games[design.matchups[matchup].game].name,
                "budget": _budget_name(results, design.matchups[matchup].budget),
                "players": [
                    design.players[each].label for each in design.matchups[matchup].players
                ],
                "pairs": run.pairs,
                "llr": run.log_likelihood_ratio,
                "verdict": run.verdict,
            }
            for matchup, run in results.sprts.items()
        ],
    }


def write_csv_files(results: Results, folder: Path) -> None:
    _write_csv(folder / "standings.csv", _scoped(results, of_comparisons=False))
    _write_csv(folder / "comparisons.csv", _scoped(results, of_comparisons=True))
    _write_csv(folder / "matches.csv", _match_rows(results))


def _write_csv(path: Path, rows: Iterable[Row]) -> None:
    with path.open("w", newline="", encoding="utf-8", errors="replace") as file:
        writer = csv.writer(file)
        for number, row in enumerate(rows):
            if not number:
                writer.writerow(row)
            writer.writerow(map(_as_text, row.values()))


def _as_text(value: object) -> object:
    """A spreadsheet would run a name that looks like a formula."""
    return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_STARTS) else value
