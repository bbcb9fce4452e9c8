"""Corpora in Git LFS, read from a clone's store. None of this runs git-lfs."""

import gzip
import json
import os

import pytest

import kernos_gitops
from kernos_gitops.core.errors import InputError, OutsideError
from kernos_gitops.corpus.reader import batches
from kernos_gitops.git.named import named_corpus
from kernos_gitops.git.repository import Repository
from kernos_gitops.release.history import GitHistory
from tests.support.gate import CORPUS, DIRECTORY, POLICY, RAISE, SETTINGS, directory
from tests.support.lfs import TRACKED, Store, oid_of, pointer_to
from tests.support.repos import FINANCE, Repo, jsonl, payment

ROWS = FINANCE[CORPUS]
MORE = ROWS + jsonl([payment(6000)])
NO_PROVER = {SETTINGS: "prove: false\n"}


@pytest.fixture
def store(repo):
    return Store(repo.path / ".git" / "lfs")


@pytest.fixture
def tracked(repo, store):
    """Gives a clone whose working tree holds the pointer, on a branch that raises the limit."""
    repo.commit(FINANCE | TRACKED | {CORPUS: store.put(ROWS)})
    repo.branch("change")
    repo.commit(RAISE)
    return repo


def diff(repo, *args, **options):
    return kernos_gitops.diff("main", *args, repository=repo.path, **options)


def items_of(folder, base, change):
    repo = Repo(folder)
    repo.commit(base)
    repo.write(change)
    return diff(repo)["items"]


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    items = items_of(tmp_path_factory.mktemp("plain"), FINANCE, RAISE)
    assert len(items[0]["flips"]) == 4
    return items


def has_blob(repo, path):
    return repo.git("hash-object", path) in repo.git("cat-file", "--batch-check", "--batch-all-objects")


@pytest.mark.parametrize("behind", [False, True])
@pytest.mark.parametrize("on_disk", [pointer_to(ROWS), pointer_to(ROWS).replace("\n", "\r\n"), ROWS])
def test_the_working_tree_may_hold_the_pointer_or_the_content(tracked, expected, on_disk, behind):
    if behind:
        tracked.git("checkout", "-q", "main")
        tracked.commit({"README.md": "Later"})
        tracked.git("checkout", "-q", "change")
    tracked.write({CORPUS: on_disk})
    report = diff(tracked)
    assert (report["items"], report["changed_files"]) == (expected, [POLICY])
    assert has_blob(tracked, CORPUS) == (on_disk == pointer_to(ROWS))


def test_a_checked_out_corpus_does_not_conflict_with_a_newer_export(tracked, store):
    tracked.git("checkout", "-q", "main")
    tracked.commit({CORPUS: store.put(MORE)})
    tracked.git("checkout", "-q", "change")
    tracked.write({CORPUS: ROWS})
    assert len(diff(tracked)["items"][0]["flips"]) == 5


@pytest.mark.parametrize("path", [CORPUS, "corpora/finance/new.jsonl"])
def test_an_uncommitted_export_is_replayed_and_not_written_into_git(tracked, path):
    tracked.git("checkout", "-q", "main")
    tracked.commit({"README.md": "Later"})
    tracked.git("checkout", "-q", "change")
    tracked.write({path: MORE})
    tracked.git("config", "filter.lfs.clean", "cat")  # This stands for what `git lfs install` sets.
    assert len(diff(tracked)["items"][0]["flips"]) == (5 if path == CORPUS else 9)
    assert not has_blob(tracked, path)


def test_without_the_filters_set_up_a_tracked_name_is_a_plain_file(repo):
    repo.commit(FINANCE | {".gitattributes": "*.json filter=lfs\n"})
    repo.write(directory())
    assert diff(repo)["changed_files"] == [DIRECTORY]


def test_a_name_or_an_attribute_that_is_not_utf8_gives_no_traceback(repo):
    repo.commit(FINANCE | {".gitattributes": b"*.policy filter=caf\xe9\n"})
    repo.git("config", "filter.lfs.clean", "cat")
    repo.write(RAISE)
    assert repo.cli("diff").returncode == 0
    (repo.path / "corpora" / os.fsdecode(b"caf\xe9.txt")).write_text("x")
    assert "not UTF-8" in repo.cli("diff").stderr


def test_to_a_tag_of_the_first_format_a_pointer_stays_a_corpus_that_was_mended(repo, store):
    def mended(repo, broken, **options):
        base = repo.commit(FINANCE | {CORPUS: broken})
        found = GitHistory(Repository(repo.path)).assess(base, repo.commit(FINANCE), **options)
        return [item.kind for item in found.items]

    assert mended(repo, store.put(ROWS), guarantees=False) == ["unproven"]
    assert mended(repo, store.put(ROWS)) == []


def test_a_checked_out_file_that_is_no_corpus_is_no_change(repo, store):
    repo.commit(FINANCE | TRACKED | {"corpora/raw.csv": store.put("a,b\n")})
    repo.write({"corpora/raw.csv": "a,b\n"})
    assert diff(repo)["changed_files"] == []
    assert repo.cli("release", "--baseline").returncode == 0


