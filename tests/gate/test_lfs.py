"""The gate and the release download the Git LFS objects that a change needs, and check them."""

import base64
import json
from datetime import timedelta

import pytest

from kernos_gitops.core.errors import OutsideError
from kernos_gitops.core.lfs import LfsPointer
from kernos_gitops.gate.events import handle
from kernos_gitops.git.lfs_downloads import DownloadingStore, LfsSource
from kernos_gitops.git.repository import Repository
from kernos_gitops.git.snapshot import snapshot
from tests.support.fake_github.traffic import DROP, Reply, failure
from tests.support.gate import CORPUS, POLICY, RAISE, SETTINGS, directory, limit, terms
from tests.support.kernel import stand_in
from tests.support.lfs import Store, oid_of, pointer_to
from tests.support.releases import Releases, retag
from tests.support.repos import FINANCE, jsonl, payment

ROWS = FINANCE[CORPUS]
MORE = ROWS + jsonl([payment(6000)])
OTHER_ROWS = jsonl([payment(1)])
OTHER = {"policies/other.policy": 'deny when action.kind == "toy"\n'}
IN_LFS = FINANCE | OTHER | {CORPUS: pointer_to(ROWS), "corpora/other.jsonl": pointer_to(OTHER_ROWS)}
GUARANTEES = "policies/finance.guarantees.yml"
NEVER = """\
guarantees:
  - {name: Large, when: action.kind == "payment.issue" and action.amount >= 9000, never: allow}
"""
BATCH = "POST .*/objects/batch"


@pytest.fixture
def gate(start):
    gate, hub = start(IN_LFS)
    for content in ROWS, OTHER_ROWS:
        hub.lfs.put(content)
    return gate


def failed(gate, pull):
    """Returns the log of a run that must exit 3 and shut the gate."""
    run = gate.run(gate.hub.events.pull_request_target(pull))
    assert (run.code, gate.state(pull)) == (3, "error"), run.log
    assert "key=private" not in run.log + gate.report(pull)
    return run.log


@pytest.mark.parametrize("fork", [False, True])
def test_the_items_are_those_of_the_committed_file(gate, hub, local_report, approval, fork):
    pull = hub.open_pull(RAISE, fork=fork)
    assert gate.judge(pull) == "pending"
    assert gate.last.ids == " ".join(item["id"] for item in local_report["items"])
    assert (hub.lfs.batches, hub.lfs.downloads) == ([[oid_of(ROWS)]], [oid_of(ROWS)])
    assert hub.lfs.traffic.requests[0].headers["x-signature"] == "signed"
    assert gate.say(pull, approval) == "success"
    group = hub.enqueue(pull)
    assert gate.after(hub.events.merge_group(group), group) == "success"


@pytest.mark.parametrize(
    "change",
    [
        {"README.md": "Hello"},
        {POLICY: "# Agreed with treasury.\n" + FINANCE[POLICY]},
        {SETTINGS: "self_review: false\n"},
        {CORPUS: None, "corpora/finance/moved.jsonl": pointer_to(ROWS)},
    ],
    ids=["other file", "comment", "settings", "moved corpus"],
)
def test_a_change_that_decides_nothing_downloads_nothing(gate, hub, change):
    assert gate.judge(hub.open_pull(change)) == "success"
    assert not hub.traffic.matching(BATCH)
    assert "could not be checked" not in gate.last.log


def test_advice_is_given_on_the_objects_that_came_anyway(gate, hub):
    slip = {POLICY: FINANCE[POLICY].replace("action.amount", "action.amuont")}
    gate.judge(hub.open_pull(slip | {path: f"# Toys\n{text}" for path, text in OTHER.items()}))
    assert "did you mean `action.amount`" in gate.last.log
    assert hub.lfs.downloads == [oid_of(ROWS)]


def test_many_objects_share_a_request_and_a_sweep_downloads_each_once(gate, hub):
    hub.commit({f"corpora/finance/{n}.jsonl": hub.lfs.put(jsonl([payment(n + 2)])) for n in range(120)})
    pulls = [hub.open_pull({POLICY: f"# {n}\n{RAISE[POLICY]}"}) for n in range(3)]
    assert gate.after(hub.events.schedule(), pulls[-1]) == "pending"
    assert list(map(len, hub.lfs.batches)) == [100, 21]
    assert len(hub.lfs.downloads) == 121


