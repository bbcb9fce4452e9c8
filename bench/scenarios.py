"""This module says what is measured, and against what. Each scenario yields rows of the table."""

import gzip
import json
import runpy
import shutil
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

import kernos_gitops
from bench import overlap, rego, workload
from bench.commands import OURS, diff, flipped_lines, json_loop, opa_eval, opa_lines, report
from bench.import_scenario import import_bare_calls, import_calls, import_csv
from bench.measure import Command, Result, in_turns, seconds_per_call
from bench.repositories import ROOT, ROWS, WORK, Files, repository


@cache
def _rows() -> list[bytes]:
    return list(workload.rows(ROWS))


def _edited(
    name: str,
    edit: Callable[[list[workload.Rule]], list[workload.Rule]] = workload.two_limits_moved,
    rules: int = 200,
    corpora: Callable[[], Files] = lambda: {"corpora/main.jsonl": b"".join(_rows())},
    new_corpora: Callable[[], Files] = dict,
) -> Path:
    path, made = "policies/main.policy", workload.rules(rules)
    before, after = workload.policy(made), workload.policy(edit(made))
    return repository(name, lambda: ({path: before, **corpora()}, {path: after, **new_corpora()}))


def _against_loop(case: str, folder: Path, rounds: int, most: float, most_mib: int | None) -> Result:
    ours, loop = diff(folder, "--no-prove"), json_loop(folder)
    in_turns([ours, loop], rounds)
    case = f"{case} ({len(flipped_lines()):,} flips)"
    return Result(case, ours.seconds, "the loop", loop.seconds, most, ours.peak_mib(), most_mib)


def two_rules(rounds: int) -> Iterator[Result]:
    yield _against_loop("200,000 rows, two rules edited", _edited("two-rules"), rounds, 1.0, 300)


def opa(rounds: int) -> Iterator[Result]:
    ours, before = diff(_edited("two-rules"), "--no-prove"), workload.rules(200)
    peer = opa_eval(rego.module(*map(workload.in_rego, (before, workload.two_limits_moved(before)))), _rows())
    in_turns([ours, peer], min(rounds, 3))
    theirs = opa_lines()
    if not theirs or theirs != flipped_lines():
        raise SystemExit("OPA found other flips than we did")
    yield Result("200,000 rows, two rules edited", ours.seconds, "`opa eval`", peer.seconds, 1 / 20)


def rolling_corpus(rounds: int) -> Iterator[Result]:
    def rolled() -> Files:
        kept = [row for number, row in enumerate(_rows()) if number % 200]
        return {"corpora/main.jsonl": b"".join([*kept, *workload.rows(1000, seed=2)])}

    case = "the same, 1,000 rows added and 1,000 removed"
    yield _against_loop(case, _edited("rolling", new_corpora=rolled), rounds, 2.0, 500)


def every_rule(rounds: int) -> Iterator[Result]:
    yield _against_loop(
        "the same, every rule edited", _edited("every-rule", workload.all_edited), rounds, 5.0, 500
    )


def gzip_files(rounds: int) -> Iterator[Result]:
    def packed() -> Files:
        return {
            f"corpora/{n:02d}.jsonl.gz": gzip.compress(
                b"".join(workload.rows(100_000, seed=n)), compresslevel=6
            )
            for n in range(20)
        }

    yield _against_loop("2,000,000 rows in 20 gzip files", _edited("gzip", corpora=packed), rounds, 0.8, 500)


def many_policies(rounds: int) -> Iterator[Result]:
    def build() -> tuple[Files, Files]:
        made = {f"policies/team-{n}.policy": workload.rules(200, seed=n) for n in range(40)}
        before = {path: workload.policy(rules) for path, rules in made.items()}
        after = {path: workload.policy(workload.two_limits_moved(rules)) for path, rules in made.items()}
        return before | {"corpora/shared.jsonl": b"".join(_rows())}, after

    case = "40 policies of 200 rules on one corpus, all edited"
    yield _against_loop(case, repository("many-policies", build), rounds, 4.0, 500)


def twelve_rows(rounds: int) -> Iterator[Result]:
    folder = _edited("twelve", corpora=lambda: {"corpora/main.jsonl": b"".join(workload.rows(12))})
    ours, imports = diff(folder, "--no-prove"), Command([sys.executable, "-c", "import pygit2, lark"])
    in_turns([ours, imports], rounds * 3)
    yield Result("12 rows", ours.seconds, "`import pygit2, lark`", imports.seconds, 3.0)


def more_rules(rounds: int) -> Iterator[Result]:
    for words, name, edit in (
        ("two", "two-rules", workload.two_limits_moved),
        ("all", "every-rule", workload.all_edited),
    ):
        few = diff(_edited(name, edit), "--no-prove")
        many = diff(_edited(f"{name}-2000", edit, rules=2000), "--no-prove")
        in_turns([few, many], rounds)
        yield Result(f"2,000 rules, {words} edited", many.seconds, "200 rules", few.seconds, 10.0)


