import runpy
import sys

import pytest
from support import ROOT

from gdl.checks import analysis


def fuzz(target, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["fuzz.py", target, "--inputs", "200", "--seconds", "inf"])
    return runpy.run_path(str(ROOT / "tools" / "fuzz.py"))["main"]()


@pytest.mark.slow
@pytest.mark.parametrize("target", ["kif", "infix", "operations", "message", "stanford", "log"])
def test_mutated_input_is_read_or_cleanly_refused(target, monkeypatch, capsys):
    assert fuzz(target, monkeypatch) == 0
    assert capsys.readouterr().out == f"{target}: 200 inputs, no failure\n"


def test_a_crash_is_reported_with_its_input(monkeypatch, capsys):
    monkeypatch.setattr(analysis, "check", int)
    assert fuzz("kif", monkeypatch) == 1
    assert "input 1 of seed 0 failed: b" in capsys.readouterr().out