def test_an_export_is_checked_like_a_committed_one(gate, hub):
    assert gate.judge(hub.open_pull({CORPUS: hub.lfs.put(MORE)})) == "success"
    assert [set(each) for each in hub.lfs.batches] == [{oid_of(ROWS), oid_of(MORE)}]
    pull = hub.open_pull({CORPUS: hub.lfs.put(ROWS + "{cut\n")})
    assert gate.judge(pull) == "failure"
    assert f"{CORPUS}:8" in hub.status(pull.head).description


@pytest.mark.parametrize(
    "change", [{CORPUS: pointer_to(MORE)}, {"corpora/finance/a.jsonl": pointer_to(MORE)}]
)
def test_an_object_that_was_not_pushed_shuts_the_gate_until_it_is(gate, hub, change):
    pull = hub.open_pull(change)
    assert f"git lfs push --object-id origin {oid_of(MORE)}" in failed(gate, pull)
    assert next(iter(change)) in hub.status(pull.head).description
    hub.lfs.put(MORE)
    assert gate.say(pull, "/kernos recheck") == "success"


@pytest.mark.parametrize("change", [RAISE, {CORPUS: None}, {CORPUS: MORE}])
def test_an_object_that_the_base_lacks_shuts_the_gate(gate, hub, change):
    hub.lfs.lose(ROWS)
    assert "Object does not exist" in failed(gate, hub.open_pull(change))


def test_a_missing_object_holds_up_no_other_pull_request_of_a_sweep(gate, hub):
    broken, sound = hub.open_pull({CORPUS: pointer_to(MORE)}), hub.open_pull(RAISE)
    assert gate.run(hub.events.schedule()).code == 3
    assert (gate.state(broken), gate.state(sound)) == ("error", "pending")
    assert sum(oid_of(MORE) in each for each in hub.lfs.batches) == 1


def test_a_replaced_head_without_its_object_does_not_shut_the_gate(gate, hub, approval):
    first = hub.history.commit([hub.tip()], RAISE | {CORPUS: pointer_to(MORE)}, "author", "colleague")
    pull = hub.open_pull(head=first)
    hub.set_head(pull, hub.history.commit([hub.tip()], RAISE, "author"))
    assert gate.say(pull, approval, by="colleague") == "pending"
    assert gate.say(pull, approval) == "success"


@pytest.mark.parametrize("instead", [ROWS.replace("7000", "1000"), ROWS[:-1], MORE, ""])
def test_a_wrong_object_shuts_the_gate(gate, hub, pull, instead):
    hub.lfs.put(ROWS, instead)
    assert "does not have the size and digest" in failed(gate, pull)


def test_a_download_is_stopped_at_the_pointers_size(hub, tmp_path):
    sent = []

    def download(pointers, keep, pull):
        keep(LfsPointer(oid_of(ROWS), len(ROWS)), (sent.append(n) or ROWS.encode() for n in range(100)))
        return {}

    repository = Repository(hub.history.path)
    repository.lfs = DownloadingStore(repository.git, LfsSource(download, tmp_path / "lfs"), None)
    with pytest.raises(OutsideError, match="size and digest"):
        repository.lfs.prepare([snapshot(repository.tree(hub.tip())).files[CORPUS]])
    assert sent == [0, 1]
    assert not any(each.is_file() for each in (tmp_path / "lfs").rglob("*"))


def test_a_pointer_past_the_limit_is_not_downloaded(gate, hub):
    pull = hub.open_pull({"corpora/finance/big.json": pointer_to(MORE, size=257 << 20)})
    assert gate.judge(pull) == "failure"
    assert "larger than the limit of 256 MiB" in gate.report(pull)
    assert hub.lfs.batches == [[oid_of(ROWS)]]


def test_a_redirect_to_another_address_gets_no_header(gate, hub, pull):
    target = f"{hub.lfs.new_storage()}/{oid_of(ROWS)}"
    hub.lfs.url = hub.lfs.new_storage()
    hub.lfs.header["Authorization"] = "RemoteAuth its-own"
    hub.lfs.traffic.inject("GET", Reply(302, b"", {"location": target}))
    assert gate.judge(pull) == "pending"
    first, second = (request.headers for request in hub.lfs.traffic.requests)
    assert first["authorization"] == "RemoteAuth its-own"
    assert not second.keys() & {"authorization", "x-signature"}


