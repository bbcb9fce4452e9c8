"""Reads each corpus once, to validate it and to learn what it holds."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import partial

import msgspec

from kernos_gitops.config.side import Side
from kernos_gitops.core.errors import InputError
from kernos_gitops.core.files import File
from kernos_gitops.corpus.cases import Rows, decode_rows
from kernos_gitops.corpus.jobs import Job, JobRunner
from kernos_gitops.corpus.reader import batches
from kernos_gitops.impact.assess import type_warning
from kernos_gitops.languages.advisor import CorpusSurvey, Finding
from kernos_gitops.languages.advisors import ADVISORS
from kernos_gitops.languages.interface import Language, Policy


@dataclass
class Reading:
    survey: CorpusSurvey = field(default_factory=CorpusSurvey)
    findings: list[Finding] = field(default_factory=list)
    whole: bool = True
    """False if a bad row stopped it."""


def read_corpora(
    side: Side, wanted: Collection[str], run: JobRunner
) -> dict[tuple[File, Language | None], Reading]:
    """The wanted corpora, and those of the wanted policies. The language is None where no set replays one."""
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
) -> Reading:
    reading, type_warnings = Reading(), Counter[str]()
    read = ADVISORS[language.name].surveyor(policies, reading.survey) if language else _validate
    try:
        for batch in batches(file):
            type_warnings += batch.through(read)
            count(len(batch.rows))
    except InputError as error:
        return Reading(reading.survey, [Finding("invalid", each, "error") for each in error.problems], False)
    reading.findings = [
        Finding("odd-rows", type_warning(file.path, *each), "note") for each in sorted(type_warnings.items())
    ]
    return reading


def _validate(rows: Rows) -> Counter[str]:
    decode_rows(msgspec.json.Decoder(msgspec.Raw).decode, rows)
    return Counter()
