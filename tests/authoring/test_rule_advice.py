import json

import pytest

from tests.support.repos import jsonl, payment

POLICY, CORPUS = "policies/p.policy", "corpora/p.jsonl"
CASES = [
    payment(10, risk=3, vendor={"country": "PT"}, note=None, data_classes=["personal"]),
    payment(20, kind="invoice.read", mixed=1),
    payment(30, kind="file.get", mixed="one"),
]
CONTEXT = {
    CORPUS: jsonl(CASES),
    "policies/directory.json": json.dumps({"users": {"u-1": {"role": "finance_admin"}}}),
}
ASK = "require approval when action.amount > 5 -> approver:"

# A rule, then the code, the underlined text and a part of the hint of its one warning.
MISTAKES = [
    ("deny when action.ammount > 5", "unknown-field", "action.ammount", "`action.amount`"),
    ("deny when amount > 5", "unknown-field", "amount", "`action.amount`"),
    ('deny when run.autonomy == "observe"', "unknown-field", "run.autonomy", "`run.remit.autonomy`"),
    ("deny when action.rsk > 2", "unknown-field", "action.rsk", "`action.risk`"),
    ('deny when action.vendr.country == "PT"', "unknown-field", "action.vendr.country", "vendor.country"),
    ("deny when action.currency == GBP", "unknown-field", "GBP", '"GBP"'),
    ("deny when action.writes_to_system_of_record == True", "unknown-field", "True", "`true`"),
    ("deny when action.touches_path", "unknown-field", "action.touches_path", "call it"),
    (f"{ASK} run.requested_by.manger", "unknown-field", "run.requested_by.manger", ".manager`"),
    ('deny when action.amount > "5"', "type-mismatch", 'action.amount > "5"', "without quotes"),
    ('deny when action.risk == "3"', "type-mismatch", 'action.risk == "3"', "without quotes"),
    ("deny when run.bundle.version != 2", "type-mismatch", "run.bundle.version != 2", '"2"'),
    ('deny when action.paths == "a"', "type-mismatch", 'action.paths == "a"', '"a" in action.paths'),
    ('deny when "a" in action.summary', "type-mismatch", '"a" in action.summary', "`==`"),
    ('deny when action.amount in [1, "2"]', "type-mismatch", '"2"', "without quotes"),
    ("deny when action.amount + action.kind > 1", "type-mismatch", "action.kind", "numbers"),
    (f"{ASK} action.amount", "type-mismatch", "action.amount", "user's id"),
    ('deny when action.kind == "a" or "b"', "constant-condition", '"b"', "in ["),
    ('deny when run.remit.autonomy == "autonomus"', "unknown-autonomy", '"autonomus"', '"autonomous"'),
    ('deny when run.remit.autonomy in ["observe", "full"]', "unknown-autonomy", '"full"', "supervised"),
    ('deny when run.remit.autonomy > "propose"', "autonomy-order", 'run.remit.autonomy > "propose"', "list"),
    ("deny when action.touches_path()", "call-argument", "action.touches_path()", "one string"),
    ('deny when action.touches_path(["a", "b"])', "call-argument", '["a", "b"]', "`or`"),
    ('deny when run.remit.grants("a", "b", "c")', "call-argument", '"b", "c"', "`or`"),
    ('deny when action.kind == "payment.*"', "literal-wildcard", '"payment.*"', "list the kinds"),
    ('deny when action.touches_path("*.{a,b}")', "literal-wildcard", '"*.{a,b}"', "`or`"),
    ('deny when action.kind == "payment.isue"', "misspelt-value", '"payment.isue"', '"payment.issue"'),
    ('deny when action.currency == "usd"', "misspelt-value", '"usd"', '"USD"'),
    ('deny when action.touches_data_class("persnal")', "misspelt-value", '"persnal"', '"personal"'),
    ('deny when action.target == "pr\u043ed"', "deceptive-character", '"pr\u043ed"', "type it again"),
    ("deny when action.amount > 9 and action.amount < 5", "never-matches", None, "`or`"),
    ('deny when (action.target) == "a" and (action.target) == "b"', "never-matches", None, "`or`"),
    ('deny when action.kind == "a" and action.kind == "b"', "never-matches", None, "`or`"),
    (f'{ASK} role("finance_admn")', "unknown-approver", 'role("finance_admn")', "`finance_admin`"),
    (f'{ASK} user("u-1"), escalate_to: user("nobody")', "unknown-approver", 'user("nobody")', "add the user"),
    ('deny when run.requested_by.role == "x"', "kernel-refuses", "run.requested_by.role", "evaluated here"),
]
SOUND = [
    "deny when action.risk > 2",
    'deny when action.vendor.country in ["PT", "ES"]',
    "deny when action.vendor != null",
    'deny when action.note == "only ever null in the corpus"',
    'deny when action.mixed == "one" or action.mixed > 0',
    "deny when action.amount == null or action.target != null",
    'deny when action.kind == "vendor.update"',
    'deny when action.kind == "file.set"',
    'deny when action.kind in ["payment.issue", "payment.issued"]',
    'deny when action.currency == "AUD"',
    'deny when action.summary == "run.requested_by.role"',
    'deny when action.target in ["Z\u00fcrich", "\u041c\u043e\u0441\u043a\u0432\u0430", "\u6771\u4eac"]',
    'deny when "pii" in run.remit.grants and action.paths != []',
    "deny when action.touches_data_class(run.department)",
    "deny when action.amount - action.risk > -5",
    "allow when true",
    "deny when action.amount != null and not (action.amount >= 0 or action.amount < 0)",
    "deny when action.amount >= 0 deny when action.amount < 0 deny when (action . amount) != null",
    'deny when run.remit.autonomy and not run.remit.autonomy in ["observe", "propose", "supervised", '
    '"autonomous"]',
    f"{ASK} run.requested_by.manager, escalate_to: reporting_line",
    f'{ASK} role("finance_admin"), escalate_to: user("u-1")',
]


