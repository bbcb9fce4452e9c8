"""Import, guarantees, approvers, the audit and ``check``, on a real agent's calls and a real Gitea.

The calls are those of tau-bench, which are not part of this repository. AIRLINE names their folder.
"""

import csv
import gzip
import io
import json
import os
import re
from pathlib import Path

import pytest

from tests.support.gitea import Project, running_gitea
from tests.support.importing import KEY
from tests.support.releases import approval_in, evidence_in
from tests.support.repos import ROOT, Repo
from tests.support.runner import Runner

AIRLINE = Path(os.environ["AIRLINE"])
POLICY, GUARANTEES = "policies/airline.policy", "policies/airline.guarantees.yml"
DIRECTORY, V2 = "policies/directory.json", "policy/airline/v2"
LOGINS = {"fiona": "reviewer", "frank": "colleague", "carl": "owner", "erin": "author"}
LIMIT = "action.amount > 500"
FILES = {
    POLICY: (AIRLINE / "airline.policy").read_text(),
    DIRECTORY: re.sub(
        r'(?<=")\w+(?="})', lambda m: LOGINS.get(m[0], m[0]), (AIRLINE / "directory.json").read_text()
    ),
    "corpora/airline.jsonl.gz": (AIRLINE / "airline.jsonl.gz").read_bytes(),
    ".github/kernos.yml": 'review:\n  approver: role("finance_manager")\n  loosens: {approvals: 2}\n',
    GUARANTEES: """\
review: {approver: role("controller"), approvals: 1}
guarantees:
  - name: Large refunds need a person
    when: action.kind == "cancel_reservation" and action.amount > 1000
    never: allow
examples:
  - {name: An unknown tool, case: {action: {kind: wire_money}}, expect: deny}
""",
}


def edited(path, old, new):
    assert old in FILES[path]
    return {path: FILES[path].replace(old, new)}


EXEMPT = edited(POLICY, LIMIT, f'{LIMIT} and run.department != "vip"')


@pytest.fixture
def repo(tmp_path):
    repo = Repo(tmp_path)
    repo.commit(FILES)
    return repo


def test_diff_and_check_stop_an_exemption_that_no_recorded_call_shows(repo):
    repo.write(EXEMPT)
    report = repo.report()
    assert (report["state"], report["counts"]["flips"]) == ("failure", 0)
    assert [each["state"] for each in report["guarantees"]] == ["broken", "holds"]
    assert report["guarantees"][0]["counterexample"]["run"] == {"department": "vip"}
    assert "[guarantee-broken]" in repo.cli("check").stdout


def test_check_finds_a_misspelt_cabin_raw_calls_and_the_unguarded_amount(repo):
    def found():
        findings = json.loads(repo.cli("check", "--format", "json").stdout)["findings"]
        return {(each["code"], each["severity"]) for each in findings}

    notes = {("unguarded-field", "note"), ("guarantee-gap", "note")}
    assert found() == notes
    repo.write(edited(POLICY, '"business"', '"buisness"'))
    assert found() - notes == {("misspelt-value", "warning")}
    repo.write({POLICY: FILES[POLICY], "corpora/airline/raw.jsonl": '{"name": "think", "arguments": "{}"}\n'})
    assert found() - notes == {("no-cases", "warning")}
    assert "corpora/airline/raw.jsonl" in {each["file"] for each in repo.report()["warnings"]}


def test_the_manuals_map_joins_each_cancellation_with_its_booking(tmp_path):
    page = (ROOT / "docs/import.md").read_text()
    written = re.search(r"# bookings.yml\n(.*?)```", page, re.DOTALL)[1]
    repo, log = Repo(tmp_path), AIRLINE.resolve() / "conversations.json.gz"
    repo.write({"map.yml": written.replace("conversation.user_id", "conversation.info.task.user_id")})
    options = "--from", "openai", "--messages", "traj", "--map", "map.yml", "-o", "corpora/airline.jsonl"
    done = repo.cli("import", log, *options, env=KEY)
    assert (done.returncode, "warning" in done.stderr) == (0, False), done.stderr

    expected = []
    for conversation in json.loads(gzip.decompress(log.read_bytes())):
        bookings = {}
        for message in conversation["traj"]:
            if message.get("name") == "get_reservation_details" and message["content"].startswith("{"):
                booking = json.loads(message["content"])
                paid = sum(each["amount"] for each in booking["payment_history"])
                bookings[booking["reservation_id"]] = paid, booking["cabin"]
            for call in (each["function"] for each in message.get("tool_calls") or []):
                if call["name"] == "cancel_reservation":
                    expected.append(bookings.get(json.loads(call["arguments"])["reservation_id"]))
    rows = (repo.path / "corpora/airline.jsonl").read_text().splitlines()
    actions = [json.loads(row)["action"] for row in rows]
    cancelled = [each for each in actions if each["kind"] == "cancel_reservation"]
    assert [(e["amount"], e["booking"]["cabin"]) if "booking" in e else None for e in cancelled] == expected
    assert (len(actions), len(expected)) == (572, 35)

    repo.commit({POLICY: FILES[POLICY]})
    repo.write(edited(POLICY, LIMIT, "action.amount > 1000"))
    assert repo.report()["counts"]["flips"] == sum(500 < each[0] <= 1000 for each in expected if each) > 0


