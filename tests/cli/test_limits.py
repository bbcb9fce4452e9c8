"""Past a limit comes exit 2, from a process that is killed if it takes much memory or processor time."""

import gzip
import json
import resource

import pytest

from kernos_gitops.core import limits
from tests.impact.changes import CORPUS, DIRECTORY, POLICY, RAISED, SETTINGS
from tests.support.repos import FINANCE, jsonl, payment

MIB = limits.MIB
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))
GRANT = "policies/g.constraints.yml"


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (700 * MIB,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))


def diff(repo, files, *options):
    repo.commit(FINANCE)
    repo.branch("change")
    repo.commit(RAISED | files)
    return repo.cli("diff", "--head", "change", "--format", "json", *options, preexec_fn=capped, timeout=300)


def unpacking_to(mebibytes, piece):
    return gzip.compress(piece * (MIB // len(piece))) * mebibytes


PAST = {
    "policy size": (POLICY, lambda: "#" * (2 * MIB + 1), "limit of 2 MiB"),
    "brackets": (POLICY, lambda: "deny when " + "(" * 500_000, "limit of 64"),
    "path": (POLICY, lambda: "deny when a" + ".a" * 64, "limit of 64 segments"),
    "prefixes": (POLICY, lambda: "deny when " + "not " * 400_000 + "a", "limit of 64"),
    "constraints size": (GRANT, lambda: "#" * (2 * MIB + 1), "limit of 2 MiB"),
    "constraints nesting": (GRANT, lambda: "a: " + "[" * 500_000, "64"),
    "constraints aliases": (GRANT, lambda: BOMB, "alias"),
    "settings size": (SETTINGS, lambda: "#" * (MIB + 1), "limit of 1 MiB"),
    "settings aliases": (SETTINGS, lambda: BOMB, "alias"),
    "directory size": (DIRECTORY, lambda: " " * (32 * MIB + 1), "limit of 32 MiB"),
    "directory nesting": (DIRECTORY, lambda: "[" * 500_000, "nested too deeply"),
    "row length": (CORPUS, lambda: jsonl([payment(1, summary="é" * MIB)]), "limit of 1 MiB"),
    "row nesting": (CORPUS, lambda: '{"a":' + "[" * 100_000 + "]" * 100_000 + "}", "limit of 400"),
    "array nesting": ("corpora/x.json", lambda: "[" * 500_000, "limit of 400"),
    "endless row": ("corpora/x.jsonl.gz", lambda: unpacking_to(4096, b"x"), "limit of 1 MiB"),
    "endless spaces": ("corpora/x.jsonl.gz", lambda: unpacking_to(4096, b" "), "limit of 1 MiB"),
    "endless blank lines": ("corpora/x.jsonl.gz", lambda: unpacking_to(4096, b"\n"), "10,000,000 lines"),
    "packing": ("corpora/x.jsonl.gz", lambda: unpacking_to(4096, b" " * 65535 + b"\n"), "limit of 250 times"),
    "endless tiny rows": ("corpora/x.jsonl.gz", lambda: unpacking_to(4096, b"{} \n"), "limit of"),
    "endless array": ("corpora/x.json.gz", lambda: unpacking_to(4096, b"{}, "), "limit of"),
    "array of tiny rows": (
        "corpora/x.json.gz",
        lambda: gzip.compress(b"[" + b"{}," * 60_000_000 + b"{}]"),
        "limit of",
    ),
}


@pytest.mark.parametrize("name", PAST)
def test_past_a_limit_the_file_and_the_limit_are_named(repo, name):
    path, content, words = PAST[name]
    done = diff(repo, {path: content()})
    assert (done.returncode, done.stdout) == (2, ""), done.stderr
    assert done.stderr.startswith(f"{path}:")
    assert words in done.stderr


def test_a_row_at_the_limits_is_decided(repo):
    deep = json.loads("[" * (limits.ROW_NESTING - 2) + "]" * (limits.ROW_NESTING - 2))
    row = jsonl([payment(7000, x=deep, summary="")])
    row = row.replace('"summary": "', '"summary": "' + "[" * (limits.ROW_BYTES - len(row)))
    policy = RAISED[POLICY] + "allow when action.x == action.x"
    done = diff(repo, {CORPUS: row, POLICY: policy}, "--no-prove")
    assert json.loads(done.stdout)["counts"]["flips"] == 5, done.stderr


def test_a_glob_of_many_stars_is_decided(repo):
    stars = f'deny when action.touches_path("{"*a" * 200}*b") or action.touches_path("{"**/a/" * 200}**/b/c")'
    cases = [payment(1, paths=[path]) for path in ("a" * 5000, "a/" * 5000, "a" * 5000 + "b")]
    done = diff(repo, {POLICY: FINANCE[POLICY] + stars, CORPUS: jsonl(cases)})
    assert [flip["line"] for item in json.loads(done.stdout)["items"] for flip in item["flips"]] == [3]


def test_a_flat_condition_of_5000_terms_is_replayed_and_proved(repo):
    listed = "deny when " + " or ".join(f'action.target == "vendor-{n}"' for n in range(5000))
    done = diff(repo, {POLICY: FINANCE[POLICY] + listed, CORPUS: jsonl([payment(1, target="vendor-4999")])})
    report = json.loads(done.stdout)
    assert (report["counts"]["flips"], {item["kind"] for item in report["items"]}) == (1, {"flips"})
