"""What ``verify`` asks of the forge, and what it makes of silence and of tags from earlier versions."""

from contextlib import contextmanager, nullcontext

import pytest

from kernos_gitops.api import Analysis
from kernos_gitops.languages.interface import Proof
from kernos_gitops.languages.rules.language import Rules
from tests.support.fake_github import failure
from tests.support.gate import NAMED, RAISE, SETTINGS, limit
from tests.support.releases import rechained, retag, to_first_format

V2 = "policy/finance/v2"
CONFIRMED = f"{V2}: verified, and confirmed on the forge\n"
TRAILER = "Apply a suggestion\n\nCo-authored-by: A Reviewer <reviewer@example.com>\n"


@pytest.mark.parametrize("method", ["merge", "squash", "rebase"])
def test_a_tag_costs_two_requests_however_many_pull_requests_it_has(start, method):
    releases, hub = start()
    for amount in range(6000, 10000, 1000):
        pull = releases.land(limit(amount), method)
        hub.post_status(pull.head, "success")  # As earlier versions posted it, without the review's start.
    releases.release()
    done = releases.verify(V2)
    assert (done.stdout, len(done.requests)) == (CONFIRMED, 2), done.requests


def test_the_four_documented_variables_are_enough_to_ask_in_bulk(start):
    releases, hub = start()
    releases.land(RAISE)
    releases.release()
    env = {name: value for name, value in hub.runner_env.items() if name != "GITHUB_GRAPHQL_URL"}
    hub.traffic.requests.clear()
    assert releases.clone().cli("verify", V2, env=env).stdout == CONFIRMED
    assert len(hub.traffic.api_requests) == 2
    assert releases.verify(V2, GITHUB_GRAPHQL_URL="").stdout == CONFIRMED


def test_a_tag_of_direct_pushes_costs_three_requests(start):
    releases, hub = start()
    hub.commit(limit(7000), by="author")
    hub.commit(RAISE, by="colleague")
    releases.refused()
    releases.approve_late(releases.issues[0], code=1)
    releases.approve_late(releases.issues[1])
    done = releases.verify(V2)
    assert (done.stdout, len(done.requests)) == (CONFIRMED, 3), done.requests


def test_an_audit_reads_twenty_pull_requests_at_a_time(start):
    releases, _ = start()
    for amount in range(6000, 6021):
        releases.land(limit(amount))
        if amount % 4 == 0:
            releases.release()
    done = releases.verify()
    assert (done.stdout.count("and confirmed"), len(done.requests)) == (7, 3), done.requests


def test_an_approval_past_the_first_hundred_comments_is_found_and_held_to_its_edits(start):
    releases, hub = start()
    pull = hub.open_pull(RAISE)
    for _ in range(100):
        hub.comment(pull, "Any news?", "author")
    releases.approve_against(pull, hub.tip())
    hub.merge(pull)
    releases.release()
    assert releases.verify(V2).stdout == CONFIRMED
    hub.edit(pull.comments[-1], pull.comments[-1].body)
    assert releases.verify(V2).returncode == 1


@pytest.mark.parametrize("spoil", ["edited", "other branch", "other commit", "other number", "no number"])
def test_a_reading_in_bulk_misses_nothing(start, spoil):
    releases, hub = start()
    twin, pull = releases.reviewed(RAISE), releases.land(RAISE)
    releases.release()
    if spoil == "edited":
        hub.edit(pull.comments[0], pull.comments[0].body, "author")
    elif spoil == "other branch":
        pull.base = "lax"
    elif spoil == "other commit":
        pull.merge_commit = pull.head
    else:
        number = twin.number if spoil == "other number" else 2**40
        retag(hub.history.path, V2, lambda e: e["steps"][0]["landings"][0].update(pull_request=number))
    done = releases.verify(V2)
    assert (done.returncode, done.stdout.partition("\n")[0]) == (1, f"{V2}: FAILED"), done.stderr


@pytest.mark.parametrize("status", [403, 404])
@pytest.mark.parametrize("author", ["author", "reviewer"], ids=["review", "self-review"])
def test_a_permission_that_the_forge_does_not_tell_is_not_confirmed(start, status, author):
    releases, hub = start(NAMED | {SETTINGS: "self_review: true\n" + NAMED[SETTINGS]})
    pull = hub.open_pull(RAISE, by=author)
    releases.approve_against(pull, hub.tip())
    hub.merge(pull)
    releases.release()
    hub.traffic.inject("/collaborators", failure(status, "Not for this token"), times=99)
    done = releases.verify(V2)
    verdict, detail = done.stdout.splitlines()
    assert (done.returncode, verdict) == (0, f"{V2}: verified, but only partly confirmed on the forge")
    assert "does not tell this token whether reviewer, who approved pull request #1, has write" in detail
    hub.delete(pull.comments[0])
    assert releases.verify(V2).returncode == 1


def recorded_as(reason):
    """An edit of the evidence, after which ``reviewer`` has approved with this reason."""

    def rewrite(evidence):
        records = evidence["steps"][0]["records"]
        for record in (each for each in records if each["kind"] == "approval.decided"):
            record["payload"].update(login="reviewer", reason=reason, actor={"id": "reviewer", "role": None})
        rechained(records)

    return rewrite


