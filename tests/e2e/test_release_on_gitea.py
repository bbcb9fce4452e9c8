"""Releases against a real forge, with the commands as processes."""

import json
import time

import pytest

from tests.support.act import shipped
from tests.support.gate import NAMED, POLICY, RAISE, limit
from tests.support.gitea import BOT, eventually
from tests.support.releases import approval_in, decisions, denial, evidence_in, rechained, retag
from tests.support.runner import Runner

V2 = "policy/finance/v2"


class Adopted:
    def __init__(self, project, folder):
        self.project, self.runner = project, Runner(project, folder)
        assert project.clone.cli("release", "--baseline").returncode == 0
        self.push_tags()

    def push_tags(self):
        self.project.git("push", "-qf", self.project.clone_url, "refs/tags/policy/*")

    def run(self, event, code=0):
        run = self.runner.spawn(event)
        assert run.code == code, run.log
        return json.loads(run.outputs["versions"])

    def approve(self, number, report, by="reviewer"):
        return self.project.comment_event(number, self.project.comment(number, approval_in(report), by))

    def land(self, method="merge", by="author"):
        """Three commits, of which the last touches no policy, onto a branch that has moved."""
        project = self.project
        number = project.open_pull(limit(7000))
        project.push(number, RAISE)
        project.push(number, {"README.md": "Limits"})
        project.commit({"other.txt": "unrelated"})
        self.run(project.pull_event(number))
        self.run(self.approve(number, project.said_by_gate(number)[0]))
        assert project.merge(number, method, by)
        return number

    def evidence(self, tag=V2):
        self.project.fetch()
        return evidence_in(self.project.git("tag", "-l", "--format=%(contents)", tag))

    def verify(self, *args, online=True):
        return self.project.clone.cli("verify", *args, env=self.project.runner_env if online else None)

    def issues(self, state):
        return self.project.call("GET", f"/issues?type=issues&state={state}")


@pytest.fixture
def adopted(new_project, tmp_path):
    return Adopted(new_project(NAMED), tmp_path)


@pytest.mark.parametrize("method", ["merge", "squash", "rebase", "rebase-merge"])
def test_a_reviewed_merge_is_tagged(adopted, method):
    number, project = adopted.land(method, by="reviewer"), adopted.project
    assert adopted.run(project.push_event()) == [V2]
    assert adopted.run(project.push_event()) == []
    evidence = adopted.evidence()
    assert evidence["commit"] == project.git("rev-parse", f"{V2}^{{commit}}") == project.fetch()
    assert [step["landings"][0]["pull_request"] for step in evidence["steps"]] == [number]
    assert {(d["login"], d["basis"], d["late"]) for d in decisions(evidence)} == {
        ("reviewer", "approver", False)
    }
    done = adopted.verify(V2)
    assert (done.returncode, done.stdout) == (0, f"{V2}: verified, and confirmed on the forge\n"), done.stderr


@pytest.mark.parametrize("ending", ["lifted", "dismissed"])
def test_an_approval_outlives_an_unrelated_push_and_a_rejection_outlives_any(adopted, ending):
    project = adopted.project
    number = project.open_pull(RAISE)

    def judged(event):
        run = adopted.runner.spawn(event)
        assert run.code == 0, run.log
        return {item["id"]: item["review"]["state"] for item in run.report["items"]}

    def pushed(amount):
        rule = f'deny when action.kind == "refund" and action.amount > {amount}\n'
        project.push(number, {POLICY: RAISE[POLICY] + rule})
        return judged(project.pull_event(number, "synchronize"))

    def said(body, by="reviewer"):
        judged(project.comment_event(number, project.comment(number, body, by)))
        return project.state(number)

    def report():
        return project.said_by_gate(number)[0]

    approved = dict.fromkeys(judged(project.pull_event(number)), "approved")
    assert said(approval_in(report())) == "success"
    items = pushed(100)
    (new,) = items.keys() - approved.keys()
    assert (items, project.state(number)) == (approved | {new: "open"}, "pending")
    assert said(f"/kernos reject {new} support needs refunds") == "failure"

    items = pushed(900)
    assert (new in items, approved.items() < items.items()) == (False, True)
    assert (project.state(number), "support needs refunds" in report()) == ("failure", True)
    assert not project.merge(number)
    if ending == "dismissed":
        assert said(f"/kernos dismiss {new} on leave", "colleague") == "failure"
        assert said(f"/kernos dismiss {new} on leave", "owner") == "pending"
    assert said(approval_in(report(), "that limit will do")) == "success"

    assert project.merge(number)
    assert adopted.run(project.push_event()) == [V2]
    (rejection,) = adopted.evidence()["steps"][0]["rejections"]
    assert (rejection["ids"], rejection["reason"], rejection["state"]) == (
        [new],
        "support needs refunds",
        ending,
    )
    done = adopted.verify(V2)
    assert (done.returncode, done.stdout) == (0, f"{V2}: verified, and confirmed on the forge\n"), done.stderr


