"""Which acts start a run on a real Gitea. Its Actions are on and have no runner, so the runs only queue."""

from tests.support.gate import NAMED, RAISE
from tests.support.gitea import Project, eventually, running_gitea
from tests.support.repos import ROOT
from tests.support.runner import Runner

SHIPPED = (ROOT / "kernos_gitops/workflows/policy-review.yml").read_text()
WORKFLOW = {".github/workflows/policy-review.yml": SHIPPED.replace("  merge_group:\n", "  delete:\n")}


def test_deleting_a_base_branch_does_not_carry_a_green_to_main(tmp_path):
    with running_gitea(actions=True) as gitea:
        project = Project(gitea, tmp_path / "clone", NAMED | WORKFLOW)
        runner = Runner(project, tmp_path)
        lower = project.open_pull(RAISE)
        branch = project.pull(lower)["head"]["ref"]
        upper = project.open_pull({"README.md": "Notes\n"}, base=branch)
        runner.spawn(project.pull_event(upper))
        assert project.state(upper) == "success"

        project.call("PATCH", f"/pulls/{lower}", {"state": "closed"}, "author")
        project.call("DELETE", f"/branches/{branch}", by="author")

        def events():
            return [run["event"] for run in project.call("GET", "/actions/runs?limit=50")["workflow_runs"]]

        eventually(lambda: "delete" in events(), "the deletion queues a run")
        eventually(lambda: project.pull(upper)["base"]["ref"] == "main", "Gitea retargets the pull request")
        assert project.state(upper) == "success"
        run = runner.spawn(("delete", {"ref": f"refs/heads/{branch}", "ref_type": "branch"}))
        assert (run.code, project.state(upper)) == (0, "pending"), run.log
        assert not project.merge(upper, by="author")
