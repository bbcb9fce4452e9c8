"""Faults in the recipe of ids, each a change of a few characters in one function."""

import inspect
import textwrap
from typing import NamedTuple

from kernos_gitops.languages.constraints import flips
from kernos_gitops.languages.rules import bounds, edits, entries, normal, value_sets
from kernos_gitops.languages.rules.neighbours import Neighbourhood


class Fault(NamedTuple):
    function: object
    right: str
    wrong: str
    seed: int
    """The fault shows with this seed. After a change to the worlds, try seeds until it does again."""
    world: str = "rules"

    def plant(self, monkeypatch):
        source = textwrap.dedent(inspect.getsource(self.function))
        assert source.count(self.right) == 1, "the function has changed, so this fault must change with it"
        made = {}
        exec("from __future__ import annotations\n" + source.replace(self.right, self.wrong), {}, made)
        monkeypatch.setattr(self.function, "__code__", made[self.function.__name__].__code__)


def forget_forms():
    normal.form_of.cache_clear()
    edits.aligned.cache_clear()


side, content = Neighbourhood._side, Neighbourhood.content
FAULTS = {
    "the last neighbour is dropped": Fault(side, "kept in sides[side]:", "kept in sides[side][:-1]:", 1),
    "allows are dropped": Fault(side, "else:", 'elif entry.effect != "allow":', 20),
    "denies are dropped": Fault(side, "else:", 'elif entry.effect != "deny":', 9),
    "the old side is dropped": Fault(content, "in (0, 1)", "in (1,)", 1),
    "the new side is dropped": Fault(content, "in (0, 1)", "in (0,)", 4),
    "the bounds are dropped": Fault(content, "bounds.as_form(self.bounds).text", "None", 18),
    "approvals have no order": Fault(side, "[approvals, ", "[sorted(approvals), ", 1),
    "approvals have no terms": Fault(side, "append([entry.answer, ", "append([", 9),
    "no approval is marked as edited": Fault(side, "None if side else kept.text", "None", 29, "approvals"),
    "no approval is marked as the edit's": Fault(
        side, "kept.text, entry is own", "kept.text", 30, "approvals"
    ),
    "no rule is marked as outranking": Fault(side, '"ahead" if outranks else ""', '""', 403, "denies"),
    "the SLA is dropped": Fault(entries.answer, "terms.sla_seconds, ", "", 65),
    "the escalation is dropped": Fault(entries.answer, ", canonical.who(terms.escalate_to)", "", 25),
    "a rule for any kind is disjoint": Fault(
        edits.Alignment.of_kinds, "each.kinds is None or", "each.kinds and", 10
    ),
    "a rule for more kinds is disjoint": Fault(
        edits.Alignment.of_kinds, "not kinds.isdisjoint(each.kinds)", "each.kinds <= kinds", 166
    ),
    "a part of the bounds passes for all": Fault(
        bounds.Narrowing._narrowed, "if common == bound.values", "if common", 17
    ),
    "`or` is bounded by its first operand": Fault(
        bounds.of, "around(map(of, form.parts))", "of(form.parts[0])", 93
    ),
    "`or` is spelt as `and`": Fault(normal.join, "'all' if needs_all else 'any'", "'all'", 47, "denies"),
    "`>` is `>=`": Fault(value_sets.ordered, '("<", ">=")', '("<", ">=", ">")', 44),
    "a comparison is mirrored wrongly": Fault(
        normal._against_constants, "MIRRORED[relation]", "relation", 44
    ),
    "`not` keeps the operator": Fault(normal.negation, "not form.needs_all", "form.needs_all", 47),
    "`true` is 1": Fault(
        value_sets.one_of, "list(constants)", "[1.0 if c is True else c for c in constants]", 29
    ),
    "the first deny by position is blamed": Fault(
        edits.Alignment.suspects, "for each in ahead]", "for each in ()]", 319, "denies"
    ),
    "the old constraints are dropped": Fault(
        flips.ConstraintChange.content, "self.before, self.after", "self.after,", 0, "constraints"
    ),
    "the edited constraint is not named": Fault(
        flips.ConstraintChange.content, "[keys, ", "[", 0, "constraints"
    ),
    "the action is dropped": Fault(flips._normal_form, "policy.action, ", "", 3, "constraints"),
}