def test_a_direct_push_is_refused_and_then_recovered(new_project, tmp_path):
    adopted = Adopted(new_project(limit(5000)), tmp_path)
    project = adopted.project
    project.clone.commit(RAISE)  # Under the address of `author`, but pushed by `owner`.
    project.git("push", "-q", project.clone_url, "HEAD:refs/heads/main")
    assert adopted.run(project.push_event(), code=1) == adopted.run(project.push_event(), code=1) == []
    (issue,) = adopted.issues("open")
    assert issue["user"]["login"] == BOT
    project.wait_until_listed(project.fetch())
    for login in "owner", "author", "reader":
        assert adopted.run(adopted.approve(issue["number"], issue["body"], login), code=1) == []

    assert adopted.run(adopted.approve(issue["number"], issue["body"])) == [V2]
    assert {(d["login"], d["late"]) for d in decisions(adopted.evidence())} == {("reviewer", True)}
    assert adopted.verify().returncode == 0
    assert not adopted.issues("open")

    project.commit(limit(20000))
    assert adopted.run(project.push_event(), code=1) == []
    project.commit(RAISE)
    assert adopted.run(project.push_event()) == []
    assert len(adopted.issues("closed")) == 2


@pytest.mark.parametrize("later_pushes", [0, 1])
def test_the_pusher_is_barred_among_pushes_of_one_second(new_project, tmp_path, later_pushes):
    """Gitea lists activity newest first, but within one second oldest first."""
    adopted = Adopted(new_project(limit(5000)), tmp_path)
    project = adopted.project
    project.call("PATCH", "/branch_protections/main", {"push_whitelist_usernames": ["owner", "colleague"]})
    project.clone.commit(RAISE)  # Under the address of `author`, but pushed by `owner`.
    project.git("push", "-q", project.clone_url, "HEAD:refs/heads/main")
    for _ in range(later_pushes):
        project.commit({"other.txt": "unrelated"}, by="colleague")
    project.date_pushes_to_one_second()

    assert adopted.run(project.push_event(), code=1) == []
    (issue,) = adopted.issues("open")
    assert adopted.run(adopted.approve(issue["number"], issue["body"], "owner"), code=1) == []
    assert adopted.run(adopted.approve(issue["number"], issue["body"], "colleague")) == [V2]
    assert adopted.evidence()["steps"][0]["landings"][0]["provenance"]["merged_by"] == "owner"


def test_a_forced_merge_is_approved_late_on_its_pull_request(adopted):
    project = adopted.project
    number = project.open_pull(RAISE)
    assert project.merge(number, "squash", by="owner", force=True)
    assert adopted.run(project.push_event(), code=1) == []
    (notice,) = project.said_by_gate(number)
    time.sleep(1)  # Gitea dates to the second.
    project.comment(number, approval_in(notice))
    done = project.clone.cli("release", "--json", env=project.runner_env)
    assert [each["tag"] for each in json.loads(done.stdout)["versions"]] == [V2], done.stderr
    assert {d["late"] for d in decisions(adopted.evidence())} == {True}


def test_one_tag_that_cannot_be_made_stops_all_and_is_named(new_project, tmp_path):
    adopted = Adopted(new_project(limit(5000)), tmp_path)
    project = adopted.project
    number = project.open_pull(RAISE | denial("ops", "db.drop"))
    adopted.run(project.pull_event(number))
    adopted.run(adopted.approve(number, project.said_by_gate(number)[0]))
    assert project.merge(number)

    def failure():
        run = adopted.runner.spawn(project.push_event())
        assert (run.code, V2 in project.git("ls-remote", project.clone_url)) == (3, False), run.log
        return run.log

    project.git("push", "-q", project.clone_url, f"{project.fetch()}:refs/tags/policy/ops")
    assert "the tag policy/ops is in the way of policy/ops/v1" in failure()
    project.git("push", "-q", project.clone_url, ":refs/tags/policy/ops")

    rule = {"name_pattern": "policy/ops/*", "whitelist_usernames": ["reviewer"]}
    rule = project.call("POST", "/tag_protections", rule)
    log = failure()
    assert ("the forge refused policy/ops/v1. " in log, "is protected" in log) == (True, True), log
    project.call("DELETE", f"/tag_protections/{rule['id']}")
    assert adopted.run(project.push_event()) == [V2, "policy/ops/v1"]


