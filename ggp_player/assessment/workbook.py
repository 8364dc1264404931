"""The folder in which an assessment keeps its work on one variant, so that it can resume."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from gdl import Rulesheet
from ggp_player.errors import UsageError
from ggp_player.plumbing.files import on_os_error, read_bytes, write_bytes

FORMAT_VERSION = 1
_FILE = "workbook.json"


class Workbook:
    """Its name follows from the rules, so rules that are edited begin afresh."""

    def __init__(self, parent: Path, name: str, rulesheet: Rulesheet, seed: int) -> None:
        stem = re.sub(r"[^A-Za-z0-9=]+", "_", name)[:60]
        self.folder = parent / f"{stem}-{rulesheet.digest[:10]}-seed{seed}"
        self.rulesheet, self.rules = rulesheet, self.folder / f"{stem}.kif"
        self.entries = self._read()
        with on_os_error(f"cannot write in {self.folder}"):
            self.folder.mkdir(parents=True, exist_ok=True)
        if not self.rules.exists():
            write_bytes(self.rules, f"{rulesheet.kif}\n".encode())

    def kept(self, name: str, seconds: float, work: Callable[[float], Any]) -> Any:
        """Return what `work` finds in so long, as JSON, unless an earlier run gave it as much."""
        if self.entries.get(name, {}).get("seconds", 0) < seconds:
            found = json.loads(json.dumps(work(seconds)))
            self.entries[name] = {"seconds": seconds, "found": found}
            self.save()
        return self.entries[name]["found"]

    def save(self) -> None:
        fields = self.entries | {"formatVersion": FORMAT_VERSION}
        write_bytes(self.folder / _FILE, json.dumps(fields).encode())

    def _read(self) -> dict[str, Any]:
        if not (path := self.folder / _FILE).exists():
            return {}
        try:
            if (fields := json.loads(read_bytes(path)))["formatVersion"] <= FORMAT_VERSION:
                return dict(fields)
        except (ValueError, LookupError, TypeError):
            raise UsageError(f"{path} is damaged; delete it, and the matches are kept") from None
        raise UsageError(f"{path} has format {fields['formatVersion']}; upgrade to read it")