def test_our_token_stays_here_though_the_answer_repeats_it(gate, hub, pull):
    secret = base64.b64encode(f"x-access-token:{hub.token}".encode()).decode()
    hub.lfs.header |= {"Authorization": f"Basic {secret}", "X-Token": hub.token}
    assert gate.judge(pull) == "pending"
    assert not hub.lfs.traffic.requests[0].headers.keys() & {"authorization", "x-token"}


def test_neither_an_lfsconfig_nor_a_redirect_of_the_batch_api_is_followed(gate, hub):
    elsewhere = hub.lfs.new_storage()
    config = {".lfsconfig": f"[lfs]\nurl = {elsewhere}/lfs\n"}
    hub.commit(config)
    pull = hub.open_pull(RAISE)
    hub.traffic.inject(BATCH, Reply(307, b"", {"location": f"{elsewhere}/batch"}))
    assert "the batch API answered 307" in failed(gate, pull)
    assert hub.lfs.traffic.requests == []


@pytest.mark.parametrize(
    "reply",
    [DROP, failure(503), failure(429), Reply(200, b"{", {"content-length": "999", "connection": "close"})],
)
def test_an_outage_is_tried_again(gate, hub, pull, reply):
    hub.traffic.inject(BATCH, reply)
    hub.lfs.traffic.inject("GET", reply)
    assert gate.judge(pull) == "pending"
    assert len(hub.lfs.downloads) == 2


def offer(**more):
    return Reply(200, {"objects": [{"oid": oid_of(ROWS), **more}]})


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (failure(403, "This repository exceeded its LFS budget"), "exceeded its LFS budget"),
        (failure(502), "answered 502"),
        (Reply(200, b"<html>"), "unexpected reply"),
        (Reply(200, {"objects": []}), "gave no address"),
        (offer(), "gave no address"),
        (offer(error={"code": 500, "message": "Try later"}), "cannot download"),
        (offer(actions={"download": {"href": "nonsense"}}), "not usable"),
    ],
)
def test_a_failure_of_the_batch_api_names_the_corpus(gate, hub, pull, reply, words):
    hub.traffic.inject(BATCH, reply, times=99)
    log = failed(gate, pull)
    assert CORPUS in log
    assert words in log


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (failure(403), "answered 403"),
        (failure(404), "nothing is at the address"),
        (Reply(302, b"", {"location": "/again"}), "redirects more than 5 times"),
    ],
)
def test_a_failure_of_the_storage_shuts_the_gate(gate, hub, pull, reply, words):
    hub.lfs.traffic.inject("GET", reply, times=99)
    assert words in failed(gate, pull)


def test_a_download_has_a_time_limit(gate, hub, pull):
    def now():
        hub.now += timedelta(minutes=21 if hub.lfs.downloads else 0)
        return hub.now

    _, env = gate.prepare(hub.events.pull_request_target(pull))
    with pytest.raises(OutsideError, match="took more than 20 minutes"):
        handle(env, now=now)
    assert gate.state(pull) == "error"


@pytest.fixture
def releases(hub, tmp_path):
    releases = Releases(hub, tmp_path)
    releases.adopt()
    return releases


def test_a_release_downloads_only_what_its_own_steps_replay(releases, hub):
    releases.land(RAISE)
    assert releases.release() == ["finance/v2"]
    hub.commit({CORPUS: hub.lfs.put(MORE)})
    assert releases.release() == []
    assert hub.lfs.downloads == [oid_of(ROWS)]
    hub.lfs.lose(ROWS)
    releases.land({POLICY: FINANCE[POLICY]})
    assert releases.release() == ["finance/v3"]
    assert hub.lfs.downloads == [oid_of(ROWS), oid_of(MORE)]


def test_a_release_without_its_object_makes_no_tag(releases, hub):
    releases.land(RAISE)
    hub.lfs.lose(ROWS)
    assert releases.release(code=3) == []
    assert f"{CORPUS}: the forge did not give its Git LFS object" in releases.last.log


@pytest.mark.parametrize("prove", ["true", "false"])
def test_a_move_into_lfs_is_released_without_review(start, tmp_path, prove):
    _, hub = start(FINANCE | {SETTINGS: f"prove: {prove}\n"})
    releases = Releases(hub, tmp_path)
    releases.adopt()
    hub.commit({CORPUS: hub.lfs.put(ROWS)})
    hub.commit({CORPUS: hub.lfs.put(MORE)})
    releases.land(RAISE)
    assert releases.release() == ["finance/v2"]


