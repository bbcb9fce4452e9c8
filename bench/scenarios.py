"""This module says what is measured, and against what. Each scenario yields rows of the table."""

import gzip
import json
import os
import shutil
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import kernos_gitops
from bench import overlap, workload
from bench.measure import Command, in_turns, seconds_per_call

ROOT = Path(__file__).parents[1]
WORK = ROOT / ".bench"
OURS = (sys.executable, "-m", "kernos_gitops")
ROWS = 200_000
_LOOP = """
import gzip, json, sys
for name in sys.argv[1:]:
    for line in (gzip.open if name.endswith(".gz") else open)(name, "rt", encoding="utf-8"):
        json.loads(line)
"""


@dataclass(frozen=True)
class Result:
    """This is one row of the table: a time, its yardstick, and the limits."""

    case: str
    seconds: float
    against: str
    other_seconds: float
    most_ratio: float
    mib: float | None = None
    most_mib: int | None = None

    @property
    def ratio(self) -> float:
        return self.seconds / self.other_seconds

    @property
    def met(self) -> bool:
        return self.ratio <= self.most_ratio and (self.mib or 0) <= (self.most_mib or sys.maxsize)


Files = Mapping[str, str | bytes]


@cache
def _rows() -> list[bytes]:
    return list(workload.rows(ROWS))


def _repository(name: str, build: Callable[[], tuple[Files, Files]]) -> Path:
    """Returns a packed repository with the branches ``main`` and ``change``. It is kept between runs."""
    folder = WORK / name
    if (folder / ".git" / "built").exists():
        return folder
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)

    def git(*arguments: str) -> None:
        identity = ("-c", "user.name=bench", "-c", "user.email=bench@example.com")
        env = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull}
        subprocess.run(["git", *identity, *arguments], cwd=folder, env=env, check=True)

    git("init", "-q")
    for branch, files in zip(("main", "change"), build(), strict=True):
        git("checkout", "-q", "-b", branch)
        for path, content in files.items():
            (folder / path).parent.mkdir(exist_ok=True)
            (folder / path).write_bytes(content if isinstance(content, bytes) else content.encode())
        git("add", "-A")
        git("commit", "-q", "-m", branch)
    git("repack", "-adq")
    (folder / ".git" / "built").touch()
    return folder


def _edited(
    name: str,
    edit: Callable[[list[workload.Rule]], list[workload.Rule]] = workload.two_limits_moved,
    rules: int = 200,
    corpora: Callable[[], Files] = lambda: {"corpora/main.jsonl": b"".join(_rows())},
    new_corpora: Callable[[], Files] = dict,
) -> Path:
    path, made = "policies/main.policy", workload.rules(rules)
    before, after = workload.policy(made), workload.policy(edit(made))
    return _repository(name, lambda: ({path: before, **corpora()}, {path: after, **new_corpora()}))


def _diff(folder: Path, *options: str) -> Command:
    arguments = ("-C", folder, "diff", "--base", "main", "--head", "change", "--format", "json", *options)
    return Command([*OURS, *arguments], output=WORK / "report.json")


def _loop(folder: Path) -> Command:
    return Command([sys.executable, "-c", _LOOP, *sorted((folder / "corpora").iterdir())])


def _flipped_lines() -> list[int]:
    report = json.loads((WORK / "report.json").read_bytes())
    return [flip["line"] for item in report["items"] for flip in item["flips"]]


def _against_loop(case: str, folder: Path, rounds: int, most: float, most_mib: int | None) -> Result:
    ours, loop = _diff(folder, "--no-prove"), _loop(folder)
    in_turns([ours, loop], rounds)
    case = f"{case} ({len(_flipped_lines()):,} flips)"
    return Result(case, ours.seconds, "the loop", loop.seconds, most, ours.peak_mib(), most_mib)


def two_rules(rounds: int) -> Iterator[Result]:
    yield _against_loop("200,000 rows, two rules edited", _edited("two-rules"), rounds, 1.0, 300)


