"""This module reads each corpus once, to validate it and to learn what it holds."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial

from kernos_gitops.config.side import Side
from kernos_gitops.core.errors import InputError
from kernos_gitops.core.files import File
from kernos_gitops.corpus.cases import require_json
from kernos_gitops.corpus.jobs import Job, JobRunner
from kernos_gitops.corpus.reader import scan
from kernos_gitops.impact.assess import type_warning
from kernos_gitops.languages.advisor import CorpusSurvey, Finding
from kernos_gitops.languages.advisors import ADVISORS
from kernos_gitops.languages.interface import Language, Policy


@dataclass(frozen=True)
class CheckedCorpus:
    survey: CorpusSurvey
    findings: list[Finding]
    whole: bool
    """Whether every row was read. A bad row stops the reading."""


def read_corpora(
    side: Side, wanted: Collection[str], run: JobRunner
) -> dict[tuple[File, Language | None], CheckedCorpus]:
    """Reads the wanted corpora and those of the wanted policies. One that no set replays has no language."""
    readers: dict[tuple[File, Language | None], dict[str, Policy]] = defaultdict(dict)
    for each in side.sets.values():
        policies = {member.name: member.policy for member in each.members if member.policy}
        asked = any(member.file.path in wanted for member in each.members)
        for file in each.corpora:
            if asked or file.path in wanted:
                readers[file, each.language] |= policies
    replayed = {file for file, _ in readers}
    readers |= {(file, None): {} for file in side.corpora if file.path in wanted and file not in replayed}
    jobs = [
        Job([file], partial(_read, file, language, list(policies.values())))
        for (file, language), policies in readers.items()
    ]
    return dict(zip(readers, run(jobs), strict=True))


def _read(
    file: File, language: Language | None, policies: Sequence[Policy], count: Callable[[int], None]
) -> CheckedCorpus:
    survey, type_warnings = CorpusSurvey(), Counter[str]()
    read = ADVISORS[language.name].surveyor(policies, survey) if language else require_json
    try:
        for _, found in scan(file, read, count):
            type_warnings += found or Counter()
    except InputError as error:
        errors = [Finding("invalid", each, "error") for each in error.problems]
        return CheckedCorpus(survey, errors, whole=False)
    problems = (type_warning(file.path, *each) for each in sorted(type_warnings.items()))
    return CheckedCorpus(survey, [Finding("odd-rows", each, "note") for each in problems], whole=True)
