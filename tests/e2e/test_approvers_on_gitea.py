"""Two approvals and a team on a real forge, from the pull request to ``verify``."""

import json

from tests.support.gate import RAISE, TWO_NEEDED, terms
from tests.support.gitea import BOT
from tests.support.releases import approval_in, decisions, evidence_in
from tests.support.repos import FINANCE
from tests.support.runner import Runner

V2 = "policy/finance/v2"


class OpenChange:
    """This is a pull request that raises the limit, in a repository that has its first versions."""

    def __init__(self, project, folder):
        self.project, self.runner, self.env = project, Runner(project, folder), {}
        assert project.clone.cli("release", "--baseline").returncode == 0
        project.git("push", "-q", project.clone_url, "refs/tags/policy/*")
        self.number = project.open_pull(RAISE)

    @property
    def report(self):
        return self.project.said_by_gate(self.number)[0]

    def judge(self):
        self.runner.spawn(self.project.pull_event(self.number), **self.env)
        return self.project.state(self.number)

    def approve(self, by):
        comment = self.project.comment(self.number, approval_in(self.report), by)
        run = self.runner.spawn(self.project.comment_event(self.number, comment), **self.env)
        assert run.code == 0, run.log
        return self.project.state(self.number)

    def release(self):
        """Merges, tags and verifies, and returns the approvals that the tag records."""
        project = self.project
        assert project.merge(self.number)
        run = self.runner.spawn(project.push_event(), **self.env)
        assert json.loads(run.outputs["versions"]) == [V2], run.log
        project.fetch()
        assert project.clone.cli("verify", V2).stdout == f"{V2}: verified\n"
        done = project.clone.cli("verify", V2, env=project.runner_env | self.env)
        assert done.stdout == f"{V2}: verified, and confirmed on the forge\n", done.stderr
        return decisions(evidence_in(project.git("tag", "-l", "--format=%(contents)", V2)))


def new_team(gitea, organisation, name, members):
    body = {"name": name, "permission": "read", "units": ["repo.code"]}
    team = gitea.call("POST", f"/orgs/{organisation}/teams", body)
    for login in members:
        gitea.call("PUT", f"/teams/{team['id']}/members/{login}")


def test_two_approvals_are_merged_tagged_and_verified(new_project, tmp_path):
    change = OpenChange(new_project(TWO_NEEDED), tmp_path)
    assert change.judge() == "pending"
    assert [change.approve(by) for by in ("reviewer", "reviewer", "owner")] == ["pending"] * 3
    assert "1 of 2 approvals, waits for colleague" in change.report
    assert not change.project.merge(change.number)
    assert change.approve("colleague") == "success"
    assert {each["login"] for each in change.release()} == {"reviewer", "colleague"}


def test_a_team_approves_once_the_token_can_read_it(gitea, new_project, tmp_path):
    organisation = f"acme-{next(gitea.names)}"
    gitea.call("POST", "/orgs", {"username": organisation})
    new_team(gitea, organisation, "Treasury", ["reviewer", "colleague"])
    team = f"{organisation}/treasury"
    change = OpenChange(new_project(FINANCE | terms(f'team("{team}")', "      approvals: 2\n")), tmp_path)
    assert (change.judge(), "team-token" in change.report) == ("error", True)
    new_team(gitea, organisation, "Others", [BOT])
    assert change.judge() == "error"

    change.env = {"GITHUB_TOKEN_FOR_TEAMS": gitea.new_token("reviewer", "read:organization")}
    assert change.judge() == "pending"
    assert [change.approve(by) for by in ("owner", "reviewer", "colleague")] == [
        "pending",
        "pending",
        "success",
    ]
    seen = {(each["login"], each["basis"], *each["teams"]) for each in change.release()}
    assert seen == {("reviewer", "approver", team), ("colleague", "approver", team)}
