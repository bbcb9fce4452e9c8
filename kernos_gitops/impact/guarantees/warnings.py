"""This module words the problems of guarantees, for the report, the release and ``check``."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from kernos_gitops.config.guarantees import Guarantee
from kernos_gitops.core.errors import Problem
from kernos_gitops.core.text import some_listed
from kernos_gitops.impact.guarantees.results import GuaranteeResult
from kernos_gitops.languages.author_names import quoted

_NAMED = 3


def at_guarantee(guarantee: Guarantee, cause: str, hint: str | None = None) -> Problem:
    return Problem(cause, guarantee.file, guarantee.line, guarantee.column, hint)


def titled(guarantee: Guarantee) -> str:
    """Returns the words by which a sentence names it, such as ``the example “an unknown tool”``."""
    return f"the {guarantee.kind} {quoted(guarantee.name)}"


def breach_problem(result: GuaranteeResult) -> Problem:
    cause = f"{titled(result.guarantee)} is broken in {result.set}"
    return at_guarantee(result.guarantee, cause, "`kernos-gitops check` shows a counterexample")


def idle_warnings(results: Sequence[GuaranteeResult]) -> Iterator[Problem]:
    for each in results:
        if each.proof.never_applies:
            cause = f"{titled(each.guarantee)} rules out nothing, whatever the policies say"
            yield at_guarantee(each.guarantee, cause, "look for a `when` that no case can meet")


def gap_warnings(results: Sequence[GuaranteeResult]) -> Iterator[Problem]:
    """Yields one warning for each file and field, however many guarantees set a limit on that field."""
    silent: dict[tuple[str, str], dict[str, Guarantee]] = defaultdict(dict)
    for each in results:
        for missing in each.proof.missing_fields:
            silent[each.guarantee.file, missing.field][each.guarantee.name] = each.guarantee
    for (_, field), guarantees in silent.items():
        names, verb = (
            some_listed(list(map(quoted, guarantees)), _NAMED),
            "say" if len(guarantees) > 1 else "says",
        )
        cause = f"a case without {field} would be allowed, and {names} {verb} nothing of such a case"
        hint = f"have a rule stop it, and guarantee that too: `{field} == null` matches a missing field"
        yield at_guarantee(next(iter(guarantees.values())), cause, hint)