def opa(rounds: int) -> Iterator[Result]:
    ours, before = _diff(_edited("two-rules"), "--no-prove"), workload.rules(200)
    (WORK / "bench.rego").write_text(workload.rego(before, workload.two_limits_moved(before)))
    (WORK / "rows.json").write_bytes(b'{"rows":[' + b",".join(_rows()) + b"]}")
    data = ("-d", WORK / "bench.rego", "-d", WORK / "rows.json")
    peer = Command(
        [ROOT / ".tools/bin/opa", "eval", "-f", "raw", *data, "data.bench.flips"], WORK / "opa.json"
    )
    in_turns([ours, peer], min(rounds, 3))
    theirs = sorted(index + 1 for index in json.loads(peer.output.read_bytes()))
    if not theirs or theirs != sorted(_flipped_lines()):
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
    yield _against_loop(case, _repository("many-policies", build), rounds, 4.0, 500)


def twelve_rows(rounds: int) -> Iterator[Result]:
    folder = _edited("twelve", corpora=lambda: {"corpora/main.jsonl": b"".join(workload.rows(12))})
    ours, imports = _diff(folder, "--no-prove"), Command([sys.executable, "-c", "import pygit2, lark"])
    in_turns([ours, imports], rounds * 3)
    yield Result("12 rows", ours.seconds, "`import pygit2, lark`", imports.seconds, 3.0)


def more_rules(rounds: int) -> Iterator[Result]:
    for words, name, edit in (
        ("two", "two-rules", workload.two_limits_moved),
        ("all", "every-rule", workload.all_edited),
    ):
        few = _diff(_edited(name, edit), "--no-prove")
        many = _diff(_edited(f"{name}-2000", edit, rules=2000), "--no-prove")
        in_turns([few, many], rounds)
        yield Result(f"2,000 rules, {words} edited", many.seconds, "200 rules", few.seconds, 10.0)


def _in_named_sets(count: int) -> Path:
    """Returns a repository with a set, a policy and a corpus for each team. One team moves two limits."""

    def build() -> tuple[Files, Files]:
        before: dict[str, str | bytes] = {".github/kernos.yml": workload.named_sets(count)}
        for n in range(count):
            before[f"policies/team-{n}.policy"] = workload.policy(workload.rules(20, seed=n))
            before[f"corpora/team-{n}.jsonl"] = b"".join(workload.rows(200, seed=n))
        edited = workload.two_limits_moved(workload.rules(20, seed=0))
        return before, {"policies/team-0.policy": workload.policy(edited)}

    return _repository(f"named-sets-{count}", build)


def named_sets(rounds: int) -> Iterator[Result]:
    few, many = _diff(_in_named_sets(100)), _diff(_in_named_sets(1000))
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
    yield _against_loop(case, _repository("constraints", build), rounds, 2.0, None)


def proofs(rounds: int) -> Iterator[Result]:
    folder = _edited("two-rules")
    for count, most in (200, 0.5), (2000, 5.0):
        before = workload.rules(count)
        (WORK / "a.policy").write_text(workload.policy(before))
        (WORK / "b.policy").write_text(workload.policy(workload.two_limits_moved(before)))
        arguments = ("prove", "--a", WORK / "a.policy", "--b", WORK / "b.policy", "--json")
        ours, loop = Command([*OURS, *arguments], WORK / "proof.json"), _loop(folder)
        in_turns([ours, loop], rounds)
        proof = json.loads(ours.output.read_bytes())
        if proof["doubt"]:
            raise SystemExit(f"the proof is incomplete: {proof['doubt']}")
        case = f"`prove`, two of {count:,} rules edited ({len(proof['witnesses'])} causes)"
        yield Result(case, ours.seconds, "the loop", loop.seconds, most)
    ours, loop = _diff(folder), _loop(folder)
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
    pip = (target / "bin/pip", "install", "-qqq", "--no-cache-dir", "-r", ROOT / "requirements/runtime.txt")
    plain = Command(pip, prepare=new_environment)
    in_turns([ours, plain], rounds)
    yield Result("the Action's cold install", ours.seconds, "`pip install`", plain.seconds, 0.5)


SCENARIOS = {
    each.__name__: each
    for each in (
        *(two_rules, opa, rolling_corpus, every_rule, gzip_files, many_policies, twelve_rows, more_rules),
        *(named_sets, constraints, proofs, decide, install),
    )
}
