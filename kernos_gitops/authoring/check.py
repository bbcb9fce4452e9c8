"""This module finds everything that is wrong, or likely wrong, with the files of one side."""

import codecs
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, partial
from itertools import islice

from kernos_gitops.authoring.checked_files import CheckedFiles
from kernos_gitops.authoring.corpora import read_corpora
from kernos_gitops.authoring.ignore_comments import ignored_codes
from kernos_gitops.authoring.kernel_limits import excesses
from kernos_gitops.authoring.people import directory_findings, settings_findings
from kernos_gitops.config.directory import absent_approver
from kernos_gitops.config.settings import SETTINGS_FILE
from kernos_gitops.config.side import PolicyFile, PolicySet
from kernos_gitops.core import limits
from kernos_gitops.core.errors import Problem
from kernos_gitops.core.trace import timed
from kernos_gitops.corpus import parallel
from kernos_gitops.corpus.jobs import JobRunner
from kernos_gitops.languages.advisor import CorpusSurvey, Finding
from kernos_gitops.languages.advisors import ADVISORS
from kernos_gitops.languages.interface import DRAFT
from kernos_gitops.languages.rules.objections import kernel_objections
from kernos_gitops.languages.rules.syntax import RulePolicy

MOST_A_FILE = 100

_RESTS_ON_THE_CORPUS = ("unknown-field", "misspelt-value")
_WHY_A_RULE_IS_IDLE = ("type-mismatch", "call-argument", "constant-condition")


def check(checked: CheckedFiles, *, prove: bool = True, run: JobRunner = parallel.run) -> list[Finding]:
    """Returns the findings in the wanted files, by place, and any error in the layout as a whole."""
    side, wanted = checked.side, checked.wanted
    found = [Finding("invalid", problem, "error") for problem in side.faults]
    found += [Finding("unread-file", problem) for problem in side.warnings if problem.file in wanted]
    checker = _PolicyChecker(checked, prove, run)
    for (file, _), corpus in checker.corpora.items():
        found += [each for each in corpus.findings if file.path in wanted or each.severity == "error"]
    for member in side.policies.values():
        if member.file.path in wanted:
            found += [Finding("invalid", problem, "error") for problem in member.problems]
            found += _first(checker.findings(member)) if member.policy else ()
    if checked.directory_file and checked.directory_file.path in wanted and side.directory.users:
        found += _first(directory_findings(side.directory, checked.directory_file))
    if SETTINGS_FILE in wanted and SETTINGS_FILE in side.files and not side.faults:
        file = side.files[SETTINGS_FILE]
        advice = settings_findings(side.settings, file, side.directory)
        found += _first(_unless_ignored(advice, ignored_codes(file.text(limits.DOCUMENT_BYTES))))
    return in_order(found)


def in_order(findings: Iterable[Finding]) -> list[Finding]:
    """Returns the findings without repeats, sorted by file, line and column."""

    def place(finding: Finding) -> tuple[str, bool, int, int]:
        problem = finding.problem
        return problem.file or "", finding.code == "too-many", problem.line or 0, problem.column or 0

    return sorted(dict.fromkeys(findings), key=place)


class _PolicyChecker:
    def __init__(self, checked: CheckedFiles, prove: bool, run: JobRunner) -> None:
        side = checked.side
        self.corpora = read_corpora(side, checked.wanted, run)
        self._versions = checked.versions
        self._look_up = partial(absent_approver, directory=side.directory) if side.directory.users else None
        self._prove, self._idle = prove, cache(lambda name: _idle_in(side.sets[name]))
        self._sets: dict[str, list[PolicySet]] = defaultdict(list)
        for each in side.sets.values():
            for member in each.members:
                self._sets[member.name].append(each)

    def findings(self, member: PolicyFile) -> Iterator[Finding]:
        data = member.file.read(limits.TEXT_BYTES)
        source = data.decode("utf-8-sig")
        if isinstance(member.policy, RulePolicy) and data.startswith(codecs.BOM_UTF8):
            cause = "the file starts with a byte-order mark, which Kernos 0.1.0 refuses"
            hint = "save it as UTF-8 without one; `kernos-gitops apply` leaves it out"
            excerpt = source.partition("\n")[0]
            yield Finding("kernel-refuses", Problem(cause, member.file.path, 1, 1, hint, excerpt))
        if isinstance(policy := member.policy, RulePolicy):
            upcoming = max(self._versions.get(policy.name, [0])) + 1
            version = upcoming if policy.version == DRAFT else int(policy.version)
            yield from (Finding("kernel-refuses", each) for each in excesses(policy, version))
        yield from _unless_ignored(self._advice(member, source), ignored_codes(source))

    def _advice(self, member: PolicyFile, source: str) -> Iterator[Finding]:
        assert member.policy is not None
        advisor, sets = ADVISORS[member.language.name], self._sets[member.name]
        yield from (Finding("kernel-refuses", each) for each in kernel_objections(member.policy))
        corpora = [self.corpora[file, each.language] for each in sets for file in each.corpora]
        survey, whole = CorpusSurvey(), all(corpus.whole for corpus in corpora)
        for corpus in corpora:
            survey.absorb(corpus.survey)
        explained = set()
        for finding in advisor.lint(member.policy, source, survey, self._look_up):
            if finding.code in _WHY_A_RULE_IS_IDLE:
                explained.add(finding.problem.line)
            if whole or finding.code not in _RESTS_ON_THE_CORPUS:
                yield finding
        if self._prove and sets and all(each.prove for each in sets):
            # A shared policy's rule is of use if it decides in any of its sets.
            first, *others = (self._idle(each.name)[member.file.path] for each in sets)
            for place, (finding, lines) in first.items():
                if all(place in other for other in others) and explained.isdisjoint(lines):
                    yield finding


@timed("looking for rules that never decide")
def _idle_in(policy_set: PolicySet) -> dict[str | None, dict[str, tuple[Finding, range]]]:
    """Returns the clauses that never decide, by file and then by place, each with the lines that it spans."""
    found: dict[str | None, dict[str, tuple[Finding, range]]] = defaultdict(dict)
    policies = [member.policy for member in policy_set.members if member.policy]
    for finding, lines in ADVISORS[policy_set.language.name].idle_clauses(policies):
        found[finding.problem.file][finding.problem.place] = finding, lines
    return found


def _unless_ignored(findings: Iterable[Finding], ignored: dict[int, set[str]]) -> Iterator[Finding]:
    return (each for each in findings if each.code not in ignored.get(each.problem.line or 0, ()))


def _first(findings: Iterator[Finding]) -> list[Finding]:
    """Returns a file's first findings. They are made on demand, so this bounds the work on a bad file."""
    found = list(islice(findings, MOST_A_FILE))
    if more := next(findings, None):
        cause = f"only the first {MOST_A_FILE} findings in this file are listed"
        problem = Problem(cause, more.problem.file, hint="mend these, and check again")
        found.append(Finding("too-many", problem))
    return found
