"""This module proves that some claims say all that another does, whatever the policies are.

A recorded row with a field of a wrong type can break a guarantee. So no types are assumed here, or a
guarantee could stop covering such rows without a review.
"""

from collections.abc import Iterator, Sequence

from kernos_gitops.core.values import Json
from kernos_gitops.languages.rules import bounds, normal
from kernos_gitops.languages.rules.edits import APPROVAL
from kernos_gitops.languages.rules.guarantees.claims import RuleClaim
from kernos_gitops.languages.rules.outcomes import FALLBACK_APPROVER
from kernos_gitops.languages.rules.proof.budget import Inexact, OutOfBudget
from kernos_gitops.languages.rules.proof.forms import Encoder
from kernos_gitops.languages.rules.proof.search import Search
from kernos_gitops.languages.rules.proof.solver import Engine
from kernos_gitops.languages.rules.proof.stopping import stoppable
from kernos_gitops.languages.rules.rewriting import rewritten
from kernos_gitops.languages.rules.syntax import CALLS, Call, Compare, Constant, Expr, Path

STEPS = 20_000_000


def implies(stronger: Sequence[RuleClaim], weaker: RuleClaim) -> bool:
    """Whether, for each answer that ``weaker`` rules out, the claims that do so too cover all its cases."""
    inside = bounds.of(weaker.form)
    near = [claim for claim in stronger if bounds.meet(inside, bounds.of(claim.form))]
    covers = dict.fromkeys(
        tuple(claim for claim in near if claim.demand.refuses(*answer))
        for answer in _answers(near)
        if weaker.demand.refuses(*answer)
    )
    doubtful = [cover for cover in covers if all(claim.form.text != weaker.form.text for claim in cover)]
    if not doubtful:
        return True
    engine = Engine(STEPS)
    return stoppable(engine, lambda: _all_cover(doubtful, weaker, engine))


def _answers(claims: Sequence[RuleClaim]) -> Iterator[tuple[str, Json]]:
    """Yields each decision with each approver that the claims name. The fallback stands for all others."""
    yield from (("deny", None), ("allow", None))
    for approver in (FALLBACK_APPROVER, *(claim.demand.approver for claim in claims)):
        if approver:
            yield APPROVAL, approver.as_json()


def _all_cover(covers: Sequence[Sequence[RuleClaim]], weaker: RuleClaim, engine: Engine) -> bool:
    try:
        search = Search(engine)
        encode = Encoder(search.formulas)
        applies = encode(_untyped_form(weaker))
        goals = ([applies, *(-encode(_untyped_form(claim)) for claim in cover)] for cover in covers)
        return all(search.find(goal, lambda _: True) is None for goal in goals)
    except (Inexact, OutOfBudget):
        return False


def _untyped_form(claim: RuleClaim) -> normal.Form:
    return normal.form_of(rewritten(claim.when.rule.condition, _untyped))


def _untyped(node: Expr) -> Expr | None:
    """Moves a field to where none is documented, so that the prover lets it hold any value.

    A call that stays reads a list of its own there, which only adds to the cases that must be covered.
    """
    match node:
        case Path():
            return Path(("case", *node.segments))
        case Call(arguments=(Constant(value=str()) as wanted, *_)) if node.name != "action.touches_path":
            return Compare("in", wanted, Path(("case", *CALLS[node.name])), node.span)
    return None
