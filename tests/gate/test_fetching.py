"""A run fetches commits and trees, and of the files only those that it reads, in few round trips."""

import gzip
import os
import random
import re
import shutil

import pytest

from kernos_gitops.api import Analysis
from kernos_gitops.core.errors import OutsideError
from kernos_gitops.forges.environment import Environment
from kernos_gitops.git.change import between, merged
from kernos_gitops.git.fetched import FetchedRepository, PullHead
from kernos_gitops.git.repository import Repository
from tests.support.fake_github.traffic import failure
from tests.support.gate import CORPUS, NAMED, POLICY, RAISE, SETTINGS, limit
from tests.support.releases import Releases
from tests.support.repos import FINANCE, jsonl, limit_policy, payment

MOST_BYTES = 2_000_000
FAR = "\n# one\n# two\n# three\ndeny when action.amount == 100\n"


def export(seed):
    """A corpus of a megabyte that git cannot compress."""
    return gzip.compress(jsonl([payment(1, note=random.Random(seed).randbytes(900_000).hex())]).encode(), 1)


def export_and_delete(hub):
    for night in range(10):
        path = f"corpora/finance/{night}.jsonl.gz"
        hub.commit({path: export(night)})
        hub.commit({path: None})


def fetches(hub):
    return [request for request in hub.traffic.requests if request.is_git and b"want " in request.plain]


def scratch_of(hub, folder, pulls=()):
    variables = hub.runner_env | {"PATH": os.environ["PATH"]}
    env = Environment.read(variables)
    fetched_repo = FetchedRepository(env.web_url, env.token, variables, folder, lambda _: None)
    fetched_repo.fetch(["main"], [PullHead(pull.number, pull.head, "main") for pull in pulls])
    return fetched_repo


@pytest.mark.parametrize("behind", [False, True])
@pytest.mark.parametrize("event", ["pull request", "push", "schedule", "merge group"])
def test_deleted_exports_are_not_fetched(start, event, behind):
    gate, hub = start(NAMED | {POLICY: limit_policy(5000) + FAR})
    if not behind:
        export_and_delete(hub)
    pull = hub.open_pull({POLICY: limit_policy(10000) + FAR})
    if behind:
        export_and_delete(hub)
        hub.commit({POLICY: limit_policy(5000) + FAR + "# The end.\n"})
    if event == "merge group":
        group = hub.enqueue(pull)
        assert gate.after(hub.events.merge_group(group), group) == "failure"
    elif event == "pull request":
        assert gate.judge(pull) == "pending"
    else:
        assert gate.after(getattr(hub.events, event)(), pull) == "pending"
    assert hub.traffic.git_bytes < MOST_BYTES


def test_a_release_and_its_check_fetch_no_deleted_exports(start, tmp_path):
    _, hub = start(FINANCE)
    releases = Releases(hub, tmp_path)
    releases.adopt()
    export_and_delete(hub)
    releases.land(RAISE)
    assert releases.release() == ["finance/v2"]
    assert "confirmed on the forge" in releases.clone().cli("verify", env=hub.runner_env).stdout
    assert hub.traffic.git_bytes < MOST_BYTES


def test_a_tag_goes_up_though_the_branch_moved_on_to_a_commit_that_we_lack(start, tmp_path):
    _, hub = start(FINANCE)
    releases = Releases(hub, tmp_path)
    releases.adopt()
    export_and_delete(hub)
    releases.land(RAISE, "squash")
    evaluated = hub.tip()

    def move(request):
        if request.query.get("service") == "git-receive-pack" and hub.tip() == evaluated:
            hub.commit({"README.md": "Later"})

    hub.traffic.inject("info/refs", move, times=100)
    assert releases.release() == ["finance/v2"]
    assert hub.tip() != evaluated == releases.evidence("finance/v2")["commit"]
    assert hub.traffic.git_bytes < MOST_BYTES


def test_what_is_neither_governed_nor_replayed_is_not_fetched(start):
    others = {"policies/other.policy": "deny when x", "corpora/other.jsonl.gz": export(1)}
    gate, hub = start(FINANCE | others | {"data/model.json": export(2)})
    pull = hub.open_pull(RAISE | {"data/new.json": export(3)})
    hub.commit({"data/model.json": None, "data/moved.json": export(4)})
    assert gate.judge(pull) == "pending"
    assert hub.traffic.git_bytes < 100_000


