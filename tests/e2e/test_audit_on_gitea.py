"""Who wrote and who merged a change, as a real forge tells it."""

import csv
import io
import json
from datetime import datetime

import pytest

from tests.e2e.test_release_on_gitea import V2, Adopted
from tests.support.gate import NAMED, POLICY
from tests.support.releases import retag


def logged(adopted):
    adopted.project.fetch()
    done = adopted.project.clone.cli("log", "finance@2", "--since", "yesterday", "--format", "csv")
    return next(row for row in csv.DictReader(io.StringIO(done.stdout)) if row["kind"])


def verdict(adopted):
    (found,) = json.loads(adopted.verify("--json", V2).stdout)["tags"]
    return found["verdict"], found["problems"] + found["unconfirmed"] + found["notes"]


@pytest.fixture
def adopted(new_project, tmp_path):
    return Adopted(new_project(NAMED), tmp_path)


@pytest.mark.parametrize("method", ["merge", "squash", "rebase"])
def test_a_pull_requests_author_and_merger_are_logged_and_confirmed(adopted, method):
    number, project = adopted.land(method, by="colleague"), adopted.project
    assert adopted.run(project.push_event()) == [V2]
    row = logged(adopted)
    people = [row[column] for column in ("author", "merged_by", "approved_by")]
    assert (row["pull_request"], people) == (str(number), ["author", "colleague", "reviewer"])
    assert row["commit_authors"] == "author <author@example.com>"
    assert datetime.fromisoformat(row["merged_at"]) == datetime.fromisoformat(
        project.pull(number)["merged_at"]
    )
    assert verdict(adopted) == ("confirmed", [])

    retag(
        project.clone.path, V2, lambda e: e["steps"][0]["landings"][0]["provenance"].update(merged_by="owner")
    )
    adopted.push_tags()
    cause = f"as to who merged pull request #{number}, the tag says owner and the forge colleague"
    assert verdict(adopted) == ("failed", [cause])


def test_a_direct_push_names_its_author_and_whoever_pushed_it(adopted):
    project = adopted.project
    commit = project.clone.commit({POLICY: "# Ours\n" + NAMED[POLICY]})
    project.git("push", "-q", project.clone_url, "HEAD:refs/heads/main", by="owner")
    project.wait_until_listed(commit)
    assert adopted.run(project.push_event()) == [V2]
    row = logged(adopted)
    assert [row[column] for column in ("pull_request", "author", "merged_by", "dated_by")] == [
        *("", "author", "owner", "forge")
    ]
    assert verdict(adopted) == ("confirmed", [])
