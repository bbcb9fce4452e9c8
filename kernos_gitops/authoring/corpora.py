"""This module reads each corpus once, to validate it and to learn what it holds."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from kernos_gitops.config.guarantees import claims_of
from kernos_gitops.config.side import Side
from kernos_gitops.core.errors import InputError
from kernos_gitops.core.files import File
from kernos_gitops.corpus.cases import Rows, require_json
from kernos_gitops.corpus.jobs import Job, JobRunner
from kernos_gitops.corpus.reader import scan
from kernos_gitops.impact.assess import emptiness_warning, type_warning
from kernos_gitops.languages.advisor import CorpusSurvey, Finding, RowGroup
from kernos_gitops.languages.advisors import ADVISORS
from kernos_gitops.languages.case_shapes import BY_LACK
from kernos_gitops.languages.guarantors import guarantor_of
from kernos_gitops.languages.interface import Language, Policy


@dataclass(frozen=True)
class CheckedCorpus:
    survey: CorpusSurvey
    findings: list[Finding]
    whole: bool
    """Whether every row was read. A bad row stops the reading."""
    has_cases: bool = False
    slips: Mapping[str, Counter[RowGroup]] = field(default_factory=dict)
    """This holds, by the name of a wanted set, the counts for its notes on missing and quoted values."""


def read_corpora(
    side: Side, wanted: Collection[str], run: JobRunner
) -> dict[tuple[File, Language | None], CheckedCorpus]:
    """Reads the wanted corpora, and those of the wanted policies and guarantees.

    One that no set replays has no language.
    """
    conditions = _conditions(side, wanted)
    readers: dict[tuple[File, Language | None], dict[object, Policy]] = defaultdict(dict)
    sets: dict[tuple[File, Language | None], dict[str, Sequence[Policy]]] = defaultdict(dict)
    for each in side.sets.values():
        policies = {member.name: member.policy for member in each.members if member.policy}
        asked = any(member.file.path in wanted for member in each.members)
        for file in each.corpora:
            if asked or file.path in wanted or each.name in conditions:
                readers[file, each.language].update(policies.items())
                readers[file, each.language].update(conditions.get(each.name, {}))
            if asked:
                sets[file, each.language][each.name] = list(policies.values())
    replayed = {file for file, _ in readers}
    readers |= {(file, None): {} for file in side.corpora if file.path in wanted and file not in replayed}
    jobs = [
        Job([file], partial(_read, file, language, list(policies.values()), sets[file, language]))
        for (file, language), policies in readers.items()
    ]
    return dict(zip(readers, run(jobs), strict=True))


def _conditions(side: Side, wanted: Collection[str]) -> dict[str, dict[object, Policy]]:
    """Returns, by set, policies that read the fields which its wanted guarantees read."""
    found: dict[str, dict[object, Policy]] = defaultdict(dict)
    for file in side.guarantees:
        for name in file.sets if file.file.path in wanted and file.entries else ():
            policies = guarantor_of(side.sets[name].language).as_policies(claims_of(file.entries))
            found[name] |= {(file.name, number): each for number, each in enumerate(policies)}
    return found


def _read(
    file: File,
    language: Language | None,
    policies: Sequence[Policy],
    sets: Mapping[str, Sequence[Policy]],
    count: Callable[[int], None],
) -> CheckedCorpus:
    survey, type_warnings = CorpusSurvey(), Counter[str]()
    advisor = ADVISORS[language.name] if language else None
    surveyor = advisor.surveyor(policies, survey) if advisor else require_json
    counters = {name: advisor.slip_counter(members) for name, members in sets.items()} if advisor else {}
    slips = {name: Counter[RowGroup]() for name in sets}

    def read(rows: Rows) -> None:
        type_warnings.update(surveyor(rows) or {})
        for name, counter in counters.items():
            slips[name].update(counter(rows))

    try:
        total = sum(len(batch.rows) for batch, _ in scan(file, read, count))
    except InputError as error:
        errors = [Finding("invalid", each, "error") for each in error.problems]
        return CheckedCorpus(survey, errors, whole=False)
    findings = list(_findings(file, language, type_warnings, total))
    has_cases = total > sum(type_warnings[phrase] for phrase in BY_LACK)
    return CheckedCorpus(survey, findings, whole=True, has_cases=has_cases, slips=slips)


def _findings(file: File, language: Language | None, warnings: Counter[str], total: int) -> Iterator[Finding]:
    if not total:
        yield Finding("no-cases", emptiness_warning(file.path, language))
    for phrase, rows in sorted(warnings.items()):
        problem = type_warning(file.path, phrase, rows, total)
        is_mostly_foreign = phrase in BY_LACK and rows > total / 2
        yield Finding("no-cases", problem) if is_mostly_foreign else Finding("odd-rows", problem, "note")
