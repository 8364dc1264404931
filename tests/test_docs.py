"""Run the examples in the docs as a user would paste them, and check what the docs refer to.

A block that begins with a file's name in a comment, such as `# my.py`, is added to that file. A
`console` block is never run: it installs the project, needs a cluster or takes minutes.
"""

import json
import os
import pkgutil
import re
import shlex
import subprocess
import sys
import urllib.request
from pathlib import Path

import pytest
import typer.main
from support import ROOT, ggp_json

import gdl
import ggp_player as ggp
from ggp_player.cli.main import app
from ggp_player.search.techniques.table import TECHNIQUE_KEYS
from ggp_player.view.launcher import start_viewer

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.DOTALL | re.MULTILINE)
FILE_NAME = re.compile(r"[#;%] (\w+\.\w+)\n")
ENVIRONMENT = {
    **os.environ,
    "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
}

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def text_of(page):
    return (ROOT / page).read_text(encoding="utf-8")


def run(command, folder):
    result = subprocess.run(command, cwd=folder, env=ENVIRONMENT, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


def run_shell(code, folder):
    """A command that opens a browser runs without one, and with servers of this test's own."""
    if code.startswith("ggp play "):
        return fetch_the_page([*shlex.split(code), "--no-browser"], folder)
    if code.startswith("ggp replay "):
        with start_viewer(browser=False) as viewer:
            return run([*shlex.split(code), "--url", viewer.client.url, "--rate", "0"], folder)
    return run(["bash", "-ec", code], folder)


def fetch_the_page(command, folder):
    with subprocess.Popen(
        command, cwd=folder, env=ENVIRONMENT, stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            address = re.search(r"http://127\.0\.0\.1:\d+/", server.stdout.readline())[0]
            with urllib.request.urlopen(address) as reply:
                return reply.read().decode()
        finally:
            server.terminate()


def run_examples(page, languages, folder):
    """Return what each block printed."""
    printed = []
    for language, code in BLOCK.findall(text_of(page)):
        if named := FILE_NAME.match(code):
            with (folder / named[1]).open("a") as file:
                file.write(code)
        elif language == "python" and language in languages:
            printed.append(run([sys.executable, "-c", code], folder))
        elif language == "sh" and language in languages:
            printed.append(run_shell(code, folder))
    assert printed
    assert not any("gave no answer" in output for output in printed)
    for matches in folder.glob("*/matches.jsonl"):
        for record in map(json.loads, matches.read_text().splitlines()):
            assert record["warnings"] == []
    return printed


def test_the_readmes_example_runs(tmp_path, kernels):
    run_examples("README.md", ["python"], tmp_path)


@pytest.mark.slow
def test_the_tutorial_works_from_start_to_end(tmp_path, kernels):
    printed = run_examples("docs/tutorial.md", ["python", "sh"], tmp_path)

    shown = [code for language, code in BLOCK.findall(text_of("docs/tutorial.md"))]
    assert next(output for output in printed if output.startswith("(xplayer")) in shown
    analysis = next(output for output in printed if "\nyellow expects " in output)
    assert set(re.findall(r"^(\d) ", analysis, re.MULTILINE)[:2]) == {"2", "5"}
    assert ggp.load_results(tmp_path / "exploration").comparisons()[0].lead.high < 0
    assert (tmp_path / "exploration" / "report.html").is_file()
    lead = ggp.load_results(tmp_path / "policy").comparisons()[0].lead
    assert lead.low < 0 < lead.high


@pytest.mark.slow
def test_the_tutorial_on_writing_finds_its_three_mistakes(tmp_path, kernels):
    printed = "".join(run_examples("docs/writing.md", ["sh"], tmp_path))
    shown = [code for kind, code in BLOCK.findall(text_of("docs/writing.md")) if kind == "text"]
    assert [code for code in shown if code not in printed] == []
    assert "left 100, right 0" in printed


@pytest.mark.slow
@pytest.mark.parametrize(
    ("page", "languages"),
    [
        ("analysing", ["python", "sh"]),
        ("api", ["python"]),
        ("environments", ["python"]),
        ("experiments", ["python", "sh"]),
        ("extending", ["python", "sh"]),
        ("hidden", ["python", "sh"]),
        ("learning", ["python"]),
        ("rules", ["sh"]),
        ("stanford", ["sh"]),
        ("study", ["sh"]),
    ],
)
def test_the_examples_run(page, languages, tmp_path, kernels):
    run_examples(f"docs/{page}.md", languages, tmp_path)


@every_page
def test_an_example_has_under_twenty_lines(page):
    for language, code in BLOCK.findall(text_of(page)):
        if language in ("python", "sh", "toml"):
            assert len([line for line in code.splitlines() if line]) < 20


def anchors(page):
    """The ids that GitHub gives to a page's headings."""
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", text_of(page)), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@every_page
def test_every_link_leads_somewhere(page):
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", BLOCK.sub("", text_of(page))):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in text_of(PAGES[0])] == []


@every_page
def test_every_path_in_the_repository_exists(page):
    folders = r"gdl|ggp_player|games|tools|benchmarks|tests|docs|\.ci"
    paths = re.findall(rf"(?<![\w/.-])(?:(?:{folders})/[\w/.*-]*|logs/\w+\.log)", text_of(page))
    assert [path for path in paths if not list(ROOT.glob(path.rstrip(".")))] == []


@every_page
def test_every_dotted_name_can_be_imported(page):
    names = re.findall(r"`((?:gdl|ggp_player)(?:\.\w+)+)", text_of(page))
    for name in names:
        pkgutil.resolve_name(name)


@pytest.mark.parametrize(("prefix", "package"), [("ggp", ggp), ("gdl", gdl)])
def test_the_api_page_covers_every_public_name(prefix, package):
    assert set(re.findall(rf"`{prefix}\.(\w+)", text_of("docs/api.md"))) == set(package.__all__)


def test_the_command_line_page_has_every_command_with_its_options():
    sections = re.findall(
        r"^### `ggp (\w+)`\n(.*?)(?=^##|\Z)", text_of("docs/commands.md"), re.DOTALL | re.MULTILINE
    )
    described = {name: set(re.findall(r"--[a-z][\w-]*", text)) for name, text in sections}
    commands = typer.main.get_command(app).commands
    for name, command in commands.items():
        if any("GAME" in (parameter.metavar or "") for parameter in command.params):
            described[name].add("--set")  # The page describes it once, for them all.
    offered = {
        name: {
            flag
            for parameter in command.params
            for flag in (*parameter.opts, *parameter.secondary_opts)
            if flag.startswith("--") and not parameter.hidden
        }
        for name, command in commands.items()
    }
    assert described == offered


def test_every_player_and_key_is_described():
    described = set(
        re.findall(r"`(\w+)", text_of("docs/players.md") + text_of("docs/techniques.md"))
    )
    for name, keys in ggp_json("players")["players"].items():
        # A technique is described by its row of the table, which `ggp players` prints.
        assert {name, *keys} - set(TECHNIQUE_KEYS) <= described
