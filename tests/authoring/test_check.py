import gzip
import json
import re
import shutil
from pathlib import Path

import jsonschema
import pytest
import yaml

from kernos_gitops.authoring.check import MOST_A_FILE
from kernos_gitops.authoring.codes import CODES
from tests.support.repos import FINANCE, ROOT, jsonl, limit_policy, payment, run_cli

POLICY, CORPUS = FINANCE
SETTINGS, DIRECTORY = ".github/kernos.yml", "policies/directory.json"
TYPO = "deny when action.ammount > 5\n"


def places(found):
    return [(each["file"], each["line"], each["severity"], each["code"]) for each in found]


def users(**people):
    return json.dumps({"users": people}, indent=1)


def test_our_examples_have_no_findings(repo):
    for folder in "policies", "corpora":
        shutil.copytree(ROOT / folder, repo.path / folder)
    done = repo.cli("check")
    assert (done.returncode, done.stdout) == (0, "No findings in 16 files\n")


def test_every_broken_file_is_reported_in_one_run(findings):
    files = {
        "policies/a.policy": "\ndeny when action.amount = 5",
        "policies/b.constraints.yml": "action: x.y\nconstraints: []\n",
        "policies/c.policy": TYPO,
        "policies/d.polcy": "",
        DIRECTORY: "{",
        "corpora/a.jsonl": "{}\n{\n",
    }
    assert places(findings(files)) == [
        ("corpora/a.jsonl", 2, "error", "invalid"),
        ("policies/a.policy", 2, "error", "invalid"),
        ("policies/b.constraints.yml", 2, "error", "invalid"),
        ("policies/c.policy", 1, "warning", "unknown-field"),
        ("policies/d.polcy", None, "warning", "unread-file"),
        (DIRECTORY, 1, "error", "invalid"),
    ]


def test_broken_settings_are_an_error(findings):
    assert places(findings(FINANCE | {SETTINGS: "revew: {}"})) == [(SETTINGS, 1, "error", "invalid")]


def test_a_corpus_that_no_set_replays_is_still_validated(findings):
    files = {SETTINGS: f"sets:\n  s: {{policies: {POLICY}, corpora: {CORPUS}}}", "corpora/x.jsonl": "{"}
    assert [each["code"] for each in findings(FINANCE | files)] == ["unread-file", "invalid"]


def test_a_broken_corpus_makes_no_field_unknown(findings):
    files = {POLICY: "deny when action.risk > 1", CORPUS: "{\n" + jsonl([payment(1, risk=2)])}
    assert places(findings(files, POLICY)) == [(CORPUS, 1, "error", "invalid")]


def test_a_named_file_keeps_its_context_and_hides_the_others(repo, findings):
    files = {POLICY: "deny when action.risk > 1", CORPUS: jsonl([payment(1, risk=2)])}
    assert findings(files | {"policies/other.policy": TYPO}, POLICY) == []
    assert len(findings({}, "policies/")) == 1
    done = run_cli("check", "other.policy", cwd=repo.path / "policies")
    assert done.stdout.startswith("policies/other.policy:1:11: warning")


def test_plain_files_need_no_repository(tmp_path):
    (tmp_path / "p.policy").write_text(
        limit_policy(5) + "deny when action.risk == 1 or not action.amount >= 0"
    )
    (tmp_path / "rows.jsonl").write_text(jsonl([payment(1, risk=2)]))
    (tmp_path / "directory.json").write_text(users(u={"role": "clerk"}))

    def codes(*args, **env):
        return re.findall(r"\[([a-z-]+)\]$", run_cli("check", *args, cwd=tmp_path, env=env).stdout, re.M)

    assert codes("p.policy") == ["unknown-field"]
    assert codes("p.policy", "--corpus", "rows.jsonl", KERNOS_DATA=str(tmp_path)) == ["unknown-approver"]
    assert codes("p.policy", "rows.jsonl", "--directory", "directory.json") == ["unknown-approver"]
    assert codes(".") == ["unknown-approver"]