def giving_up(content, prove="true"):
    return {SETTINGS: f"prove: {prove}\nlost_objects: [{oid_of(content)}]\n"}


@pytest.mark.parametrize(("prove", "replacement"), [("true", pointer_to(MORE)), ("false", None)])
def test_a_lost_object_is_given_up_in_a_reviewed_change(start, tmp_path, prove, replacement):
    gate, hub = start(IN_LFS | {SETTINGS: f"prove: {prove}\n"})
    releases = Releases(hub, tmp_path)
    releases.adopt()
    hub.lfs.put(MORE)
    assert f"lost_objects: [{oid_of(ROWS)}]" in failed(gate, hub.open_pull({CORPUS: replacement}))
    failed(gate, hub.open_pull(giving_up(ROWS, prove) | RAISE))
    cure = hub.open_pull(giving_up(ROWS, prove) | {CORPUS: replacement})
    assert gate.judge(cure) == "pending"
    assert "could not be read" in gate.report(cure)
    assert gate.approve(cure) == "success"
    hub.merge(cure)
    releases.land(RAISE)
    assert releases.release() == ["finance/v2"]


@pytest.mark.parametrize("pushed", [False, True], ids=["the released object", "one that was never pushed"])
def test_a_release_that_waits_for_a_lost_object_goes_on_once_it_is_given_up(releases, hub, pushed):
    if pushed:
        hub.commit(RAISE | {CORPUS: pointer_to(MORE)})
    else:
        raised = releases.land(RAISE)
        hub.lfs.lose(ROWS)
    assert releases.release(code=3) == []
    export = {CORPUS: hub.lfs.put(MORE + OTHER_ROWS)}
    releases.land(giving_up(MORE if pushed else ROWS) | export)
    assert releases.refused() == []
    assert releases.approve_late(releases.issues[0] if pushed else raised) == ["finance/v2"]
    clone = releases.clone()
    clone.git("config", "lfs.storage", str(hub.lfs.folder))
    assert clone.cli("verify", env=hub.runner_env).returncode == 0
    assert "finance@2" in clone.cli("log").stdout


def test_a_lost_object_does_not_let_a_push_take_a_guarantee_away(releases, hub):
    hub.merge(hub.open_pull({GUARANTEES: NEVER}))
    hub.commit({CORPUS: hub.lfs.put(MORE)})
    hub.lfs.lose(ROWS)
    hub.commit({GUARANTEES: None})
    releases.land(RAISE)
    assert releases.release(code=3) == []
    releases.land(giving_up(ROWS))
    assert releases.refused() == []
    assert "The guarantees of finance are removed" in "".join(map(releases.notice, releases.issues))


def test_a_lost_object_does_not_let_a_removed_approver_push_themselves_back(start, tmp_path):
    both = directory(**{"u-4": {"role": "finance_admin", "github": "colleague"}})
    _, hub = start(IN_LFS | terms() | both)
    releases = Releases(hub, tmp_path)
    releases.adopt()
    hub.lfs.put(ROWS)
    releases.land(directory() | {CORPUS: hub.lfs.put(MORE)})
    hub.lfs.lose(MORE)
    hub.commit(both | {CORPUS: pointer_to(ROWS)})
    releases.land(RAISE, by="colleague")
    assert releases.release(code=3) == []
    releases.land({SETTINGS: terms()[SETTINGS] + f"lost_objects: [{oid_of(MORE)}]\n"})
    assert releases.refused() == []
    assert "u-4" in "".join(map(releases.notice, releases.issues))


def test_without_the_prover_an_approval_to_give_up_covers_the_replacement(start):
    gate, hub = start(IN_LFS | {SETTINGS: "prove: false\n"})
    cure = hub.open_pull(giving_up(ROWS, "false") | {CORPUS: hub.lfs.put(MORE)})
    gate.judge(cure)
    assert gate.approve(cure) == "success"
    hub.set_head(cure, hub.history.commit([cure.head], {CORPUS: None}, "author"))
    assert gate.judge(cure) == "pending"


def test_without_the_prover_a_removal_between_two_exports_holds_the_release(start, tmp_path):
    _, hub = start(IN_LFS | {SETTINGS: "prove: false\n"})
    releases = Releases(hub, tmp_path)
    releases.adopt()
    for content in ROWS, MORE, ROWS + OTHER_ROWS, ROWS + OTHER_ROWS * 2:
        hub.commit({CORPUS: hub.lfs.put(content)})
    assert releases.refused() == []
    assert "removes 1 case" in releases.issues[0].body


