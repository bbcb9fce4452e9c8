"""This module parses a constraint policy from YAML or JSON, and reports every error at once."""

from collections.abc import Sequence
from dataclasses import replace

from kernos_gitops.core.documents import Node, Source, quoted, read_json, read_yaml
from kernos_gitops.core.documents.keys import wrong_keys
from kernos_gitops.core.documents.problems import COMMA_HINT, ProblemCollector, kind_of
from kernos_gitops.core.errors import Problem
from kernos_gitops.core.text import listed, nearest
from kernos_gitops.languages.author_names import name_above
from kernos_gitops.languages.constraints import form
from kernos_gitops.languages.constraints.form import AMOUNT, ATTRIBUTE, CURRENCY
from kernos_gitops.languages.constraints.model import OPERATORS, Constraint, ConstraintPolicy
from kernos_gitops.languages.constraints.operands import read_operands

_PAYMENT_OPERATORS = {AMOUNT: ("max", "eq"), CURRENCY: ("eq",)}
_USUAL_NAMES = {
    **dict.fromkeys(("=", "==", "equals", "is"), "eq"),
    **dict.fromkeys(("<=", "le", "lte", "maximum"), "max"),
    **dict.fromkeys((">=", "ge", "gte", "minimum"), "min"),
    "one_of": "in",
    "range": "between",
    "operator": "op",
}


def parse(source: str, file: str, name: str, version: str) -> ConstraintPolicy:
    """Returns the policy in a text, or raises ``InputError``."""
    problems: list[Problem] = []
    root = (read_json if file.lower().endswith(".json") else read_yaml)(source, file, problems)
    found = ProblemCollector(Source(source, file, problems), problems)
    fields = _fields(root, "a constraint policy", ("action", "constraints"), found, optional=("$schema",))
    if "$schema" in fields and not isinstance(fields["$schema"].value, str):
        found.add(fields["$schema"], f"`$schema` must be a string, not {kind_of(fields['$schema'])}")
    if "action" in fields:
        _check_action(fields["action"], found)
    constraints = read_constraints(fields["constraints"], found) if "constraints" in fields else {}
    found.raise_any()
    action, lines = fields["action"], source.split("\n")
    constraints = {path: replace(c, name=name_above(lines, c.line)) for path, c in constraints.items()}
    return ConstraintPolicy(name, file, version, str(action.value), action.line, constraints)


def _fields(
    node: Node, what: str, required: Sequence[str], found: ProblemCollector, optional: Sequence[str] = ()
) -> dict[str, Node]:
    keys = listed([f"`{key}`" for key in required])
    if not isinstance(node.value, dict):
        found.add(node, f"{what} must be a mapping with {keys}, not {kind_of(node)}")
        return {}
    for key in wrong_keys(node.value, required, synonyms=_USUAL_NAMES):
        if key.place is None:
            found.add(node, f"{what} needs `{key.name}`")
        elif key.name not in optional:
            hint = COMMA_HINT if node.value[key.name].value is None else f"{what} has the keys {keys}"
            found.add(key.place, f"unknown key {quoted(key.name)}", key.suggestion or hint)
    return node.value


def _check_action(node: Node, found: ProblemCollector) -> None:
    if not isinstance(node.value, str):
        found.add(node, f"the action must be a name such as hotel.book, not {kind_of(node)}")
    elif len(node.value) > form.ACTION_LENGTH:
        found.add(node, f"the action has {len(node.value)} characters; the limit is {form.ACTION_LENGTH}")
    elif not form.is_action(node.value):
        hint = "join lower-case ASCII segments with dots, each a letter followed by letters, digits or _"
        found.add(node, f"{quoted(str(node.value))} is not a valid action name", hint)


def read_constraints(
    node: Node, found: ProblemCollector, key: str = "constraints", owner: str = "a policy"
) -> dict[str, Constraint]:
    """Returns the valid constraints of a list, by path. Messages name the list by its key and its owner."""
    if not isinstance(node.value, list):
        found.add(node, f"`{key}` must be a list, not {kind_of(node)}")
        return {}
    if not 1 <= len(node.value) <= form.MOST_CONSTRAINTS:
        cause = f"{owner} has 1 to {form.MOST_CONSTRAINTS} constraints, and this has {len(node.value):,}"
        found.add(node.value[form.MOST_CONSTRAINTS] if node.value else node, cause)
    places: dict[str, Node] = {}
    constraints = {}
    for item in node.value:
        fields = _fields(item, "a constraint", ("path", "op", "value"), found)
        path = _path(fields["path"], places, found) if "path" in fields else None
        op = _operator(fields["op"], path, found) if "op" in fields else None
        operands = read_operands(fields["value"], path, op, found) if op and "value" in fields else None
        if path and op and operands:
            constraints[path] = Constraint(path, op, operands, item.line)
    for path, partner in ((AMOUNT, CURRENCY), (CURRENCY, AMOUNT)):
        if path in places and partner not in places:
            found.add(places[path], f"{path} needs a constraint on {partner} too")
    return dict(sorted(constraints.items()))


def _path(node: Node, places: dict[str, Node], found: ProblemCollector) -> str | None:
    path = node.value
    if not isinstance(path, str):
        found.add(node, f"a path must be a string, not {kind_of(node)}")
    elif path in places:
        found.add(node, f"{path} already has a constraint, on line {places[path].line}", "a path takes one")
        return path
    elif path in _PAYMENT_OPERATORS:
        places[path] = node
        return path
    elif not path.startswith(ATTRIBUTE):
        meant = nearest(path, [AMOUNT, CURRENCY])
        hint = f"did you mean {meant}?" if meant else f"paths are attributes.NAME, {AMOUNT} and {CURRENCY}"
        found.add(node, f"unknown path {quoted(path)}", hint)
    elif len(name := path.removeprefix(ATTRIBUTE)) > form.NAME_LENGTH:
        found.add(node, f"the attribute's name has {len(name)} characters; the limit is {form.NAME_LENGTH}")
    elif not form.is_name(name):
        hint = "a name is an ASCII letter followed by letters, digits or _"
        found.add(node, f"{quoted(name)} is not a valid attribute name", hint)
    else:
        places[path] = node
        return path
    return None


def _operator(node: Node, path: str | None, found: ProblemCollector) -> str | None:
    op, allowed = node.value, _PAYMENT_OPERATORS.get(path or "", OPERATORS)
    choice = listed([f"`{each}`" for each in allowed], "or")
    if not isinstance(op, str):
        found.add(node, f"an operator must be {choice}, not {kind_of(node)}")
    elif op not in OPERATORS:
        meant = _USUAL_NAMES.get(op.lower()) or nearest(op.lower(), allowed)
        hint = f"did you mean `{meant}`?" if meant in allowed else f"use {choice}"
        found.add(node, f"unknown operator {quoted(op)}", hint)
    elif op not in allowed:
        found.add(node, f"{path} takes {choice}, not `{op}`")
    else:
        return op
    return None