@pytest.mark.parametrize("name", ["finance.jsonl.gz", "finance.json"])
def test_a_packed_corpus_and_an_array_give_the_same_items(repo, store, tmp_path, name):
    content = gzip.compress(ROWS.encode()) if name.endswith("gz") else f"[{','.join(ROWS.splitlines())}]"
    base = {POLICY: FINANCE[POLICY], f"corpora/{name}": content}
    in_lfs = items_of(repo.path, base | {f"corpora/{name}": store.put(content)}, RAISE)
    assert in_lfs == items_of(tmp_path / "plain", base, RAISE)


@pytest.mark.parametrize("clone", ["linked", "bare", "relative storage", "absolute storage"])
def test_the_store_is_found(tracked, store, expected, tmp_path, clone):
    folder = tmp_path / "other"
    if clone == "bare":
        tracked.git("clone", "-q", "--bare", ".", str(folder))
        store.folder.rename(folder / "lfs")
    else:
        tracked.git("worktree", "add", "-q", "--detach", str(folder))
    if "storage" in clone:
        storage = "elsewhere" if "relative" in clone else str(tmp_path / "shared")
        store.folder.rename(tracked.path / ".git" / storage)
        tracked.git("config", "lfs.storage", storage)
    assert kernos_gitops.diff("main", "change", repository=folder)["items"] == expected


@pytest.mark.parametrize(
    "command", ["check", "coverage", f"explain {CORPUS}:3", "diff --format json --head HEAD"]
)
def test_a_command_says_what_it_says_of_the_committed_file(tracked, store, tmp_path, command):
    plain = Repo(tmp_path / "plain")
    plain.commit(FINANCE)
    plain.branch("change")
    plain.commit(RAISE)

    def said(repo):
        done = repo.cli(*command.split())
        return done.returncode, json.loads(done.stdout)["items"] if "json " in command else done.stdout

    assert said(tracked) == said(plain)
    store.lose(ROWS)
    done = tracked.cli(*command.split())
    assert (done.returncode, done.stdout) == (3, "")
    assert f"{CORPUS}: this clone lacks its Git LFS object" in done.stderr
    assert "git lfs fetch origin" in done.stderr


@pytest.mark.parametrize("instead", [ROWS.replace("7000", "1000"), ROWS[:-1], MORE, ""])
def test_a_wrong_object_is_refused(tracked, store, instead):
    store.put(ROWS, instead)
    with pytest.raises(OutsideError, match=f"{CORPUS}: .* size and digest .* delete .*{oid_of(ROWS)}"):
        diff(tracked)


def test_a_pointer_with_a_wrong_size_is_refused(tracked):
    tracked.commit({CORPUS: pointer_to(ROWS, size=5)})
    with pytest.raises(OutsideError, match="size and digest"):
        diff(tracked)


def test_the_checked_out_content_stands_in_for_a_missing_object(tracked, store, expected):
    store.lose(ROWS)
    tracked.write({CORPUS: ROWS})
    assert diff(tracked, "change")["items"] == expected
    tracked.write({CORPUS: ROWS.replace("7000", "1000")})
    with pytest.raises(OutsideError, match="lacks its Git LFS object"):
        diff(tracked, "change")


@pytest.mark.parametrize("replacement", [None, MORE])
def test_an_object_that_the_base_lacks_is_no_file_to_mend(repo, replacement):
    base = repo.commit(FINANCE | {CORPUS: pointer_to(ROWS)})
    repo.write({CORPUS: replacement})
    with pytest.raises(OutsideError, match=f"git lfs fetch origin {base}"):
        diff(repo)


def test_giving_up_an_object_takes_the_same_review_whether_or_not_it_is_here(repo, store):
    change = {SETTINGS: f"lost_objects: sha256:{oid_of(ROWS)}\n", CORPUS: MORE}
    items = items_of(repo.path, FINANCE | {CORPUS: pointer_to(ROWS)}, change)
    assert sorted(item["kind"] for item in items) == ["governance", "unproven"]
    store.put(ROWS)
    assert diff(repo)["items"] == items


def test_a_part_of_an_objects_id_is_an_error(tracked):
    tracked.write({SETTINGS: f"lost_objects: [{oid_of(ROWS)[:12]}]\n"})
    with pytest.raises(InputError, match="1:16: expected the id of a Git LFS object"):
        diff(tracked)


def test_large_objects_are_read_and_missed_in_worker_processes_too(tracked, store):
    exports = [jsonl([payment(n, note="x" * 100_000)] * 90) for n in (1, 2)]
    tracked.commit({f"corpora/finance/{n}.jsonl": store.put(rows) for n, rows in enumerate(exports)})
    assert tracked.report()["sets"][0]["cases"] == 187
    store.lose(exports[1])
    done = tracked.cli("diff")
    assert (done.returncode, done.stdout) == (3, "")
    assert "1.jsonl: this clone lacks its Git LFS object" in done.stderr


def test_a_missing_object_that_the_change_does_not_need_is_not_missed(repo, expected):
    others = {"policies/other.policy": "deny when x", "corpora/other.jsonl": pointer_to(MORE)}
    assert items_of(repo.path, FINANCE | others, RAISE) == expected


