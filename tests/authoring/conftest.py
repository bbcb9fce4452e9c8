import json

import pytest
from click.testing import CliRunner

from kernos_gitops.cli.main import cli
from kernos_gitops.core.errors import InputError


@pytest.fixture
def run(repo, monkeypatch):
    """The command line in this process, for speed. Bad input is raised, not printed."""
    monkeypatch.chdir(repo.path)
    monkeypatch.delenv("KERNOS_DATA", raising=False)
    return lambda *args: CliRunner().invoke(cli, list(map(str, args)), catch_exceptions=False)


@pytest.fixture
def refusal(run):
    def refusal(*args):
        with pytest.raises(InputError) as raised:
            run(*args)
        return str(raised.value)

    return refusal


@pytest.fixture
def findings(repo, run):
    """What ``check`` finds once these files are written.

    Nearly every short policy has a limit without a guard, so those notes come only with ``slips``.
    """

    def findings(files, *args, slips=False):
        repo.write(files)
        done = run("check", "--format", "json", *args)
        found = json.loads(done.stdout)["findings"]
        assert done.exit_code == any(each["severity"] != "note" for each in found)
        return [each for each in found if slips or each["code"] != "unguarded-field"]

    return findings
