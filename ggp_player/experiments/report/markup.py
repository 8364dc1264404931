"""Tables as Markdown, HTML and LaTeX. A name stays text in each, whatever it holds."""

import re
from collections.abc import Iterable, Iterator
from html import escape

from ggp_player.experiments.report.tables import TextTable

_LATEX_SIGNS = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {sign: f"{{{sign}}}" for sign in "[*"}  # After a row's end, these would be its arguments.
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)
_FIGURE = re.compile(r"([-+]?[\d.]+) \[([-+]?[\d.]+), ([-+]?[\d.]+)\]")


def markdown(tables: Iterable[TextTable]) -> str:
    return "\n".join("\n".join(_markdown_lines(table)) + "\n" for table in tables)


def _markdown_lines(table: TextTable) -> Iterator[str]:
    def row(cells: Iterable[str]) -> str:
        texts = (re.sub(r"[\\`*_|<>&$~]|\](?=[(\[])", r"\\\g<0>", cell) for cell in cells)
        return f"| {' | '.join(' '.join(text.split()) for text in texts)} |"

    figures = len(table.headers) - table.name_columns
    yield f"**{row([table.title])[2:-2]}**\n"
    yield row(table.headers)
    yield "|" + "---|" * table.name_columns + "--:|" * figures
    yield from map(row, table.rows)


def html(tables: Iterable[TextTable]) -> str:
    return "".join(line for table in tables for line in _html_lines(table))


def _html_lines(table: TextTable) -> Iterator[str]:
    yield f"<p><b>{escape(table.title)}</b></p><table>"
    for tag, cells in [("th", table.headers), *(("td", row) for row in table.rows)]:
        yield "<tr>"
        for column, cell in enumerate(cells):
            side = "left" if column < table.name_columns else "right"
            yield f'<{tag} style="text-align:{side}">{escape(cell)}</{tag}>'
        yield "</tr>"
    yield "</table>"


def latex(tables: Iterable[TextTable]) -> str:
    parts = ["% Needs \\usepackage{booktabs,adjustbox}.\n"]
    return "\n".join(parts + ["\n".join(_latex_lines(table)) + "\n" for table in tables])


def _latex_lines(table: TextTable) -> Iterator[str]:
    def row(cells: Iterable[str]) -> str:
        return f"    {' & '.join(map(_latex_cell, cells))} \\\\"

    columns = "l" * table.name_columns + "r" * (len(table.headers) - table.name_columns)
    yield r"\begin{table}[htbp]"
    yield r"  \centering"
    yield rf"  \caption{{{_latex_cell(table.title)}}}"
    yield rf"  \begin{{adjustbox}}{{max width=\linewidth}}\begin{{tabular}}{{{columns}}}"
    yield from (r"    \toprule", row(table.headers), r"    \midrule")
    yield from (*map(row, table.rows), r"    \bottomrule")
    yield r"  \end{tabular}\end{adjustbox}"
    yield r"\end{table}"


def _latex_cell(text: str) -> str:
    if figure := _FIGURE.fullmatch(text):
        return r"${}$ {{\scriptsize $[{}, {}]$}}".format(*figure.groups())
    return " ".join(text.split()).translate(_LATEX_SIGNS)