class Forge:
    def __init__(self, project, folder):
        self.project, self.runner = project, Runner(project, folder)
        assert project.clone.cli("release", "--baseline").returncode == 0
        project.git("push", "-q", project.clone_url, "refs/tags/policy/*")

    def _run(self, event):
        run = self.runner.spawn(event)
        assert run.code == 0, run.log
        return run

    def open(self, files):
        number = self.project.open_pull(files)
        self._run(self.project.pull_event(number))
        return number

    def report(self, number):
        return self.project.said_by_gate(number)[0]

    def approve(self, number, by):
        comment = self.project.comment(number, approval_in(self.report(number), f"as {by} I agree"), by)
        self._run(self.project.comment_event(number, comment))
        return self.project.state(number)

    def land(self, number):
        assert self.project.merge(number)
        return json.loads(self._run(self.project.push_event()).outputs["versions"])


def test_on_gitea_from_a_broken_guarantee_to_the_audit(tmp_path):
    with running_gitea() as gitea:
        project = Project(gitea, tmp_path / "clone", FILES)
        forge = Forge(project, tmp_path)

        exempts = forge.open(EXEMPT)
        for words in "Large refunds need a person", "This edit breaks it", 'run.department: "vip"':
            assert words in forge.report(exempts)
        assert [forge.approve(exempts, by) for by in ("reviewer", "colleague")] == ["failure"] * 2
        assert not project.merge(exempts)

        weakens = forge.open(edited(GUARANTEES, "> 1000", "> 1500"))
        assert [forge.approve(weakens, by) for by in ("reviewer", "owner")] == ["pending", "success"]
        assert forge.land(weakens) == []

        promotes = forge.open(edited(DIRECTORY, '"engineer"', '"support_lead"'))
        assert [forge.approve(promotes, by) for by in ("reviewer", "colleague")] == ["pending", "success"]
        assert forge.land(promotes) == []

        raises = forge.open(edited(POLICY, LIMIT, "action.amount > 1000"))
        assert forge.approve(raises, "reviewer") == "pending"
        assert "1 of 2 approvals, waits for colleague" in forge.report(raises)
        assert forge.approve(raises, "colleague") == "success"
        assert forge.land(raises) == [V2]

        project.fetch()
        verified = json.loads(project.clone.cli("verify", "--json", env=project.runner_env).stdout)
        assert [each["verdict"] for each in verified["tags"]] == ["confirmed"] * 2

    evidence = evidence_in(project.git("tag", "-l", "--format=%(contents)", V2))
    assert [each["state"] for each in evidence["guarantees"]] == ["holds"] * 2
    rows = list(
        csv.DictReader(io.StringIO(project.clone.cli("log", "--since", "2020", "--format", "csv").stdout))
    )
    said = {
        (r["pull_request"], r["direction"] or r["kind"], r["author"], r["approved_by"])
        for r in rows
        if r["item"]
    }
    assert said == {
        (str(weakens), "governance", "author", "owner"),
        *((str(promotes), "governance", "author", by) for by in ("reviewer", "colleague")),
        *((str(raises), "loosens", "author", by) for by in ("reviewer", "colleague")),
    }
    assert {(r["flips"], r["reason"]) for r in rows if r["direction"]} == {
        ("14", f"as {by} I agree") for by in ("reviewer", "colleague")
    }
    assert any("gained the role support_lead" in row["directory"] for row in rows)
    assert any("action.amount > 1500" in row["details"] for row in rows)
    assert project.clone.cli("log", "--until", "2020", "--format", "csv").stdout.count("\n") == 1
