"""This module decodes a batch of rows into typed cases, so that a constraint checks them in one loop.

msgspec checks most rules of form while it decodes. The rows that it passes, and whose names are valid, are
*regular*. Every other row goes to the plain evaluator by itself.
"""

from collections.abc import Hashable, Iterable, Sequence
from functools import cache
from itertools import compress
from typing import Annotated

import msgspec

from kernos_gitops.corpus.cases import Rows
from kernos_gitops.languages.constraints import form
from kernos_gitops.languages.constraints.model import Constraint, Scalar
from kernos_gitops.languages.constraints.rows import decode_at


class Payment(msgspec.Struct, gc=False):
    amount: Annotated[int, msgspec.Meta(gt=0)]
    currency: str


class Case(msgspec.Struct, gc=False):
    action: str
    attributes: Annotated[dict[str, Scalar], msgspec.Meta(max_length=form.MOST_ATTRIBUTES)] = {}
    payment: Payment | None = None


_DECODE = msgspec.json.Decoder(Case).decode
_UNREAD = Case("")


class TypedBatch:
    """Sorts rows into regular and irregular ones. Raises ``BadRow`` if a row is not JSON."""

    def __init__(self, rows: Rows) -> None:
        cases = _decode_typed(rows)
        regular = _with_valid_names(cases)
        self.indexes = list(compress(range(len(rows)), regular))
        self.cases = list(compress(cases, regular))
        """These are the regular rows, in step with ``indexes``."""
        self.irregular = decode_at(rows, [index for index, fine in enumerate(regular) if not fine])


def _decode_typed(rows: Rows) -> list[Case]:
    cases: list[Case] = []
    decoded = map(_DECODE, rows)
    while len(cases) < len(rows):
        try:
            cases.extend(decoded)  # keeps what came before a failure, and goes on after it
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            cases.append(_UNREAD)
    return cases


def _with_valid_names(cases: list[Case]) -> list[bool]:
    names: set[str] = set()
    names.update(*[case.attributes for case in cases])
    currencies = {case.payment.currency for case in cases if case.payment}
    valid = set(filter(form.is_action, {case.action for case in cases}))
    bad_names = {name for name in names if not form.is_name(name)}
    bad_currencies = {code for code in currencies if not form.is_currency(code)}
    if not bad_names and not bad_currencies:
        return [case.action in valid for case in cases]
    return [
        case.action in valid
        and bad_names.isdisjoint(case.attributes)
        and not (case.payment and case.payment.currency in bad_currencies)
        for case in cases
    ]


def codes(constraint: Constraint, cases: Sequence[Case]) -> Iterable[str | None]:
    """Returns ``Constraint.check`` of each case. Dates are slow to read, so each is checked once."""
    return map(cache(constraint.check) if constraint.dated else constraint.check, _column(constraint, cases))


def _column(constraint: Constraint, cases: Sequence[Case]) -> Sequence[Scalar | None]:
    if constraint.path == form.AMOUNT:
        return [case.payment.amount if case.payment else None for case in cases]
    if constraint.path == form.CURRENCY:
        return [case.payment.currency if case.payment else None for case in cases]
    name = constraint.field[1]
    return [case.attributes.get(name) for case in cases]


def signatures(constraints: Iterable[Constraint], cases: Sequence[Case]) -> Iterable[Hashable]:
    """Returns a signature for each case. Any policy made of these constraints decides equal ones alike."""
    return zip(
        [case.action for case in cases],
        [case.payment is None for case in cases],
        *(codes(constraint, cases) for constraint in constraints),
        strict=True,
    )
