"""Write an experiment's tables, plots and self-contained HTML report."""

import base64
from importlib import resources
from pathlib import Path

import jinja2

from ggp_player.experiments.report import markup, tables
from ggp_player.experiments.report.exports import write_csv_files
from ggp_player.experiments.report.plots import Plot, plots
from ggp_player.experiments.report.tables import TextTable
from ggp_player.experiments.report.verdict import verdict
from ggp_player.experiments.results import Results
from ggp_player.files import AnyPath, on_os_error


def write_report(results: Results, folder: AnyPath) -> Path:
    """Return the path of the report. Beside it, each plot is left as SVG and as PDF."""
    page = Path(folder, "report.html")
    with on_os_error(f"cannot write the report in {folder}"):
        write_csv_files(results, page.parent)
        for suffix, write in (("md", markup.markdown), ("tex", markup.latex)):
            text = write(paper_tables(results))
            page.with_name(f"tables.{suffix}").write_text(text, encoding="utf-8", errors="replace")
        parts = [tables.standings_table(results, scope) for scope in [*tables.scopes(results)][1:]]
        write_page(
            page,
            plots(results),
            title=", ".join(game.name for game in results.design.games),
            verdict=verdict(results),
            summary=_summary(results),
            leading_tables=[tables.ratings_table(results), *tables.leading_tables(results)],
            other_tables=[tables.comparisons_table(results), *parts, _provenance(results)],
        )
    return page


def paper_tables(results: Results) -> list[TextTable]:
    standings = tables.standings_table(results, next(tables.scopes(results)))
    found = [tables.ratings_table(results), standings, tables.comparisons_table(results)]
    return [table for table in found if table.rows]


def write_page(page: Path, figures: list[Plot], **fields: object) -> None:
    """Fill in `report.html`. Raises `OSError`."""
    images = [(each.caption, base64.b64encode(each.save(page.parent)).decode()) for each in figures]
    template = resources.files(__package__).joinpath("report.html").read_text(encoding="utf-8")
    text = jinja2.Template(template, autoescape=True).render(images=images, **fields)
    page.write_text(text, encoding="utf-8", errors="replace")


def _summary(results: Results) -> str:
    design = results.design
    facts = [
        f"{len(results.outcomes):,} matches",
        f"{results.matches_left:,} still to play" if results.matches_left else "",
        f"{len(design.pairings)} Swiss rounds" if design.swiss else "",
        "gauntlet" if design.gauntlet else "" if design.swiss else "round robin",
        "scrambled rules for remote players" if design.scramble else "",
        f"{design.opening} random opening turns" if design.opening else "",
        f"seed {design.seed}",
    ]
    return ", ".join(filter(None, facts))


def _provenance(results: Results) -> TextTable:
    design = results.design
    rows = [[game.name, f"rules {game.rules_hash}"] for game in design.games]
    for player in design.players:
        rows.append([player.label, player.spec])
        rows += [[name, f"code {digest}"] for name, digest in player.code_hashes.items()]
    for budget in design.budgets:
        clocks = f"{budget.start_clock:g} s to start and {budget.play_clock:g} s a move"
        rows.append(["budget", str(budget) if budget.iterations else f"if timed, {clocks}"])
    for run in results.runs:
        versions = ", ".join(f"{key} {value}" for key, value in run.items() if key != "date")
        rows.append([run["date"], versions])
    return TextTable("Settings and versions", ["what", "as run"], rows, 2)