@pytest.mark.parametrize("into", [True, False])
@pytest.mark.parametrize("settings", [{}, NO_PROVER])
def test_a_move_into_or_out_of_lfs_needs_no_review(repo, store, into, settings):
    forms = [ROWS, store.put(ROWS)][:: 1 if into else -1]
    repo.commit(FINANCE | settings | {CORPUS: forms[0]})
    repo.branch("change")
    repo.commit({CORPUS: forms[1]})
    report = diff(repo)
    assert (report["items"], report["changed_files"]) == ([], [CORPUS])


RENAMED = {SETTINGS: f"prove: false\nsets:\n  money:\n    policies: [{POLICY}]\n"}


@pytest.mark.parametrize(
    ("settings", "old", "new", "words"),
    [
        ({}, ROWS, jsonl([payment(1)]), "removes 7 cases"),
        ({}, ROWS + "{cut\n", ROWS, "could not be read"),
        (RENAMED, ROWS, jsonl([payment(1)]), "with other cases"),
    ],
    ids=["removed rows", "a repair", "a handover"],
)
def test_the_items_about_a_corpus_have_the_same_ids(repo, store, tmp_path, settings, old, new, words):
    base = FINANCE | NO_PROVER
    items = items_of(repo.path, base | {CORPUS: store.put(old)}, settings | {CORPUS: store.put(new)})
    assert items == items_of(tmp_path / "plain", base | {CORPUS: old}, settings | {CORPUS: new})
    assert words in json.dumps(items)


def test_a_move_into_lfs_adds_no_item_to_a_handover(repo, store, tmp_path):
    items = items_of(repo.path, FINANCE | NO_PROVER, RENAMED | {CORPUS: store.put(ROWS)})
    assert items == items_of(tmp_path / "plain", FINANCE | NO_PROVER, RENAMED)


@pytest.mark.parametrize(("name", "mebibytes"), [("big.jsonl", 2048), ("big.json", 256)])
def test_a_pointer_past_the_limit_is_refused_and_can_be_deleted(repo, name, mebibytes):
    big = {f"corpora/{name}": pointer_to("", size=(mebibytes << 20) + 1)}
    with pytest.raises(InputError, match=f"{name}: the file is larger than the limit of {mebibytes:,} MiB"):
        items_of(repo.path, FINANCE, big)
    (item,) = items_of(repo.path, big, dict.fromkeys(big))
    assert "could not be read" in item["sentence"]


@pytest.mark.parametrize("checked_out", [False, True])
@pytest.mark.parametrize("path", [POLICY, SETTINGS, DIRECTORY, "policies/finance.guarantees.yml"])
def test_only_a_corpus_may_be_in_lfs(repo, store, path, checked_out):
    content = (RAISE | NO_PROVER | directory()).get(path, "guarantees: []\n")
    repo.commit(FINANCE)
    repo.branch("change")
    repo.commit({".gitattributes": f"{path} filter=lfs\n", path: store.put(content)})
    if checked_out:
        repo.write({path: content})
    with pytest.raises(InputError, match=f"(?s){path}: this is a Git LFS pointer.*only a corpus"):
        diff(repo)
    repo.write({".gitattributes": "", path: content})
    repo.git("add", "--renormalize", ".")
    assert path in diff(repo)["changed_files"]


def rows_of(file):
    return b"".join(row for batch in batches(file) for row in batch.rows).decode()


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_named_pointer_is_read_from_the_clone_that_it_is_in(tracked, end):
    tracked.write({"exports/old.jsonl": pointer_to(ROWS).replace("\n", end), "exports/plain.jsonl": ROWS})
    assert rows_of(named_corpus(str(tracked.path / "exports/old.jsonl"))) == ROWS
    done = tracked.cli("check", "--corpus", "exports/old.jsonl", POLICY)
    assert "LFS" not in done.stdout + done.stderr
    named, plain = (
        tracked.cli("test", "--a", POLICY, "--b", POLICY, "--corpus", path)
        for path in ("exports/old.jsonl", "exports/plain.jsonl")
    )
    assert (named.returncode, named.stdout) == (0, plain.stdout)


def test_a_named_pointer_outside_a_clone_is_an_error(tmp_path):
    (tmp_path / "old.jsonl").write_text(pointer_to(ROWS))
    with pytest.raises(InputError, match=r"(?s)Git LFS pointer.*git lfs pull"):
        rows_of(named_corpus(str(tmp_path / "old.jsonl")))


def test_a_named_pipe_keeps_its_rows():
    ours, theirs = os.pipe()
    with open(ours), open(theirs, "w") as writer:
        writer.write(ROWS)
        writer.close()
        assert rows_of(named_corpus(f"/dev/fd/{ours}")) == ROWS


def test_witnesses_are_not_appended_to_a_pointer(tracked):
    assert tracked.cli("diff", "--save-witnesses", CORPUS).returncode == 2
    assert (tracked.path / CORPUS).read_text() == pointer_to(ROWS)
