"""The real ``action.yml`` and the workflow that users get, run by act against Gitea."""

import re

from tests.support.act import shipped
from tests.support.gate import MARKER, RAISE
from tests.support.repos import FINANCE

WORKFLOW = shipped("policy-review.yml")


def test_a_raised_limit_is_reported_and_merges_only_after_its_review(new_project, act):
    project = new_project(FINANCE)
    number = project.open_pull(RAISE)

    def after(event):
        job = act.run(WORKFLOW, event, project.runner_env)
        assert job.succeeded, job.log
        assert job.outputs["state"] == project.state(number)
        return job.outputs

    assert not project.merge(number)
    outputs = after(project.pull_event(number, name="pull_request_target"))
    assert (outputs["state"], outputs["flips"]) == ("pending", "4")
    (report,) = project.said_by_gate(number)
    assert "4 payments no longer need finance_admin" in report
    assert not project.merge(number)

    approval = re.search(r"/kernos approve( [a-z2-7]{26})+", report)[0] + " agreed with treasury"
    refused = [project.comment(number, approval, by=login) for login in ("author", "reader")]
    assert after(project.comment_event(number, refused[-1]))["state"] == "pending"
    explanations = "".join(project.said_by_gate(number)[1:])
    assert all(comment["html_url"] in explanations for comment in refused)
    assert not project.merge(number)

    outputs = after(project.comment_event(number, project.comment(number, approval, by="reviewer")))
    assert (outputs["state"], outputs["open"]) == ("success", "0")
    (report,) = [body for body in project.said_by_gate(number) if body.startswith(MARKER)]
    assert "agreed with treasury" in report
    assert project.merge(number)
    project.fetch("main")
    assert all((project.clone.path / name).read_text() == text for name, text in RAISE.items())


def test_an_install_that_fails_takes_the_green_away(new_project, act):
    project = new_project(FINANCE)
    number = project.open_pull(RAISE)
    head = project.pull(number)["head"]["sha"]
    project.call("POST", f"/statuses/{head}", {"context": "kernos/flips", "state": "success"})
    workflow = WORKFLOW.replace("only: review", "python: no-such-python")
    event = project.comment_event(number, project.comment(number, "/kernos recheck"))
    job = act.run(workflow, event, project.runner_env)
    assert not job.succeeded
    assert "No Python was found" in job.log
    assert project.state(number) == "error"
    assert not project.merge(number)
