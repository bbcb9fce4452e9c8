"""A map in the first format gives the same bytes in every release. The stored files are never renewed."""

from pathlib import Path

import pytest

from tests.support.importing import KEY
from tests.support.repos import run_cli

STORED = Path(__file__).with_name("stored")


@pytest.mark.parametrize(
    ("log", "source", "name"), [("agent.jsonl", "openai", "calls"), ("payments.csv", "csv", "rows")]
)
def test_a_stored_map_gives_the_stored_corpus(log, source, name):
    done = run_cli("import", log, "--from", source, "--map", f"{name}.yml", "-o", "-", cwd=STORED, env=KEY)
    assert done.stdout == (STORED / f"{name}.jsonl").read_text()
