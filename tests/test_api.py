"""The Python interface gives what the commands print, and raises what they report."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from decimal import Decimal

import pytest

import kernos_gitops
from kernos_gitops import InputError, OutsideError, diff, load
from tests.support.repos import FINANCE, ROOT, clean_env, limit_policy, payment, run_cli

POLICY = "policies/finance.policy"
EXAMPLES = {
    "finance": ["finance.policy"],
    "support": ["platform.policy", "support.policy", "finance.policy"],
    "hotel-booking": ["hotel-booking.constraints.yml"],
    "subscription": ["subscription.constraints.yml"],
}


@pytest.fixture(autouse=True)
def silent(capfd, monkeypatch):
    monkeypatch.delenv("KERNOS_DATA", raising=False)
    yield
    assert capfd.readouterr() == ("", "")


@pytest.fixture
def released(repo):
    """Version 1 has the limit 5,000, and the working tree 10,000."""
    repo.commit(FINANCE)
    assert repo.cli("release", "--baseline").returncode == 0
    repo.write({POLICY: limit_policy(10000)})
    return repo


def example(name):
    paths = [f"policies/{file}" for file in EXAMPLES[name]]
    cases = list(map(json.loads, (ROOT / f"corpora/{name}.jsonl").read_text().splitlines()))
    return paths, cases, load(*paths, repository=ROOT, directory="policies/directory.json")


@pytest.mark.parametrize("name", EXAMPLES)
def test_decide_returns_what_eval_prints(name):
    paths, cases, policy = example(name)
    options = ["--json", f"--corpus=corpora/{name}.jsonl", "--directory=policies/directory.json"]
    printed = run_cli("eval", *options, *(f"--policy={path}" for path in paths), cwd=ROOT).stdout
    results = list(map(policy.decide, cases))
    assert results == list(map(json.loads, printed.splitlines()))
    assert len({result["decision"] for result in results}) > 1


@pytest.mark.parametrize("name", ["support", "hotel-booking"])
def test_threads_share_a_policy(name):
    _, cases, policy = example(name)
    expected, interval = list(map(example(name)[2].decide, cases)), sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(8) as pool:
            results = list(pool.map(lambda _: list(map(policy.decide, cases)), range(64)))
    finally:
        sys.setswitchinterval(interval)
    assert results == [expected] * 64


def test_changing_a_result_changes_no_later_one(released):
    policy = load("finance@1", repository=released.path)
    policy.decide(payment(7000))["approver"]["value"] = "nobody"
    assert policy.decide(payment(7000))["approver"]["value"] == "finance_admin"


def test_policies_may_be_paths_or_a_list(released):
    absolute = released.path / POLICY
    for policy in load(absolute), load([absolute]), load((POLICY,), repository=released.path):
        assert policy.decide(payment(7000))["decision"] == "allow"


@pytest.mark.parametrize(
    "name", ["finance", "finance@1", "finance@v1", "policy/finance/v1", "refs/tags/policy/finance/v1"]
)
def test_a_version_has_the_same_names_everywhere(released, name):
    (released.path / "finance").mkdir()
    assert load(name, repository=released.path).decide(payment(7000))["rule"] == "finance@1#0"
    assert released.cli("prove", "--a", name, "--b", POLICY).stdout.startswith("differs")
    assert released.cli("verify", name).stdout == "policy/finance/v1: verified\n"


@pytest.mark.parametrize("number", [1, 2])
def test_a_policy_that_is_named_like_a_version_does_not_take_its_place(repo, number):
    name = f"finance@{number}"
    repo.commit(FINANCE | {f"policies/{name}.policy": "", "policies/team@1.policy": ""})
    assert repo.cli("release", "--baseline").returncode == 0
    for done in repo.cli("verify", name), repo.cli("prove", "--a", name, "--b", POLICY):
        assert (done.returncode, f"`{name}` is ambiguous" in done.stderr) == (2, True)
    for clear in f"policy/{name}/v1", "policy/finance/v1", "team@1":
        assert repo.cli("verify", clear).returncode == 0


@pytest.mark.parametrize(
    "name", ["broken.policy", "gone.policy", "policies", "notes.txt", "finance@2", "policy/finance/v2"]
)
def test_a_bad_policy_raises_what_the_command_prints(released, name):
    released.write({"broken.policy": "allow when true\ndeny when 1 >\n", "notes.txt": ""})
    done = released.cli("eval", "--policy", name, "--corpus", "corpora/finance.jsonl")
    with pytest.raises(InputError) as raised:
        load(name, repository=released.path)
    assert (done.returncode, done.stderr) == (2, f"{raised.value}\n")
    assert raised.value.problems[0].file == name


def test_nothing_is_loaded_by_accident(released):
    for nothing in (), ([],):
        with pytest.raises(InputError, match="no policy is named"):
            load(*nothing)
    with pytest.raises(InputError, match="no such folder"):
        load("finance@1", repository=released.path / "typo")
    with pytest.raises(InputError, match=r"^users\.json: No such file"):
        load(POLICY, repository=released.path, directory="users.json")
    with pytest.raises(InputError, match="stands alone"):
        load(
            [f"policies/{name}.constraints.yml" for name in ("subscription", "hotel-booking")],
            repository=ROOT,
        )


def nested(depth):
    case = {}
    for _ in range(depth):
        case = {"a": case}
    return case


@pytest.mark.parametrize("name", ["finance", "hotel-booking"])
@pytest.mark.parametrize(
    ("case", "cause"),
    [
        (payment(float("nan")), "not plain JSON"),
        (payment(float("inf")), "not plain JSON"),
        (payment(Decimal(7000)), "not plain JSON.*Decimal"),
        (payment(1, due=date(2026, 1, 1)), "not plain JSON.*date"),
        (payment(1, summary="x" * 2**20), "longer than the limit"),
        (nested(400), "nested deeper than the limit"),
        (nested(20_000), "nested deeper than the limit"),
    ],
    ids=range(7),
)
def test_a_case_that_no_corpus_could_hold_is_refused(name, case, cause):
    with pytest.raises(InputError, match=cause):
        example(name)[2].decide(case)


@pytest.mark.parametrize(
    ("case", "cause"),
    [('{"action": {}}', "a JSON object"), (None, "a JSON object"), (payment(1, kind="\ud83d"), "surrogate")],
    ids=range(3),
)
def test_json_that_is_no_case_is_never_allowed(case, cause):
    with pytest.raises(InputError, match=cause):
        example("finance")[2].decide(case)
    assert example("hotel-booking")[2].decide(case)["can_execute"] is False


def test_diff_returns_what_the_command_prints(released):
    released.write({"elsewhere/stray.policy": ""})
    report = diff(repository=released.path)
    assert report == released.report()
    assert (report["counts"]["flips"], len(report["warnings"])) == (4, 1)
    released.branch("topic")
    released.commit({})
    options = "--base", "main", "--head", "topic", "--no-prove"
    assert diff("main", "topic", repository=released.path, prove=False) == released.report(*options)


@pytest.mark.parametrize("revisions", [{"base": "typo"}, {"base": "main", "head": "main"}, {}])
def test_diff_raises_what_the_command_prints(released, revisions):
    released.write({"corpora/finance.jsonl": "{}\n{oops\n"})
    done = released.cli("diff", *(f"--{key}={value}" for key, value in revisions.items()))
    with pytest.raises(InputError) as raised:
        diff(**revisions, repository=released.path)
    assert (done.returncode, done.stderr) == (2, f"{raised.value}\n")


def test_a_failure_of_git_is_an_outside_error(released):
    blob = released.git("rev-parse", f"main:{POLICY}")
    (released.path / ".git/objects" / blob[:2] / blob[2:]).unlink()
    with pytest.raises(OutsideError, match="a git object is missing"):
        diff(repository=released.path)


def test_the_import_is_light_and_deciding_needs_no_solver():
    program = """if True:
        import sys, kernos_gitops
        print(*(name for name in sys.modules if name.startswith(("kernos_gitops", "pygit2", "lark"))))
        for name in "finance.policy", "subscription.constraints.yml":
            kernos_gitops.load(f"policies/{name}").decide({})
        print(*sys.modules.keys() & {"z3", "click", "httpx", "jinja2", "rich"})"""
    done = subprocess.run([sys.executable, "-c", program], cwd=ROOT, env=clean_env(), capture_output=True)
    assert (done.stdout, done.stderr) == (b"kernos_gitops\n\n", b"")


def test_every_exported_name_exists_and_is_in_the_manual():
    page = (ROOT / "docs/python.md").read_text().partition("## Reference")[2]
    assert all(getattr(kernos_gitops, name) and f"`{name}" in page for name in kernos_gitops.__all__)
    assert not hasattr(kernos_gitops, "Analysis")
