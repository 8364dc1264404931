"""Write an experiment's tables, plots and self-contained HTML report."""

from base64 import b64encode
from html import escape
from importlib import resources
from pathlib import Path

import jinja2

from ggp_player.experiments.report import markup, tables
from ggp_player.experiments.report.exports import csv_files
from ggp_player.experiments.report.plots import Plot, plots
from ggp_player.experiments.report.tables import TextTable
from ggp_player.experiments.report.verdict import summary, verdict
from ggp_player.experiments.results import Results
from ggp_player.plumbing.files import AnyPath
from ggp_player.plumbing.outputs import EXPERIMENT_FOLDER

PAGE = "report.html"


def write_report(results: Results, folder: AnyPath) -> Path:
    """Return the path of the report. Beside it, each plot is left as SVG and as PDF."""
    files = csv_files(results)
    for suffix, write in (("md", markup.markdown), ("tex", markup.latex)):
        files[f"tables.{suffix}"] = write(paper_tables(results)).encode(errors="replace")
    parts = [tables.standings_table(results, scope) for scope in [*tables.scopes(results)][1:]]
    files |= page_files(
        plots(results),
        title=", ".join(game.name for game in results.design.games),
        verdict=verdict(results),
        summary=summary(results),
        leading_tables=_leading_tables(results),
        other_tables=[
            tables.comparisons_table(results),
            tables.roles_table(results, by_player=True),
            *parts,
            _provenance(results),
        ],
    )
    EXPERIMENT_FOLDER.write(folder, files)
    return Path(folder, PAGE)


def notebook_html(results: Results) -> str:
    """Return the verdict and the leading tables, in the style of the page that shows them."""
    words = f"<p><b>{escape(verdict(results))}</b></p><p>{escape(summary(results))}</p>"
    return words + markup.html(table for table in _leading_tables(results) if table.rows)


def _leading_tables(results: Results) -> list[TextTable]:
    ratings, roles = tables.ratings_table(results), tables.roles_table(results)
    return [ratings, *tables.leading_tables(results), roles]


def paper_tables(results: Results) -> list[TextTable]:
    found = [tables.ratings_table(results), tables.standings_table(results)]
    found += [tables.comparisons_table(results), tables.roles_table(results)]
    return [table for table in found if table.rows]


def page_files(figures: list[Plot], **fields: object) -> dict[str, bytes]:
    """Return the page, filled in, and its plots, by the files' names."""
    files = {name: content for each in figures for name, content in each.files().items()}
    images = [(each.caption, b64encode(files[f"{each.name}.svg"]).decode()) for each in figures]
    template = resources.files(__package__).joinpath("report.html").read_text(encoding="utf-8")
    text = jinja2.Template(template, autoescape=True).render(images=images, **fields)
    return files | {PAGE: text.encode(errors="replace")}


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
