"""Which files are read, and how they form sets."""

import random

import pygit2
import pytest

from kernos_gitops.config.side_reader import fits_a_tag, read_side
from kernos_gitops.git.repository import Repository
from kernos_gitops.git.snapshot import snapshot
from tests.impact.changes import POLICY, RAISED, SETTINGS, assessed, change, refusal
from tests.support.repos import FINANCE

GRANT = "action: a.b\nconstraints:\n  - {path: attributes.n, op: max, value: 5}\n"


def sets(repo, files):
    side = read_side(snapshot(Repository(repo.path).tree(repo.commit(files))))
    assert not side.faults
    return {
        name: ([m.name for m in each.members], [file.path.partition("/")[2] for file in each.corpora])
        for name, each in side.sets.items()
    }


def test_without_settings_a_policy_replays_its_own_corpora_and_rules_also_the_shared_ones(repo):
    corpora = ["a.jsonl", "a.2026.jsonl.gz", "a/deep/x.json", "ab.jsonl", "g.jsonl"]
    files = {
        "policies/a.policy": 'policy "named"',
        "policies/x/b.policy": "",
        "policies/g.constraints.yml": GRANT,
    }
    assert sets(repo, files | {f"corpora/{name}": "" for name in corpora}) == {
        "named": (["named"], ["a.2026.jsonl.gz", "a.jsonl", "a/deep/x.json", "ab.jsonl"]),
        "b": (["b"], ["ab.jsonl"]),
        "g": (["g"], ["g.jsonl"]),
    }


def test_settings_move_the_folders_and_order_a_sets_policies(repo):
    settings = (
        "policies: p\ncorpora: c\nsets:\n  s:\n    policies: [p/z.policy, p/a*]\n    corpora: [c/*.jsonl]\n"
    )
    files = dict.fromkeys(["p/a.policy", "p/z.policy", "p/own.policy", "c/one.jsonl", "c/own/two.jsonl"], "")
    assert sets(repo, files | {SETTINGS: settings, "policies/ignored.policy": "("}) == {
        "s": (["z", "a"], ["one.jsonl"]),
        "own": (["own"], ["one.jsonl", "own/two.jsonl"]),
    }


def a_set(policies, more=""):
    return {SETTINGS: f"sets:\n  s:\n    policies: [{policies}]\n{more}"}


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (
            a_set("policies/finanse.policy"),
            "matches no policy\n  hint: did you mean `policies/finance.policy`?",
        ),
        (a_set(POLICY, "    corpora: [corpus/*.jsonl]\n"), "`corpus/*.jsonl` matches no corpus"),
        (a_set(POLICY, "    reveiw: {}\n"), ".github/kernos.yml:4:5: unknown key `reveiw`"),
        (
            a_set(POLICY, "    review: {approver: boss}\n"),
            'expected role("name"), user("id") or team("org/slug")',
        ),
        (a_set(POLICY, "    review: {sla: 24}\n"), "expected a duration"),
        (a_set(POLICY, "    review: {sla: 999d}\n"), "at most 366d"),
        (a_set("../x.policy"), "inside the repository"),
        ({SETTINGS: 'sets: {"": {policies: policies}}'}, "a set needs a name"),
        (a_set(""), "a set needs `policies`"),
        (a_set("policies/*") | {"policies/g.constraints.yml": GRANT}, "mixes rule policies and constraint"),
        (
            a_set("policies/*.yml") | {f"policies/{n}.constraints.yml": GRANT for n in "gh"},
            "holds 2 constraint",
        ),
        ({SETTINGS: "prove: no\n"}, "expected true or false"),
        ({SETTINGS: "prove: true\nprove: false\n"}, ".github/kernos.yml:2:"),
        ({SETTINGS: "policies: polices\n"}, "holds no policies"),
        ({"policies/other.policy": 'policy "finance"'}, "two policies are named `finance`"),
        ({"policies/other.policy": 'policy "a..b"'}, "cannot be part of a git tag"),
        ({"policies/other.policy": 'policy "finance/v1"'}, "cannot be part of a git tag"),
        ({"policies/my rules.policy": ""}, "cannot be part of a git tag"),
        ({"policies/directory.json": '{"users": {"u": {"role": 5}}}'}, "user 'u': Expected `str | null`"),
        ({"policies/directory.json": '{"users": {"u": {}, "u": {}}}'}, "is repeated"),
        ({"policies/directory.json": '{"users": {},\n}'}, "policies/directory.json:"),
    ],
)
def test_a_wrong_layout_is_an_error_that_names_the_cause(repo, files, message):
    assert message in refusal(repo, FINANCE, files)


@pytest.mark.parametrize(
    "path",
    [
        "policies/readme-bot.polcy",
        "Policies/new.policy",
        "policies/new.policy.txt",
        "policies/hotel.yml",
        "corpora/x.csv",
        "corpora/x.policy",
        ".github/kernos.yaml",
    ],
)
def test_a_file_that_looks_meant_for_us_gets_a_warning(repo, path):
    impact = change(repo, FINANCE, {path: "x", "policies/README.md": "x", "corpora/.gitkeep": ""})
    assert [warning.headline for warning in impact.warnings] == [f"{path}: this file is not read"]
    assert impact.changed_files == (path,)


@pytest.mark.parametrize("head", ["change", None])
@pytest.mark.parametrize("path", [POLICY, "corpora/more", SETTINGS, ".github"])
def test_a_symbolic_link_is_refused(repo, path, head):
    repo.commit(FINANCE)
    repo.branch("change")
    link = repo.path / path
    link.parent.mkdir(exist_ok=True)
    link.unlink(missing_ok=True)
    link.symlink_to("elsewhere")
    if head:
        repo.commit({})
    done = repo.cli("diff", *(["--head", head] if head else []))
    assert (done.returncode, done.stderr.partition("\n")[0]) == (
        2,
        f"{path}: a symbolic link is not followed here",
    )


def test_a_name_fits_a_tag_exactly_if_libgit2_takes_the_tag():
    chance, printable = random.Random(12), [chr(code) for code in range(32, 127)]
    pieces = [*"aaab//..@{}-_é\u65e5", ".lock", ".LOCK", "lock", "HEAD"]
    names = ["", *(form.format(each) for each in printable for form in ("{}", "a{}", "{}a", "a{}a"))]
    names += ("".join(chance.choices(pieces, k=chance.randint(1, 6))) for _ in range(20_000))
    valid = {name for name in names if pygit2.reference_is_valid_name(f"refs/tags/policy/{name}/v1")}
    assert set(filter(fits_a_tag, names)) == valid
    assert 1000 < len(valid) < len(set(names)) - 1000


def test_a_submodule_is_refused(repo):
    first = repo.commit(FINANCE)
    repo.branch("change")
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{first},policies/shared")
    repo.git("commit", "-qm", "Add a submodule")
    done = repo.cli("diff", "--head", "change")
    assert (done.returncode, done.stderr.partition("\n")[0]) == (
        2,
        "policies/shared: a submodule is not followed here",
    )


def test_a_change_to_other_files_changes_nothing(repo):
    impact = change(repo, FINANCE, {"README.md": "x", "src/a.policy": "("})
    assert (impact.changed_files, impact.items, impact.sets) == ((), (), ())
    repo.commit(RAISED)
    assert assessed(repo).changed_files == (POLICY,)
