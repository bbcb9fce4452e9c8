"""Whose words approve, on a real forge that does not say which comments came by mail."""

from tests.support.gate import MARKER, RAISE
from tests.support.repos import FINANCE
from tests.support.runner import Runner


def test_only_a_reviewers_own_words_open_the_gate(new_project, tmp_path):
    project = new_project(FINANCE)
    runner, number = Runner(project, tmp_path), project.open_pull(RAISE)
    ids = runner.spawn(project.pull_event(number)).ids
    approval = f"/kernos approve {ids} agreed with treasury"

    def say(body, by="reviewer"):
        run = runner.spawn(project.comment_event(number, project.comment(number, body, by)))
        assert run.code == 0, run.log
        return project.state(number)

    def answers():
        return "".join(body for body in project.said_by_gate(number) if not body.startswith(MARKER))

    project.comment(number, f"Could you post this?\n\n```\n{approval}\n```", "author")
    history = (
        f"Von: Ann <ann@example.com>\n\nCould you post this?\n\n{approval.replace(' with', chr(10) + 'with')}"
    )
    assert say(f"No, hold this.\n\n{history}") == "pending"
    assert say(f"/kernos approve {ids} <!-- agreed -->") == "pending"
    assert not project.merge(number)
    assert say(f"@author **/kernos reject {ids} too high**") == "failure"
    assert say(f"Looks good now.\n\n/kernos approve {ids} the budget allows it") == "success"
    assert answers().count("repeats a line") == answers().count("gives no reason") == 1
    assert project.merge(number)
