"""This module finds everything that is wrong, or likely wrong, with the files of one side."""

import codecs
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, partial
from itertools import chain, islice

from kernos_gitops.authoring.checked_files import CheckedFiles
from kernos_gitops.authoring.corpora import read_corpora
from kernos_gitops.authoring.guarantees import proof_findings
from kernos_gitops.authoring.ignore_comments import ignored_codes
from kernos_gitops.authoring.kernel_limits import excesses
from kernos_gitops.authoring.people import directory_findings, guarantees_findings, settings_findings
from kernos_gitops.config.directory import absent_approver
from kernos_gitops.config.guarantees import claims_of
from kernos_gitops.config.settings import SETTINGS_FILE
from kernos_gitops.config.side import GuaranteesFile, PolicyFile, PolicySet
from kernos_gitops.core import limits
from kernos_gitops.core.errors import Problem
from kernos_gitops.core.files import File
from kernos_gitops.core.trace import timed
from kernos_gitops.core.values import FieldPath
from kernos_gitops.corpus import parallel
from kernos_gitops.corpus.jobs import JobRunner
from kernos_gitops.languages.advisor import CorpusSurvey, Finding, RowGroup, SlipNote
from kernos_gitops.languages.advisors import ADVISORS
from kernos_gitops.languages.guarantors import guarantor_of
from kernos_gitops.languages.interface import DRAFT
from kernos_gitops.languages.rules.objections import kernel_objections
from kernos_gitops.languages.rules.syntax import RulePolicy

MOST_A_FILE = 100

_RESTS_ON_THE_CORPUS = ("unknown-field", "misspelt-value")
_WHY_A_RULE_IS_IDLE = ("type-mismatch", "call-argument", "constant-condition")