def test_a_lost_object_does_not_make_an_approver_of_one_who_was_pushed_in_and_out(start, tmp_path):
    _, hub = start(IN_LFS | terms() | directory())
    releases = Releases(hub, tmp_path)
    releases.adopt()
    hub.lfs.put(ROWS)
    hub.commit(directory(**{"u-4": {"role": "finance_admin", "github": "colleague"}}))
    raised = releases.land(RAISE, by="colleague")
    hub.commit(directory())
    listed = terms()[SETTINGS] + f"lost_objects: [{oid_of(OTHER_ROWS)}]\n"
    releases.land({SETTINGS: listed, "corpora/other.jsonl": None})
    assert (releases.refused(), releases.issues) == ([], [])
    assert releases.approve_late(raised) == ["finance/v2"]


def test_a_push_that_had_a_lost_object_can_still_be_reverted(releases, hub):
    hub.commit(RAISE)
    hub.lfs.lose(ROWS)
    cure = releases.land(giving_up(ROWS) | {CORPUS: hub.lfs.put(MORE)})
    hub.commit({POLICY: FINANCE[POLICY]})
    releases.land(limit(200))
    assert (releases.refused(), releases.issues) == ([], [])
    assert "10,000" not in releases.notice(cure)
    assert releases.approve_late(cure) == ["finance/v2"]


def test_a_tag_whose_object_is_lost_is_applied_once_it_is_made_again(releases, hub):
    raised = releases.land(RAISE)
    releases.release()
    hub.lfs.lose(ROWS)
    releases.land(giving_up(ROWS) | {CORPUS: hub.lfs.put(MORE)})
    with stand_in() as kernel:

        def apply():
            clone = releases.clone()
            clone.git("config", "lfs.storage", str(hub.lfs.folder))
            return clone.cli("apply", "finance", env=kernel.env).returncode

        kernel.policies["finance", 1] = FINANCE[POLICY]
        assert apply() == 3
        hub.history.git.references.delete("refs/tags/policy/finance/v2")
        assert releases.refused() == []
        assert releases.approve_late(raised) == ["finance/v2"]
        assert (apply(), kernel.policies["finance", 2]) == (0, RAISE[POLICY])


def test_apply_needs_the_objects_only_of_versions_that_are_new_to_the_kernel(releases, hub):
    releases.land(RAISE)
    releases.release()
    hub.commit({CORPUS: hub.lfs.put(MORE)})
    releases.land({POLICY: FINANCE[POLICY]})
    releases.release()
    clone = releases.clone()
    with stand_in() as kernel:
        kernel.policies["finance", 2] = RAISE[POLICY]
        assert clone.cli("apply", env=kernel.env).returncode == 3
        assert ("finance", 3) not in kernel.policies
        Store(clone.path / ".git" / "lfs").put(MORE)
        assert clone.cli("apply", env=kernel.env).returncode == 0
        assert kernel.policies["finance", 3] == FINANCE[POLICY]


def test_verify_says_what_it_could_not_check_and_log_needs_no_object(releases, hub):
    pull = releases.land(RAISE)
    releases.release()
    clone = releases.clone()
    done = clone.cli("verify", "finance@2")
    assert done.returncode == 3
    assert f"of pull request #{pull.number} could not be checked: {CORPUS}" in done.stdout + done.stderr
    assert "FAILED" not in done.stdout
    log = clone.cli("log", "--format", "json")
    clone.git("config", "lfs.storage", str(hub.lfs.folder))
    assert json.loads(log.stdout) == json.loads(clone.cli("log", "--format", "json").stdout)
    done = clone.cli("verify", "finance@2", env=hub.runner_env)
    assert (done.returncode, done.stdout) == (0, "policy/finance/v2: verified, and confirmed on the forge\n")


def test_verify_still_finds_what_takes_no_object(releases):
    releases.land(RAISE)
    releases.release()
    clone = releases.clone()
    retag(
        clone.path,
        "policy/finance/v2",
        lambda e: e["steps"][0]["landings"][0]["provenance"].update(commit_authors=[]),
    )
    done = clone.cli("verify", "finance@2")
    assert done.returncode == 1
    assert "the authors or the date" in done.stdout
