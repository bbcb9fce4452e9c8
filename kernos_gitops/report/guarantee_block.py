"""This module gathers what every format shows of the guarantees: each broken one, and how many hold."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from kernos_gitops.core.text import counted, listed
from kernos_gitops.impact.guarantees.results import GuaranteeResult
from kernos_gitops.languages.author_names import quoted
from kernos_gitops.languages.guarantor import Counterexample
from kernos_gitops.languages.guarantors import guarantor_of
from kernos_gitops.report.item_block import Citation, Field, deciding, made_up_fields
from kernos_gitops.report.links import has_lines
from kernos_gitops.report.review_lines import terms_in_words

_CAUSES = {
    "regrouping": "This change regroups the policies, and this set of them does not meet it.",
    "new policies": "The policies are new, and do not meet it.",
    "new guarantee": "It is new or changed, and the policies did not meet it before this change either.",
    "base": "It is already broken on the base. A change to its set must mend it.",
}


@dataclass(frozen=True)
class BrokenGuarantee:
    """This holds the words for a guarantee or an example that does not hold."""

    result: GuaranteeResult
    edit_number: int | None = None
    """The edit to blame has this number in the report, if the report has several."""

    @property
    def title(self) -> str:
        guarantee = self.result.guarantee
        return f"{guarantee.kind.capitalize()} {quoted(guarantee.name)} is broken in {self.result.set}"

    @property
    def says(self) -> str:
        return self.result.guarantee.says.words

    @property
    def blame(self) -> str:
        result = self.result
        if result.blamed:
            edit = f"Edit {self.edit_number}" if self.edit_number else "This edit"
            return f"{edit} breaks it: {result.blamed.title}"
        assert result.cause
        return _CAUSES[result.cause]

    @property
    def lead(self) -> str:
        return "Its case" if self.result.guarantee.kind == "example" else "Counterexample, replayed"

    @property
    def fields(self) -> tuple[Field, ...]:
        return made_up_fields(self._counterexample.case, self.result.language)

    @property
    def decision(self) -> Citation:
        """Returns what the counterexample gets, and by which clause."""
        return deciding("It gets", "b", self._counterexample.outcome.decision)

    @property
    def recorded(self) -> str | None:
        """Returns how many recorded cases break it. An example is about no case but its own."""
        found = self.result.recorded
        if self.result.guarantee.kind == "example":
            return None
        if found is None:
            return "No recorded case shows this."
        verb = "breaks" if found.count == 1 else "break"
        place = f"{'line' if has_lines(found.corpus) else 'row'} {found.line} of {found.corpus}"
        return f"{found.count:,} of {counted(found.cases, 'recorded case')} {verb} it, first {place}."

    @property
    def _counterexample(self) -> Counterexample:
        assert self.result.proof.counterexample
        return self.result.proof.counterexample


def way_out(broken: Sequence[GuaranteeResult]) -> str:
    """Returns what the author can do, and whose approval it takes to change these guarantees."""
    what = f"the {broken[0].guarantee.kind}" if len(broken) == 1 else "what is guaranteed"
    reviewers = dict.fromkeys(terms_in_words(terms) for each in broken for terms in each.weakened_by)
    takes = f", which takes the approval of {listed(list(reviewers))}" if reviewers else ""
    return f"No approval lifts this. Mend the policy, or change {what}{takes}."


def kinds_counted(results: Sequence[GuaranteeResult], adjective: str = "") -> str:
    """Returns words such as ``2 guarantees and 1 example``. One that is proved of two sets counts once."""
    kinds = Counter(
        kind for kind, *_ in {(r.guarantee.kind, r.guarantee.file, r.guarantee.name) for r in results}
    )
    return listed(
        [counted(kinds[kind], adjective + kind) for kind in ("guarantee", "example") if kinds[kind]]
    )


def held_by_set(results: Sequence[GuaranteeResult]) -> dict[str, str]:
    """Returns, for each set, a sentence on the guarantees that hold there and on what their proof assumes."""
    held = defaultdict(list)
    for each in results:
        if each.state == "holds":
            held[each.set].append(each)
    notes = {}
    for name, own in held.items():
        notes[name] = f"{kinds_counted(own)} {'holds' if len(own) == 1 else 'hold'}."
        if any(each.guarantee.kind == "guarantee" for each in own):
            notes[name] += f" That is proved for {guarantor_of(own[0].language).proved_for}."
    return notes