@pytest.mark.parametrize(
    ("args", "said"),
    [((), "kernos-gitops init"), (("gone.policy",), "gone.policy: No such"), (("a.txt",), "they end in")],
)
def test_nothing_to_check_is_no_pass(repo, args, said):
    repo.commit({"a.txt": ""})
    done = repo.cli("check", *args)
    assert (done.returncode, done.stdout) == (2, "")
    assert said in done.stderr


def test_settings_without_a_policy_are_an_error_that_names_where_the_policies_are(repo, findings):
    repo.commit({SETTINGS: "self_review: true\n", "policy/finance.policy": limit_policy(5000)})
    for args in [(), (".",), (SETTINGS,)]:
        [found] = findings({}, *args)
        assert (found["file"], found["severity"], found["code"]) == (SETTINGS, "error", "invalid")
        assert "`policies: policy`" in found["hint"]
    assert findings({SETTINGS: "policies: policy\n"}) == []


@pytest.mark.parametrize(
    ("files", "cure"),
    [
        ({SETTINGS: "prove: true\n"}, "kernos-gitops init"),
        ({SETTINGS: "policies: rules\n", "rules/directory.json": users()}, "kernos-gitops init"),
        ({SETTINGS: "prove: true\n", "finance.policy": TYPO}, "top of the repository: move"),
    ],
)
def test_settings_without_a_folder_of_policies_are_no_pass(findings, files, cure):
    [found] = findings(files)
    assert (found["severity"], cure in found["hint"]) == ("error", True)


def test_each_reporting_cycle_is_warned_of_once(findings):
    people = users(a={"manager": "b"}, b={"manager": "c"}, c={"manager": "b"}, d={"manager": "d"})
    found = findings({DIRECTORY: people})
    assert [(each["line"], each["message"].partition(": ")[2]) for each in found] == [
        (6, "b -> c -> b"),
        (12, "d -> d"),
    ]


def test_a_missing_manager_is_a_warning_only_if_it_looks_like_a_slip(findings):
    found = findings({DIRECTORY: users(director={"manager": "board"}, clerk={"manager": "directr"})})
    assert [(each["severity"], each["code"]) for each in found] == [
        ("note", "unknown-manager"),
        ("warning", "unknown-manager"),
    ]


@pytest.mark.parametrize(
    ("first", "last"),
    [
        ("", ', "z": {"notes": {"a": {"manager": "x"}}}}'),
        ("", '}, "teams": {"a": {"manager": "x"}, "b": {}}'),
        ("", '}, "a": {}, "old": [{"users": {"a": {}, "b": {"manager": "x"}}}]'),
        ('"a": {}, "note": "\\"users\\": {[", "rate": [1.5, NaN],', "}"),
    ],
)
def test_a_finding_in_the_directory_is_at_its_user_whatever_else_has_that_name(findings, first, last):
    lines = [
        f'\ufeff{{{first} "users": {{',
        '"\\u0061": {"manager": "a"},',
        '"b": {"role": "manager", "former": {"manager": "a"},',
        '  "manager": "gone", "more": {"manager": "a"}}',
        f"{last}}}",
    ]
    found = findings({DIRECTORY: "\r\n".join(lines)})
    assert [(each["code"], each["line"], each["column"]) for each in found] == [
        ("reporting-cycle", 2, 1),
        ("unknown-manager", 4, 14),
    ]


def test_of_two_directories_findings_are_in_the_one_that_is_used(findings):
    spare = "policies/Directory.json"
    found = findings({DIRECTORY: users(a={"manager": "a"}), spare: users(b={}, a={})})
    assert places(found) == [(spare, None, "error", "invalid"), (DIRECTORY, 3, "warning", "reporting-cycle")]


