"""The gate on a forge that offers less than GitHub does."""

import pytest

from tests.support.gate import MARKER, RAISE
from tests.support.plain_forge import PlainForge
from tests.support.runner import Runner

APP = {"login": "gate[bot]", "type": "Bot"}


@pytest.fixture
def forge(tmp_path):
    with PlainForge(tmp_path, RAISE) as forge:
        yield forge


@pytest.fixture
def judge(forge, tmp_path):
    def judge(event="pull_request", **env):
        run = Runner(forge, tmp_path).run((event, {"pull_request": {"number": 1}}), **env)
        assert run.code == 0, run.log
        return forge.state

    return judge


def bodies(forge, start):
    return [comment["body"] for comment in forge.comments if comment["body"].startswith(start)]


def test_the_main_job_needs_no_more_than_this(forge, judge, approval):
    assert [judge(), judge("pull_request_review_comment")] == ["pending", "pending"]
    assert len(forge.writes) == 2
    forge.comment(approval)
    assert [judge(), judge()] == ["success", "success"]
    assert len(forge.statuses) == 2


@pytest.mark.parametrize("poster", [APP, {"login": "ci"}])
def test_a_token_that_is_not_told_its_name_leaves_one_report_and_one_notice(forge, judge, poster):
    forge.poster = poster
    quoted = forge.comment(f"{MARKER}\nquoted", {"login": "other[bot]", "type": "Bot"})
    forge.comment("/kernos approve all")
    judge(), judge()
    assert len(bodies(forge, MARKER)) == 2
    assert bodies(forge, MARKER)[0] == quoted["body"] == f"{MARKER}\nquoted"
    assert len(bodies(forge, "<!-- kernos-gitops:notice")) == 1


def test_such_a_token_knows_its_report_by_the_creator_of_the_status(forge, judge):
    forge.poster = APP
    judge()
    forge.statuses[0]["creator"] = APP
    judge()
    assert len(forge.writes) == 2


def test_a_review_whose_edits_cannot_be_seen_can_reject_but_not_approve(forge, judge, ids, approval):
    forge.review(approval)
    assert judge() == "pending"
    assert "does not say whether" in bodies(forge, "<!-- kernos-gitops:notice")[0]
    forge.comment(approval)
    forge.review(f"/kernos reject {ids} too high", "colleague")
    assert judge() == "failure"


def test_a_green_is_withdrawn_though_the_reply_did_not_describe_it(forge, judge, approval):
    judge()
    forge.comment(approval)
    forge.on_status = forge.comments.clear
    assert judge() == "pending"
    assert "success" in [status["state"] for status in forge.statuses]


def test_the_repositorys_folder_needs_no_suffix(forge, judge):
    forge.repo.path.rename(forge.repo.path.with_suffix(""))
    assert judge() == "pending"


def test_the_runners_folder_is_made_or_else_named(forge, judge, tmp_path):
    assert judge(RUNNER_TEMP=str(tmp_path / "new")) == "pending"
    (tmp_path / "file").touch()
    run = Runner(forge, tmp_path).spawn(("schedule", {}), RUNNER_TEMP=str(tmp_path / "file"))
    assert (run.code, "RUNNER_TEMP cannot be written to" in run.log) == (2, True)


def test_where_mail_is_not_flagged_an_approval_under_a_mail_header_does_not_count(forge, judge, approval):
    forge.comment(f"No, hold this.\n\n-----Original Message-----\n\n{approval}")
    assert judge() == "pending"
    assert "reply by mail" in bodies(forge, "<!-- kernos-gitops:notice")[0]