def test_a_token_that_may_not_ask_for_permissions_confirms_the_rest(adopted):
    project = adopted.project
    adopted.land()
    adopted.run(project.push_event())
    project.fetch()
    env = project.runner_env | {"GITHUB_TOKEN": project.gitea.tokens["reader"]}
    done = project.clone.cli("verify", V2, env=env)
    assert (done.returncode, "only partly confirmed" in done.stdout) == (0, True), done
    assert "not confirmed: the forge does not tell this token whether reviewer" in done.stdout


def test_a_tampered_tag_fails_verify(adopted):
    project = adopted.project
    adopted.land()
    adopted.run(project.push_event())
    project.fetch()
    message, commit = project.git("tag", "-l", "--format=%(contents)", V2), f"{V2}^{{commit}}"
    genuine = project.git("rev-parse", V2)
    project.git("tag", "-fam", message.replace('"count":4', '"count":1'), V2, commit)
    done = adopted.verify(V2, online=False)
    assert (done.returncode, "its evidence was changed" in done.stdout) == (1, True)

    def reword(evidence):
        records = evidence["steps"][0]["records"]
        records[-1]["payload"]["reason"] = "the board insisted"
        rechained(records)

    project.git("update-ref", f"refs/tags/{V2}", genuine)
    retag(project.clone.path, V2, reword)
    adopted.push_tags()
    assert adopted.verify(V2, online=False).returncode == 0
    done = adopted.verify(V2)
    assert (done.returncode, "the forge has no approval" in done.stdout) == (1, True)


def test_the_shipped_workflow_outputs_the_new_versions(adopted, act):
    adopted.land("squash")
    job = act.run(shipped("policy-release.yml"), adopted.project.push_event(), adopted.project.runner_env)
    assert job.succeeded, job.log
    assert json.loads(job.outputs["versions"]) == [V2]
    assert adopted.evidence()["version"] == 2


def test_the_merged_pull_request_is_read_and_not_one_whose_commits_it_holds(new_project, tmp_path):
    adopted = Adopted(new_project(NAMED), tmp_path)
    project = adopted.project
    detects = {"has_pull_requests": True, "allow_manual_merge": True, "autodetect_manual_merge": True}
    project.call("PATCH", "", detects)
    first = project.open_pull(RAISE)
    ids = adopted.runner.spawn(project.pull_event(first)).ids
    project.comment(first, f"/kernos approve {ids} looks right", "reviewer")
    project.commit({"README.md": "Limits"}, "more", "author", project.pull(first)["head"]["ref"])
    proposal = {"title": "More", "head": "more", "base": "main"}
    second = project.call("POST", "/pulls", proposal, "author")["number"]
    project.comment(second, f"/kernos reject {ids} treasury has not agreed", "reviewer")
    assert project.merge(second, "merge", "owner", force=True)
    eventually(lambda: project.pull(first)["merged"], "Gitea marks the first as merged", 30)
    assert adopted.run(project.push_event(), 1) == []
    lifting = project.comment(second, f"/kernos approve {ids} treasury agrees now", "reviewer")
    assert adopted.run(project.comment_event(second, lifting)) == [V2]
    project.fetch()
    assert adopted.verify().returncode == 0


@pytest.mark.parametrize("method", ["merge", "squash", "rebase"])
def test_a_promotion_to_another_branch_does_not_hide_the_merged_pull_request(adopted, method):
    """Gitea names only the older of two pull requests that have the same merge commit."""
    project = adopted.project
    project.call("PATCH", "", {"has_pull_requests": True, "allow_fast_forward_only_merge": True})
    project.git("push", "-q", project.clone_url, "HEAD:refs/heads/staging", by="author")
    project.commit({"notes.txt": "Notes"})
    body = {"title": "Promote", "head": "main", "base": "staging"}
    promotion = project.call("POST", "/pulls", body, "author")["number"]
    number, tip = adopted.land(method), project.fetch()
    ref = f"refs/pull/{promotion}/head"
    eventually(lambda: tip in project.git("ls-remote", project.clone_url, ref), "the promotion has the tip")
    assert project.merge(promotion, "fast-forward-only", "author")
    assert project.call("GET", f"/commits/{tip}/pull")["number"] == promotion

    assert adopted.run(project.push_event()) == [V2]
    assert [step["landings"][0]["pull_request"] for step in adopted.evidence()["steps"]] == [number]
    assert adopted.verify(V2).stdout == f"{V2}: verified, and confirmed on the forge\n"
