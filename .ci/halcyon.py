"""Holds the real commands to the reference policies of Kernos, which are not part of this repository.

Usage: python .ci/halcyon.py FOLDER. Exits 1 on any difference.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from tests.support.repos import Repo, run_cli

BASE = "finance-default"
FLIPS = {
    "finance-default-10k": (range(4, 8), "allow", "loosens"),
    "finance-test": (range(4, 12), "approval_required", "reroutes"),
}
"""Against ``BASE``: the rows that flip (from 0), from an approval to which decision, and the direction."""
CASES = 12


def answer(done: subprocess.CompletedProcess[str], code: int = 0):
    if done.returncode != code:
        sys.exit(f"{' '.join(done.args[3:])} exited {done.returncode}, not {code}:\n{done.stderr}")
    return json.loads(done.stdout)


def findings(done):
    found = answer(done, code=1)["findings"]
    return sorted((Path(f["file"]).stem, f["severity"], f["code"], f["message"]) for f in found)


def comparisons(folder: Path, repo: Repo):
    """What is compared, what the commands give, and what they should."""
    policies = {name: folder / f"{name}.policy" for name in (BASE, *FLIPS)}
    corpus, directory = folder / "actions.jsonl", folder / "directory.json"
    lacking = "nobody in the directory holds the role `platform_owner`"
    slips = (
        "if `action.amount` is missing or quoted, a case slips past this rule into an allow (0 recorded rows)"
    )
    expected = [("warning", "unknown-approver", lacking), ("note", "unguarded-field", slips)]
    warnings = sorted((name, *finding) for name in policies for finding in expected)
    yield "check on plain files", findings(run_cli("check", folder, "--format", "json")), warnings

    files = {f"policies/{file.name}": file.read_bytes() for file in (*policies.values(), directory)}
    repo.commit(files | {"corpora/actions.jsonl": corpus.read_bytes()})
    yield "check in a repository", findings(repo.cli("check", "--format", "json")), warnings

    for name, (rows, decision, direction) in FLIPS.items():
        trial = answer(
            run_cli("test", "--a", policies[BASE], "--b", policies[name], "--corpus", corpus, "--json")
        )
        got = trial["cases"], [(flip["index"], flip["a"], flip["b"]) for flip in trial["flips"]]
        yield f"test against {name}", got, (CASES, [(row, "approval_required", decision) for row in rows])

        edited = policies[name].read_text().replace(f'policy "{name}"', f'policy "{BASE}"')
        repo.write({f"policies/{BASE}.policy": edited})
        flips = [(item, flip) for item in repo.report()["items"] for flip in item["flips"]]
        got = [(flip["line"] - 1, flip["b"]["decision"], item["direction"]) for item, flip in flips]
        yield f"diff against {name}", sorted(got), [(row, decision, direction) for row in rows]

        if flips and direction == "reroutes":
            explained = [
                answer(repo.cli("explain", f["id"], "--format", "json"))["sets"][0] for _, f in flips
            ]
            results = [(each["a"]["result"], each["b"]["result"]) for each in explained]
            moved = {key for a, b in results for key in a if a[key] != b[key]}
            yield f"what differs against {name}", moved, {"sla_seconds"}


def main(folder: Path) -> int:
    differences = 0
    with tempfile.TemporaryDirectory() as fetched_repo:
        for what, got, wanted in comparisons(folder.resolve(), Repo(fetched_repo)):
            differences += got != wanted
            print(f"ok: {what}" if got == wanted else f"DIFFERS: {what}\n  got    {got}\n  wanted {wanted}")
    return 1 if differences else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])) if len(sys.argv) == 2 else __doc__)
