"""This module writes the rule that keeps a missing or quoted value from getting past a field's limits."""

from collections.abc import Collection, Iterator, Sequence

from kernos_gitops.languages.rules import canonical, syntax
from kernos_gitops.languages.rules.advice.limits import RuleLimit, is_ordering
from kernos_gitops.languages.rules.compiler import conjuncts_within_kinds
from kernos_gitops.languages.rules.literals import write_string

_ROOM_FOR_TESTS = 120


def guard(reach: Sequence[str], names: Sequence[str], wanted: type) -> str:
    """Returns a rule that denies the cases within reach in which one of these fields is of another type.

    The language has no test of a type. But only numbers have a sum, and only values of one type an order.
    """
    if len(names) > 1:
        test = f"{' + '.join(names)} == null"
    else:
        test = f'not {names[0]} >= ""' if wanted is str else f"not ({names[0]} >= 0 or {names[0]} < 0)"
    return f"deny when {' and '.join([*reach, test])}"


def guard_reach(
    limits: Sequence[RuleLimit], missing: Collection[str | None], mistyped: Collection[str | None]
) -> tuple[str, ...]:
    """Returns the tests that keep a guard to the cases which these limits on one field are for.

    The last two arguments are the kinds of action for which each slip matters. None stands for any kind.
    """
    name, kinds = canonical.expression(limits[0].place), {*missing, *mistyped}
    tests = [*([] if None in kinds else [_among(kinds)]), *_shared_tests(limits)]
    if not missing:
        tests.append(f"{name} != null")
    elif None not in missing and kinds != set(missing):
        tests.append(f"({name} != null or {_among(missing)})")
    return tuple(tests)


def _among(kinds: Collection[str | None]) -> str:
    written = sorted(write_string(kind) for kind in kinds if kind is not None)
    return f"action.kind == {written[0]}" if len(written) == 1 else f"action.kind in [{', '.join(written)}]"


def _shared_tests(limits: Sequence[RuleLimit]) -> Iterator[str]:
    """Yields the tests that all these rules make, as far as there is room. Fewer only widen the guard."""
    shared, room = _plain_tests(limits[0]), _ROOM_FOR_TESTS
    for limit in limits[1:]:
        own = _plain_tests(limit) if shared else []
        shared = [test for test in shared if test in own]
    for test in shared:
        if len(test) <= room:
            room -= len(test)
            yield test


def _plain_tests(limit: RuleLimit) -> list[str]:
    """Returns the rule's tests that stand in its scope as they were written, but for those of the kind."""
    written = {canonical.expression(test) for test in syntax.conjuncts(limit.decider.rule.condition)}
    plain = [
        test
        for test in conjuncts_within_kinds(limit.scope)
        if not any(map(is_ordering, syntax.leaves(test))) and canonical.expression(test) in written
    ]
    return [
        f"({text})" if isinstance(test, syntax.Logic) else text
        for test, text in zip(plain, map(canonical.expression, plain), strict=True)
    ]
