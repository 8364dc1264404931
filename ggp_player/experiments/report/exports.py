"""Results for other programs: CSV files, and the JSON that `--json` prints."""

import math
from collections.abc import Iterator
from typing import Any

from ggp_player.experiments.design import Design
from ggp_player.experiments.report.tables import scopes
from ggp_player.experiments.report.verdict import verdict
from ggp_player.experiments.results import Results, Standing
from ggp_player.experiments.statistics import Interval
from ggp_player.plumbing.spreadsheets import as_csv

Row = dict[str, Any]


def _spread(name: str, interval: Interval | None) -> Row:
    values = interval or (math.nan,) * 3
    keys = (name, f"{name}_low", f"{name}_high")
    return {k: round(v, 6) if math.isfinite(v) else None for k, v in zip(keys, values, strict=True)}


def _standing_row(standing: Standing) -> Row:
    fields = standing._asdict()
    del fields["player"]
    return fields | _spread("mean_goal", fields.pop("goal")) | _spread("elo", fields.pop("elo"))


def _place(design: Design, game: int | None, budget: int | None) -> Row:
    """Return the columns that say which part of the experiment a row is about."""
    allowed = "all" if budget is None or len(design.budgets) == 1 else str(design.budgets[budget])
    return {"game": "all" if game is None else design.games[game].name, "budget": allowed}


def _standing_rows(results: Results) -> Iterator[Row]:
    for game, budget, _ in scopes(results):
        for standing in results.standings(game, budget):
            yield _place(results.design, game, budget) | _standing_row(standing)


def _comparison_rows(results: Results) -> Iterator[Row]:
    design = results.design
    for game, budget, _ in scopes(results):
        for comparison in results.comparisons(game, budget):
            row = _place(design, game, budget) | comparison._asdict()
            row |= {side: design.players[row[side]].label for side in ("first", "second")}
            yield row | _spread("lead", row.pop("lead")) | _spread("elo", row.pop("elo"))


def _rating_rows(results: Results) -> Iterator[Row]:
    for player, rating in zip(results.design.players, results.ratings().elo, strict=True):
        yield {"label": player.label, "spec": player.spec} | _spread("rating", rating)


def _role_rows(results: Results) -> Iterator[Row]:
    design = results.design
    for game, budget, _ in scopes(results):
        for each in [] if game is None else results.roles(game, budget):
            row = _place(design, game, budget) | each._asdict()
            row["player"] = "all" if each.player is None else design.players[each.player].label
            yield row | _spread("mean_goal", row.pop("goal"))


def _role_goals(results: Results, game: int) -> dict[str, float]:
    roles = (each for each in results.roles(game) if each.player is None)
    return {each.role: round(each.goal.mean, 6) for each in roles}


def _sprt_rows(results: Results) -> Iterator[Row]:
    design = results.design
    for matchup, run in results.sprts.items():
        game, budget, players = design.matchups[matchup]
        yield _place(design, game, budget) | {
            "players": [design.players[each].label for each in players],
            "pairs": run.pairs,
            "llr": run.log_likelihood_ratio,
            "verdict": run.verdict,
        }


def _match_rows(results: Results) -> Iterator[Row]:
    design = results.design
    for outcome in results.outcomes.values():
        matchup, seed = design.matchups[outcome.fixture.matchup], design.seed_of(outcome.fixture)
        for seat, player in enumerate(design.lineup(outcome.fixture)):
            yield {
                "match": outcome.line,
                **_place(design, matchup.game, matchup.budget),
                "seed": seed,
                "seat": seat + 1,
                "player": design.players[player].label,
                "goal": outcome.goals[seat] if outcome.goals else None,
                "faults": len(outcome.faults[seat]) // 2,
                "role": outcome.roles[seat],
            }


def to_json(results: Results) -> Row:
    return {
        "verdict": verdict(results),
        "matches": len(results.outcomes),
        "distinct_matches": results.distinct_matches(),
        "roles": {
            game.name: _role_goals(results, n) for n, game in enumerate(results.design.games)
        },
        "players": [_standing_row(standing) for standing in results.standings()],
        "standings": list(_standing_rows(results)),
        "comparisons": list(_comparison_rows(results)),
        "role_standings": list(_role_rows(results)),
        "ratings": list(_rating_rows(results)),
        "sprt": list(_sprt_rows(results)),
        "failures": [{"cause": cause, "matches": n} for cause, n in results.causes.most_common()],
    }


def csv_files(results: Results) -> dict[str, bytes]:
    return {
        "standings.csv": as_csv(_standing_rows(results)),
        "comparisons.csv": as_csv(_comparison_rows(results)),
        "ratings.csv": as_csv(_rating_rows(results)),
        "roles.csv": as_csv(_role_rows(results)),
        "matches.csv": as_csv(_match_rows(results)),
    }
