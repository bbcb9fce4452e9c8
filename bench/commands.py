"""This module makes the commands that are compared, and reads what their last runs wrote."""

import json
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from bench.measure import Command
from bench.repositories import ROOT, WORK

OURS = (sys.executable, "-m", "kernos_gitops")
_LOOP = """
import gzip, json, sys
for name in sys.argv[1:]:
    for line in (gzip.open if name.endswith(".gz") else open)(name, "rt", encoding="utf-8"):
        json.loads(line)
"""


def diff(folder: Path, *options: str, head: str = "change") -> Command:
    arguments = ("-C", folder, "diff", "--base", "main", "--head", head, "--format", "json", *options)
    return Command([*OURS, *arguments], output=WORK / "report.json")


def json_loop(folder: Path) -> Command:
    return loop_over(sorted((folder / "corpora").iterdir()))


def loop_over(files: Iterable[Path]) -> Command:
    return Command([sys.executable, "-c", _LOOP, *files])


def opa_eval(rego: str, rows: Iterable[bytes]) -> Command:
    (WORK / "bench.rego").write_text(rego)
    (WORK / "rows.json").write_bytes(b'{"rows":[' + b",".join(rows) + b"]}")
    data = ("-d", WORK / "bench.rego", "-d", WORK / "rows.json")
    return Command(
        [ROOT / ".tools/bin/opa", "eval", "-f", "raw", *data, "data.bench.flips"], WORK / "opa.json"
    )


def report() -> Any:
    return json.loads((WORK / "report.json").read_bytes())


def flipped_lines() -> list[int]:
    return sorted(flip["line"] for item in report()["items"] for flip in item["flips"])


def opa_lines() -> list[int]:
    return sorted(index + 1 for index in json.loads((WORK / "opa.json").read_bytes()))