@pytest.mark.parametrize(("rule", "code", "underlined", "hint"), MISTAKES)
def test_a_mistake_gets_one_warning_with_its_place_and_a_hint(repo, run, rule, code, underlined, hint):
    repo.write(CONTEXT | {POLICY: f"# kernos: ignore unguarded-field\n{rule}\n"})
    done = run("check")
    headline, excerpt, carets, said, total = done.stdout.splitlines()
    assert headline.startswith(f"{POLICY}:2:{carets.index('^') - 1}: warning: ")
    assert headline.endswith(f"[{code}]")
    assert excerpt[carets.index("^") : len(carets)] == (underlined or rule.removeprefix("deny when "))
    assert hint in said
    assert (total, done.exit_code) == ("1 warning in 3 files", 1)


@pytest.mark.parametrize("rule", SOUND)
def test_a_sound_rule_raises_no_alarm(findings, rule):
    assert findings(CONTEXT | {POLICY: rule}) == []


def test_a_field_that_only_the_last_row_carries_is_known(findings):
    rows = jsonl([*[payment(1)] * 9000, payment(1, a={"b": {"c": {"d": {"e": 1}}}})])
    assert findings({POLICY: "deny when action.a.b.c.d.e > 0", CORPUS: rows}) == []


def test_a_shadowed_rule_names_those_that_take_its_cases(findings):
    policy = "allow when action.amount in [1, 20]\ndeny when action.amount > 9\ndeny when action.amount < 2\n"
    [found] = findings({POLICY: policy})
    assert (found["code"], found["line"]) == ("shadowed", 1)
    assert "line 2 and line 3" in found["message"]
    assert findings({}, "--no-prove") == []
    assert findings({".github/kernos.yml": "prove: false"}) == []


def test_a_shared_rule_is_shadowed_only_if_it_is_so_in_every_set(findings):
    files = {
        POLICY: "allow when action.amount > 9",
        "policies/strict.policy": "deny when action.amount > 5",
        "policies/lax.policy": "deny when action.amount > 50",
    }
    strict = f"sets:\n  one: {{policies: [{POLICY}, policies/strict.policy]}}\n"
    [found] = findings(files | {".github/kernos.yml": strict})
    assert "policies/strict.policy:1" in found["message"]
    lax = f"  two: {{policies: [{POLICY}, policies/lax.policy]}}\n"
    assert findings({".github/kernos.yml": strict + lax}) == []


def test_a_byte_order_mark_is_warned_of_and_moves_no_column(findings):
    found = findings({POLICY: "\ufeffdeny when action.ammount > 5\r\n"})
    assert [(each["code"], each["column"]) for each in found] == [
        ("kernel-refuses", 1),
        ("unknown-field", 11),
    ]


def test_a_comment_waives_the_codes_that_it_names_on_one_line(findings):
    policy = (
        "deny when action.x > 1  # kernos: ignore unknown-field\n"
        "# kernos: ignore shadowed, unknown-field\n"
        "# The export lacks it so far.\n"
        "deny when action.x > 2\n"
        "deny when action.y > 1  # kernos: ignore shadowed\n"
    )
    assert [(each["line"], each["code"]) for each in findings({POLICY: policy})] == [(5, "unknown-field")]


def test_without_a_directory_no_approver_is_doubted(findings):
    assert findings({POLICY: f'{ASK} role("anyone")'}) == []
