"""Run the examples in the docs, as a user would paste them."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT


def blocks(page, *languages):
    found = re.findall(r"^```(\w+)\n(.*?)^```", (ROOT / page).read_text(), re.DOTALL | re.MULTILINE)
    return [(language, code) for language, code in found if language in languages]


@pytest.mark.parametrize(
    ("page", "languages"),
    [
        ("README.md", ["python"]),
        ("docs/experiments.md", ["python", "sh", "toml"]),
        ("docs/extending.md", ["python", "sh"]),
        ("docs/learning.md", ["python"]),
    ],
)
def test_the_examples_run(page, languages, tmp_path, kernels):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    examples = blocks(page, *languages)
    assert examples
    for language, code in examples:
        assert len([line for line in code.splitlines() if line]) < 20
        if language == "toml" or code.startswith("# my.py"):
            with (tmp_path / ("experiment.toml" if language == "toml" else "my.py")).open(
                "a"
            ) as file:
                file.write(code)
            continue
        command = ["bash", "-ec", code] if language == "sh" else [sys.executable, "-c", code]
        env = {**os.environ, "PATH": path}
        result = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
        assert "gave no answer" not in result.stdout
    for matches in tmp_path.glob("*/matches.jsonl"):
        for record in map(json.loads, matches.read_text().splitlines()):
            assert record["warnings"] == []