def every_rule_proved(rounds: int) -> Iterator[Result]:
    """Shows how far the prover's budget goes. It takes one round, and has no limit."""
    folder = _edited("every-rule-2000", workload.all_edited, rules=2000)
    replayed, proved = diff(folder, "--no-prove"), diff(folder)
    in_turns([replayed, proved], 1)
    found = report()
    edits = len(found["sets"][0]["edits"])
    unproven = sum(len(item["edits"]) for item in found["items"] if item["kind"] == "unproven")
    counts = f"{edits - unproven:,} edits decided, {unproven:,} `unproven`"
    case = f"every one of 2,000 rules edited, with the proof ({counts})"
    yield Result(case, proved.seconds, "without the proof", replayed.seconds, None)


def _in_named_sets(count: int) -> Path:
    """Returns a repository with a set, a policy and a corpus for each team. One team moves two limits."""

    def build() -> tuple[Files, Files]:
        before: dict[str, str | bytes] = {".github/kernos.yml": workload.named_sets(count)}
        for n in range(count):
            before[f"policies/team-{n}.policy"] = workload.policy(workload.rules(20, seed=n))
            before[f"corpora/team-{n}.jsonl"] = b"".join(workload.rows(200, seed=n))
        edited = workload.two_limits_moved(workload.rules(20, seed=0))
        return before, {"policies/team-0.policy": workload.policy(edited)}

    return repository(f"named-sets-{count}", build)


def named_sets(rounds: int) -> Iterator[Result]:
    few, many = diff(_in_named_sets(100)), diff(_in_named_sets(1000))
    in_turns([few, many], rounds)
    case = "1,000 named sets, one policy edited, with the proof"
    yield Result(case, many.seconds, "100 sets", few.seconds, 5.0)


def constraints(rounds: int) -> Iterator[Result]:
    def build() -> tuple[Files, Files]:
        path = "policies/hotel.constraints.yml"
        before = {
            path: workload.booking_policy(15000),
            "corpora/hotel.jsonl": b"".join(workload.bookings(ROWS)),
        }
        return before, {path: workload.booking_policy(20000)}

    case = "200,000 constraint cases, a cap raised"
    yield _against_loop(case, repository("constraints", build), rounds, 2.0, None)


def proofs(rounds: int) -> Iterator[Result]:
    folder = _edited("two-rules")
    for count, most in (200, 0.5), (2000, 5.0):
        before = workload.rules(count)
        (WORK / "a.policy").write_text(workload.policy(before))
        (WORK / "b.policy").write_text(workload.policy(workload.two_limits_moved(before)))
        arguments = ("prove", "--a", WORK / "a.policy", "--b", WORK / "b.policy", "--json")
        ours, loop = Command([*OURS, *arguments], WORK / "proof.json"), json_loop(folder)
        in_turns([ours, loop], rounds)
        proof = json.loads(ours.output.read_bytes())
        if proof["doubt"]:
            raise SystemExit(f"the proof is incomplete: {proof['doubt']}")
        case = f"`prove`, two of {count:,} rules edited ({len(proof['witnesses'])} causes)"
        yield Result(case, ours.seconds, "the loop", loop.seconds, most)
    ours, loop = diff(folder), json_loop(folder)
    in_turns([ours, loop], rounds)
    case = "200,000 rows, two rules edited, with the proof"
    yield Result(case, ours.seconds, "the loop", loop.seconds, 1.5, ours.peak_mib(), 400)


def decide(rounds: int) -> Iterator[Result]:
    """Times one call of the Python interface, as the mean over 10,000 cases. Each round has new ones."""
    for words, source, rows in (
        ("200 rules", workload.policy(workload.rules(200)), workload.rows),
        ("200 rules that overlap", overlap.policy(200), overlap.rows),
    ):
        (WORK / "decide.policy").write_text(source)
        policy, ours, loads = kernos_gitops.load(WORK / "decide.policy"), [], []
        for seed in range(rounds):
            lines = [row.decode() for row in rows(10_000, seed)]
            ours.append(seconds_per_call(policy.decide, list(map(json.loads, lines))))
            loads.append(seconds_per_call(json.loads, lines))
        case = f"one `decide` call, {words}"
        yield Result(case, statistics.median(ours), "`json.loads`", statistics.median(loads), 10.0)


def install(rounds: int) -> Iterator[Result]:
    target = WORK / "install"

    def empty() -> None:
        shutil.rmtree(target, ignore_errors=True)

    def new_environment() -> None:
        empty()
        subprocess.run([sys.executable, "-m", "venv", target], check=True)

    ours = Command([sys.executable, "-I", ROOT / "action/install.py", target], prepare=empty)
    wheels = WORK / "action-requirements.txt"
    WORK.mkdir(exist_ok=True)
    wheels.write_text(runpy.run_path(str(ROOT / "action/install.py"))["shares"](1)[0])
    pip = (target / "bin/pip", "install", "-qqq", "--no-cache-dir", "-r", wheels)
    plain = Command(pip, prepare=new_environment)
    in_turns([ours, plain], rounds)
    yield Result("the Action's cold install", ours.seconds, "`pip install`", plain.seconds, 0.5)


SCENARIOS = {
    each.__name__: each
    for each in (
        *(two_rules, opa, rolling_corpus, every_rule, gzip_files, many_policies, twelve_rows, more_rules),
        *(every_rule_proved, named_sets, constraints, proofs, decide, install),
        *(import_calls, import_bare_calls, import_csv),
    )
}