def test_an_approver_in_the_settings_needs_a_user_with_a_login(findings):
    settings = (
        'review: {approver: role("finance_admin"), escalate_to: reporting_line}\n'
        f'sets:\n  s:\n    policies: {POLICY}\n    review: {{sla: 1h, escalate_to: user("gone")}}\n'
    )
    login, absent = findings(FINANCE | {SETTINGS: settings, DIRECTORY: users(u={"role": "finance_admin"})})
    assert (login["line"], login["column"], absent["line"]) == (1, 20, 5)
    assert "no `github` login" in login["message"]
    assert "no user `gone`" in absent["message"]
    assert findings({DIRECTORY: users(gone={"role": "finance_admin", "github": "login"})}) == []


def test_a_file_full_of_mistakes_lists_the_first_and_says_so(findings):
    found = findings({POLICY: "".join(f"deny when action.field{n} > 1\n" for n in range(2000))})
    assert [each["line"] for each in found] == [*range(1, MOST_A_FILE + 1), None]
    assert found[-1]["code"] == "too-many"


def test_users_text_cannot_steer_the_terminal_or_forge_a_line(repo, run):
    people = '{"users": {"a\\n\\u001b[2J": {"manager": "x"}}}'
    repo.write({POLICY: 'require approval when true -> approver: role("x\\nNo findings")', DIRECTORY: people})
    output = run("check").stdout
    assert "\x1b" not in output
    assert "\nNo findings" not in output
    assert len(json.loads(run("check", "--format", "json").stdout)["findings"]) == 2


def test_sarif_is_valid_and_holds_every_finding(repo, run, findings):
    schema = json.loads(
        gzip.decompress((Path(__file__).parent / "sarif/sarif-2.1.0-rtm.5.json.gz").read_bytes())
    )
    validate = jsonschema.validators.validator_for(schema)(schema).validate
    repo.write(FINANCE)
    validate(json.loads(run("check", "--format", "sarif").stdout))
    files = {
        "policies/a b#\u00e9.policy": f'policy "a"\n{TYPO}',
        "policies/broken.policy": "deny",
        CORPUS: jsonl([payment("5")]),
    }
    found = findings(files, slips=True)
    log = json.loads(run("check", "--format", "sarif").stdout)
    validate(log)
    results = log["runs"][0]["results"]
    assert [(r["ruleId"], r["level"]) for r in results] == [(f["code"], f["severity"]) for f in found]
    assert [r["level"] for r in results] == ["note", "warning", "error", "note"]
    assert results[1]["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "policies/a%20b%23%C3%A9.policy"},
        "region": {"startLine": 2, "startColumn": 11, "endColumn": 25},
    }
    results[0]["level"] = "notice"
    with pytest.raises(jsonschema.ValidationError):
        validate(log)


def test_the_manual_lists_every_code():
    page = (ROOT / "docs/authoring.md").read_text()
    assert re.findall(r"^\| `([a-z-]+)` \| (?:error|warning|note)", page, re.M) == list(CODES)


def test_the_hook_runs_for_each_governed_file_and_fails_on_a_typo(repo):
    [hook] = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    governed = [POLICY, CORPUS, SETTINGS, DIRECTORY, "p/h.constraints.yaml", "corpora/a.json", "c/a.jsonl.gz"]
    governed += ["p/a.guarantees.yml", "p/a.guarantees.yaml"]
    assert [name for name in [*governed, "README.md", "a.json"] if re.search(hook["files"], name)] == governed
    repo.write({POLICY: TYPO})
    assert repo.cli(*hook["entry"].split()[1:]).returncode == 1


def test_a_count_that_a_loosening_can_lower_is_a_warning(findings):
    review = "review:\n  tightens: {approvals: 3}\n  reroutes: {approvals: 2}\n  loosens: {approvals: 2}\n"
    found = findings(FINANCE | {".github/kernos.yml": review})
    assert [(each["code"], each["line"]) for each in found] == [("weak-loosening", 2)]