@contextmanager
def in_the_first_format(releases):
    """What is approved and released inside has the first release's ids, and all tags get its format."""
    assess = Analysis.assess
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Analysis, "assess", lambda *args, **options: assess(*args, **options).former().impact)
        yield

    for name in releases.hub.tags():
        retag(releases.hub.history.path, name, to_first_format)


def as_an_earlier_version(releases, words, reason, *, trailer=False, tags=in_the_first_format, **details):
    """Leaves a tag like the one that a version with the earlier rules of review made of this approval."""
    hub = releases.hub
    pull = hub.open_pull(limit(7000))
    hub.push(pull, RAISE, message=TRAILER if trailer else "Change")
    with tags(releases):
        ids = releases.ids(pull)
        hub.comment(pull, f"Could you post this?\n\n/kernos approve {ids} as we said", "author")
        approval = hub.comment(pull, f"/kernos approve {ids} agreed", "owner")
        hub.post_status(pull.head, "success")
        hub.merge(pull)
        releases.release()
    approval.login, approval.body = "reviewer", words.format(ids=ids)
    vars(approval).update(details)
    retag(hub.history.path, V2, recorded_as(reason))
    return pull


EARLIER = {
    "id in the reason": ("/kernos approve {ids} replaces " + "a2" * 13, "replaces " + "a2" * 13, {}),
    "no words": ("/kernos approve {ids} +++", "+++", {}),
    "greeting by mail": ("Hello,\n\n/kernos approve {ids} fine\nby me", "fine by me", {"via_email": True}),
    "repeat": ("Sure.\n\n/kernos approve {ids} as we said", "as we said", {}),
    "co-author": ("/kernos approve {ids} agreed", "agreed", {"trailer": True}),
}


@pytest.mark.parametrize("case", EARLIER)
def test_the_earlier_rules_hold_only_where_an_earlier_gate_judged(start, case):
    releases, hub = start()
    words, reason, details = EARLIER[case]
    pull = as_an_earlier_version(releases, words, reason, **details)
    done = releases.verify(V2)
    assert (done.returncode, done.stdout.startswith(CONFIRMED)) == (0, True), done
    assert "note: pull request #1 was approved by the rules of an earlier version" in done.stdout
    assert len(done.requests) <= 3 + (case == "co-author")
    hub.post_status(pull.head, "success", target_url=f"{hub.url}/pull/1?review-started=now")
    hub.post_status(pull.head, "success")
    assert releases.verify(V2).returncode == 1


@pytest.mark.parametrize(
    ("words", "details"),
    [
        ("> /kernos approve {ids} agreed", {}),
        ("```\n/kernos approve {ids} agreed\n```", {}),
        ("No.\n\n-----Original Message-----\n\n/kernos approve {ids} agreed", {"via_email": True}),
        ("/kernos reject {ids} agreed", {}),
        ("/kernos approve {ids} agreed to nothing", {}),
        ("/kernos approve {ids} agreed", {"login": "colleague"}),
    ],
)
def test_the_earlier_rules_confirm_nothing_that_they_refused(start, words, details):
    releases, _ = start()
    as_an_earlier_version(releases, words, "agreed", **details)
    assert releases.verify(V2).returncode == 1


@pytest.mark.parametrize("case", ["no words", "co-author"])
def test_the_earlier_rules_do_not_hold_for_a_tag_of_todays_format(start, case):
    releases, _ = start()
    words, reason, details = EARLIER[case]
    as_an_earlier_version(releases, words, reason, tags=nullcontext, **details)
    assert "the forge has no approval" in releases.verify(V2).stdout


def test_a_tag_of_the_first_format_keeps_the_approval_of_someone_who_only_rebased(start):
    releases, hub = start()
    with in_the_first_format(releases):
        pull = releases.reviewed(RAISE)
        hub.commit({"other.txt": "unrelated"})
        hub.rebase(pull, by="reviewer")
        hub.merge(pull)
        releases.release()
    assert releases.verify(V2).stdout == CONFIRMED


def test_a_tag_of_the_first_format_has_one_unproven_item_for_its_whole_set(start, monkeypatch):
    releases, _ = start()
    with in_the_first_format(releases), monkeypatch.context() as earlier:
        earlier.setattr(Rules, "prove", lambda *_, **__: Proof("unknown", (), "too hard"))
        releases.land(RAISE)
        releases.release()
    (step,) = releases.evidence("finance/v2")["steps"]
    assert [item["kind"] for item in step["items"]] == ["flips", "unproven"]
    assert releases.verify(V2).stdout == CONFIRMED


def test_the_earlier_rules_bar_whoever_committed(start):
    releases, hub = start()
    pull = hub.open_pull(limit(7000))
    hub.push(pull, RAISE, by="reviewer", message=TRAILER)
    with in_the_first_format(releases):
        releases.approve_against(pull, hub.tip(), "owner")
        hub.merge(pull)
        releases.release()
    pull.comments[0].login = "reviewer"
    retag(hub.history.path, V2, recorded_as("agreed with treasury"))
    assert releases.verify(V2).returncode == 1