def test_a_hundred_pull_requests_share_a_few_round_trips(start, tmp_path):
    names = [f"p{number}" for number in range(100)]
    files = {"rules/live/all.policy": "", SETTINGS: "policies: rules/live\n", "NEWS": "a\n\n\nb\n"}
    for number, name in enumerate(names):
        files[f"rules/live/{name}.policy"] = limit_policy(5000 + number) + FAR
        files[f"corpora/{name}.jsonl"] = jsonl([payment(7000 + number)])
    _, hub = start(files)
    pulls = [
        hub.open_pull(
            {
                f"rules/live/{name}.policy": limit_policy(9000 + number) + FAR,
                f"corpora/{name}.more.jsonl": jsonl([payment(8000 + number)]),
                SETTINGS: f"policies: rules/live\n# {name}\n",
                "NEWS": f"{name}\n\n\nb\n",
            }
        )
        for number, name in enumerate(names)
    ]
    hub.commit({"NEWS": "a\n\n\nc\n"})
    fetched_repo = scratch_of(hub, tmp_path / "scratch.git", pulls)
    for pull in pulls:
        impact = Analysis(merged(fetched_repo.repository(), hub.tip(), pull.head)).assess(prove=False)
        assert [len(item.flips) for item in impact.items] == [2]
    assert len(fetches(hub)) <= 9


@pytest.mark.parametrize("prove", ["true", "false"])
def test_a_long_history_takes_no_round_trip_for_each_commit(start, tmp_path, prove):
    _, hub = start(FINANCE | {SETTINGS: f"prove: {prove}\n"})
    releases = Releases(hub, tmp_path)
    releases.adopt()
    for night in range(30):
        rows = FINANCE[CORPUS] + jsonl(payment(amount) for amount in range(night + 1))
        hub.commit({CORPUS: rows})
    for number in range(30):
        hub.commit({POLICY: f"{FINANCE[POLICY]}# {number}\n", SETTINGS: f"prove: {prove} # {number}\n"})
    assert releases.release() == ["finance/v2"]
    assert len(fetches(hub)) <= 9


def test_the_files_of_all_versions_come_together(start, tmp_path):
    _, hub = start(FINANCE)
    releases = Releases(hub, tmp_path)
    for version in range(1, 31):
        hub.commit(limit(version) | {SETTINGS: f"# {version}\n"})
        releases.tag_by_hand(f"finance/v{version}")
    pull = hub.open_pull(limit(1))
    change = merged(scratch_of(hub, tmp_path / "s.git", [pull]).repository(), hub.tip(), pull.head)
    assert [side.policies["finance"].policy.version for side in Analysis(change).sides] == ["30", "1"]
    assert len(fetches(hub)) == 3


@pytest.mark.parametrize("lost", [SETTINGS, POLICY, CORPUS])
def test_a_file_that_cannot_be_fetched_is_a_failure_and_never_a_verdict(start, lost):
    gate, hub = start(NAMED)
    pull = hub.open_pull(RAISE)
    oid = str(hub.history.git.revparse_single(f"main:{lost}").id).encode()
    hub.traffic.inject("upload-pack", lambda request: oid in request.plain and failure(502), times=100)
    run = gate.run(hub.events.pull_request_target(pull))
    assert (run.code, gate.state(pull)) == (3, "error")
    assert "git fetch failed" in run.log


def test_a_file_that_only_another_pull_request_needs_may_be_lost(gate, hub, pull, tmp_path):
    other = hub.open_pull(limit(1))
    fetched_repo = scratch_of(hub, tmp_path / "scratch.git", [pull, other])
    oid = str(hub.history.git.revparse_single(f"{other.head}:{POLICY}").id)
    (hub.history.path / "objects" / oid[:2] / oid[2:]).unlink()
    assert Analysis(merged(fetched_repo.repository(), hub.tip(), pull.head)).assess().items
    with pytest.raises(OutsideError, match=re.escape(POLICY)):
        Analysis(between(fetched_repo.repository(), hub.tip(), other.head)).assess()


def test_a_server_that_ignores_filters_sends_everything_at_once(gate, hub, pull, tmp_path):
    hub.history.git.config["uploadpack.allowFilter"] = False
    assert gate.judge(pull) == "pending"
    assert len(fetches(hub)) == 1


def test_a_server_that_filters_and_serves_no_single_files_is_fetched_in_full(gate, hub, pull):
    hub.history.git.config["uploadpack.allowAnySHA1InWant"] = False
    hub.traffic.inject("", lambda request: request.headers.pop("git-protocol", None), times=1000)
    assert gate.judge(pull) == "pending"