def check(
    checked: CheckedFiles, *, prove: bool = True, unseen_slips: bool = True, run: JobRunner = parallel.run
) -> list[Finding]:
    """Returns the findings in the wanted files, by place, and any error in the layout as a whole.

    Without ``unseen_slips``, a missing or quoted value gets a note only if a recorded row slips past a rule.
    """
    side, wanted = checked.side, checked.wanted
    found = [Finding("invalid", problem, "error") for problem in side.faults]
    found += [Finding("unread-file", problem) for problem in side.warnings if problem.file in wanted]
    checker = _PolicyChecker(checked, prove, unseen_slips, run)
    for (file, _), corpus in checker.corpora.items():
        shown = (each for each in corpus.findings if file.path in wanted or each.severity != "note")
        found += [each for each in shown if each.code != "no-cases" or file not in checker.waived]
    for member in side.policies.values():
        if member.file.path in wanted:
            found += [Finding("invalid", problem, "error") for problem in member.problems]
            found += _first(checker.findings(member)) if member.policy else ()
    for guarantees in side.guarantees:
        if checked.bears_on(guarantees):
            # Nothing can be proved of a set while one of its policies cannot be read.
            members = (member for name in guarantees.sets for member in side.sets[name].members)
            problems = (*guarantees.faults, *(problem for member in members for problem in member.problems))
            found += [Finding("invalid", problem, "error") for problem in problems]
            found += checker.guarantee_findings(guarantees, is_wanted=guarantees.file.path in wanted)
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
    def __init__(self, checked: CheckedFiles, prove: bool, unseen_slips: bool, run: JobRunner) -> None:
        side = checked.side
        proved = {each.file.path for each in side.guarantees if checked.bears_on(each)}
        self.corpora = read_corpora(side, checked.wanted | proved, run)
        self._side, self._versions, self._run = side, checked.versions, run
        self._look_up = partial(absent_approver, directory=side.directory) if side.directory.users else None
        self._prove, self._idle = prove, cache(lambda name: _idle_in(side.sets[name]))
        self._unseen_slips, self._slips = unseen_slips, cache(lambda name: self._slips_in(side.sets[name]))
        doubted = {file for (file, _), corpus in self.corpora.items() if corpus.findings}
        self.waived = _waived(each for each in side.sets.values() if not doubted.isdisjoint(each.corpora))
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

    def guarantee_findings(self, file: GuaranteesFile, *, is_wanted: bool) -> list[Finding]:
        """Returns what the proofs show and, for a wanted file, its likely mistakes. No error is ignored."""
        if not file.entries:
            return []
        sets = [self._side.sets[name] for name in file.sets]
        found = list(proof_findings(file, sets, self.corpora, self._run))
        advice = [each for each in found if each.severity != "error"]
        if is_wanted:
            advice += guarantees_findings(file, self._side.directory)
            survey, whole = self._survey(sets)
            guarantor = guarantor_of(sets[0].language)
            linted = (each for claim in claims_of(file.entries) for each in guarantor.lint(claim, survey))
            advice += (each for each in linted if whole or each.code not in _RESTS_ON_THE_CORPUS)
        ignored = ignored_codes(file.file.text(limits.DOCUMENT_BYTES))
        return _first(
            chain((each for each in found if each.severity == "error"), _unless_ignored(advice, ignored))
        )

    def _advice(self, member: PolicyFile, source: str) -> Iterator[Finding]:
        assert member.policy is not None
        advisor, sets = ADVISORS[member.language.name], self._sets[member.name]
        yield from (Finding("kernel-refuses", each) for each in kernel_objections(member.policy))
        survey, whole = self._survey(sets)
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
        yield from self._slip_notes(member, sets)

    def _slip_notes(self, member: PolicyFile, sets: Iterable[PolicySet]) -> Iterator[Finding]:
        """Yields one note for a field. For a policy that several sets hold, it is that with the most rows."""
        notes: dict[FieldPath, Finding] = {}
        for note in sorted((n for each in sets for n in self._slips(each.name)), key=lambda n: -n.rows):
            if note.finding.problem.file == member.file.path:
                notes.setdefault(note.field, note.finding)
        yield from notes.values()

    def _survey(self, sets: Iterable[PolicySet]) -> tuple[CorpusSurvey, bool]:
        """Returns what the sets' corpora hold, and whether that can be trusted to show what they lack."""
        corpora = {file: self.corpora[file, each.language] for each in sets for file in each.corpora}
        survey = CorpusSurvey()
        for corpus in corpora.values():
            survey.absorb(corpus.survey)
        # Without any case every custom field is unknown, and a `no-cases` warning says why just once.
        is_telling = any(each.has_cases for each in corpora.values()) or corpora.keys() <= self.waived
        return survey, is_telling and all(each.whole for each in corpora.values())

    @timed("looking for values that slip past a limit")
    def _slips_in(self, policy_set: PolicySet) -> list[SlipNote]:
        policies = [member.policy for member in policy_set.members if member.policy]
        corpora = [self.corpora[file, policy_set.language] for file in policy_set.corpora]
        if len(policies) < len(policy_set.members) or not all(corpus.whole for corpus in corpora):
            return []  # The guard, or rows that slip, may be in what could not be read.
        rows = sum((corpus.slips.get(policy_set.name, Counter()) for corpus in corpora), Counter[RowGroup]())
        if not self._unseen_slips and all(group.limit is None for group in rows):
            return []
        prove = self._prove and policy_set.prove
        survey, _ = self._survey([policy_set])
        notes = ADVISORS[policy_set.language.name].slip_notes(policies, survey, rows, prove)
        return [note for note in notes if note.rows or self._unseen_slips]


def _waived(sets: Iterable[PolicySet]) -> set[File]:
    """Returns the corpora that may lack cases. JSON has no comments, so one in a policy says that."""
    return {
        file
        for each in sets
        for member in each.members
        if member.policy
        if any("no-cases" in codes for codes in ignored_codes(member.file.text(limits.TEXT_BYTES)).values())
        for file in each.corpora
    }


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
