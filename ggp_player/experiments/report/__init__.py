"""Write an experiment's CSV files, plots and self-contained HTML report."""

import base64
from importlib import resources
from pathlib import Path

import jinja2

from ggp_player.experiments.report import tables
from ggp_player.experiments.report.exports import write_csv_files
from ggp_player.experiments.report.plots import plots
from ggp_player.experiments.report.tables import TextTable
from ggp_player.experiments.results import Results
from ggp_player.files import AnyPath, on_os_error


def write_report(results: Results, folder: AnyPath) -> Path:
    """Return the path of the report. Each plot is also left beside it, as an SVG file."""
    page = Path(folder, "report.html")
    with on_os_error(f"cannot write the report in {folder}"):
        write_csv_files(results, page.parent)
        images = []
        for name, caption, figure in plots(results):
            path = page.with_name(f"{name}.svg")
            figure.savefig(path, metadata={"Date": None, "Creator": None})
            images.append((caption, base64.b64encode(path.read_bytes()).decode()))
        page.write_text(_render(results, images), encoding="utf-8", errors="replace")
    return page


def _render(results: Results, images: list[tuple[str, str]]) -> str:
    template = resources.files(__package__).joinpath("report.html").read_text(encoding="utf-8")
    parts = [tables.standings_table(results, scope) for scope in [*tables.scopes(results)][1:]]
    page: jinja2.Template = jinja2.Template(template, autoescape=True)
    return page.render(
        title=", ".join(game.name for game in results.design.games),
        summary=_summary(results),
        leading_tables=tables.leading_tables(results),
        images=images,
        other_tables=[tables.comparisons_table(results), *parts, _provenance(results)],
    )


def _summary(results: Results) -> str:
    design = results.design
    facts = [
        f"{len(results.outcomes):,} matches",
        f"{results.matches_left:,} still to play" if results.matches_left else "",
        "gauntlet" if design.gauntlet else "round robin",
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