def test_an_empty_file_is_fetched_like_any_other(gate, hub):
    assert gate.judge(hub.open_pull({POLICY: ""})) == "pending"


def test_a_runner_whose_git_defaults_to_reftable(gate, hub, pull, tmp_path):
    """Before 2.45 git knows only files, so this stand-in does what a later one does when left to choose."""
    program = tmp_path / "bin" / "git"
    program.parent.mkdir()
    program.write_text(
        f'#!/bin/sh\n"{shutil.which("git")}" "$@" || exit\n'
        'if [ "$1" = init ] && [ "$GIT_DEFAULT_REF_FORMAT" != files ]; then\n'
        "  for folder; do :; done\n"
        '  printf "[core]\\nrepositoryformatversion=1\\n[extensions]\\nrefstorage=reftable\\n" \\\n'
        '    >>"$folder/config"\n'
        "fi\n"
    )
    program.chmod(0o755)
    path = f"{program.parent}{os.pathsep}{os.environ['PATH']}"
    event = hub.events.pull_request_target(pull)
    assert gate.after(event, pull, PATH=path, GIT_DEFAULT_REF_FORMAT="reftable") == "pending"


def text(seed):
    return "".join(f"deny when action.amount == {seed * 100 + line}\n" for line in range(20))


def edited(rng, files):
    """One to three of: an edit, a move with or without an edit, a deletion, a new file, a folder's move."""
    files, folders = dict(files), ["policies", "policies/team", "drafts", "notes"]
    for _ in range(rng.randint(1, 3)):
        path, fresh = rng.choice(sorted(files)), f"{rng.choice(folders)}/new{rng.randrange(3)}.policy"
        lines = files[path].splitlines(keepends=True)
        lines[rng.randrange(len(lines))] = f"deny when action.amount == {rng.randrange(10**6)}\n"
        kind = rng.choice(["edit", "edit", "move", "move and edit", "delete", "add", "folder"])
        if kind in ("edit", "move and edit"):
            files[path] = "".join(lines)
        if kind in ("move", "move and edit"):
            files[fresh] = files.pop(path)
        elif kind == "delete" and len(files) > 1:
            del files[path]
        elif kind == "add":
            files[fresh] = text(rng.randrange(50, 99))
        elif kind == "folder":
            old, new = rng.sample(folders[1:], 2)
            files = {re.sub(f"^{old}/", f"{new}/", name): content for name, content in files.items()}
    return files


def outcome(repository, base, head):
    files = merged(repository, base, head).after.files
    return {path: file.kind if file.kind != "file" else file.read(10**6) for path, file in files.items()}


def test_a_merge_gives_what_it_gives_in_a_full_clone(start, tmp_path):
    paths = ["policies/a.policy", "policies/team/b.policy", "drafts/c.policy", "notes/d.policy"]
    first = {path: text(number) for number, path in enumerate(paths)}
    _, hub = start(first)
    root, full, kinds = hub.tip(), Repository(hub.history.path), set()

    def commit(parents, before, after):
        return hub.history.commit(parents, dict.fromkeys(before) | after, "author")

    for seed in range(80):
        rng = random.Random(seed)
        ours, theirs = edited(rng, first), edited(rng, first)
        base, head = commit([root], first, ours), commit([root], first, theirs)
        if seed % 4 == 0:  # Each has merged the other, so they have two merge bases.
            base, head = (
                commit([base, head], ours, edited(rng, ours)),
                commit([head, base], theirs, edited(rng, theirs)),
            )
        hub.set_branch("main", base)
        fetched_repo = scratch_of(hub, tmp_path / f"{seed}.git")
        hub.set_branch("topic", head)
        fetched_repo.require(head)
        expected = outcome(full, base, head)
        assert outcome(fetched_repo.repository(), base, head) == expected, seed
        kinds |= {each if isinstance(each, str) else "clean" for each in expected.values()}
    assert kinds == {"clean", "conflict", "ambiguous"}


def test_a_sweep_fetches_for_all_its_pull_requests_together(start):
    gate, hub = start(FINANCE | {POLICY: limit_policy(5000) + FAR})
    pulls = [hub.open_pull({POLICY: limit_policy(9000 + number) + FAR}) for number in range(20)]
    hub.commit({POLICY: limit_policy(5000) + FAR + "# The end.\n", SETTINGS: "prove: false\n"})
    assert gate.run(hub.events.push()).code == 0
    assert {gate.state(pull) for pull in pulls} == {"pending"}
    assert len(fetches(hub)) <= 9
