"""This module reads the ``case`` and the ``expect`` of an example."""

import re

from kernos_gitops.core.documents import Node, quoted
from kernos_gitops.core.documents.keys import key_of
from kernos_gitops.core.documents.problems import COMMA_HINT, ProblemCollector, kind_of
from kernos_gitops.core.spelling import Speller
from kernos_gitops.core.text import listed, nearest
from kernos_gitops.core.values import Json
from kernos_gitops.corpus.cases import BadRow, encode_case
from kernos_gitops.languages.guarantee_forms import GUARANTEE_FORMS, GuaranteeForm
from kernos_gitops.languages.interface import Language

_NULL_OR_ALIAS = re.compile(r"(&\S+\s+)?(null|Null|NULL|~)|\*")
_NUMBER = r"[-\u2212]?[$€£]?([0-9]+|[0-9]{1,3}([,.'\u2019\s][0-9]{3})+)([,.][0-9]+)?,?(\s?[$€£])?"
_SLIPS = (
    (re.compile(_NUMBER), "is not a plain number", "write plain digits such as 1000"),
    (re.compile(r"None|NaN|-?Infinity"), "is not a JSON value", "write null"),
    (re.compile(r"[\u2018\u201c\u201e].*"), "starts with a curly quote", "use straight quotes"),
)
"""Without quotes, YAML takes these for text, though they were hardly meant so."""


def read_case(node: Node, language: Language, found: ProblemCollector) -> tuple[Json, bytes] | None:
    """Returns the case with its row, and reports what is wrong with it."""
    form = GUARANTEE_FORMS[language.name]
    if not isinstance(node.value, dict):
        pasted = isinstance(node.value, str) and node.value.lstrip().startswith("{")
        hint = "paste JSON with no quotes around it, and no | or > before it" if pasted else form.case
        found.add(node, f"a case must be a mapping, not {kind_of(node)}", hint)
        return None
    case = _plain(node, found)
    _check_action(node, form, found)
    try:
        row = encode_case(case)
        language.case_decider(())(row)
    except BadRow as bad:
        found.add(node, f"the case cannot be read: {bad.cause}", form.case)
        return None
    return case, row


def _check_action(case: Node, form: GuaranteeForm, found: ProblemCollector) -> None:
    """Reports a mapping that is plainly not a case, since an example of it would test nothing."""
    assert isinstance(case.value, dict)
    action, dotted = case.value.get("action"), [key for key in case.value if "." in key]
    for key in dotted:
        cause = f"a case nests its fields, so no policy can read {quoted(key)}"
        found.add(key_of(key, case.value[key]), cause, form.case)
    if action is None:
        if not dotted:
            found.add(case, "this is not a case, because it has no `action`", form.case)
    elif type(action.value) is not form.action_type:
        found.add(
            action, f"this is not a case of its policy, because `action` is {kind_of(action)}", form.case
        )
    elif isinstance(action.value, dict) and "kind" not in action.value:
        for key in filter(Speller(["kind"]).meant, action.value):
            found.add(key_of(key, action.value[key]), "the action has no `kind`", "did you mean `kind`?")


def _plain(node: Node, found: ProblemCollector) -> Json:
    """Returns a node's JSON value. A case may have any field, so it looks for slips that YAML lets pass."""
    value, source = node.value, found.source
    if isinstance(value, list):
        return [_plain(item, found) for item in value]
    if isinstance(value, dict):
        for key, member in value.items():
            if member.value is None and not _NULL_OR_ALIAS.match(source.written_at(member)):
                hint = COMMA_HINT if key[:1].isdigit() else "write `key: value` with a space, or `key: null`"
                found.add(key_of(key, member), f"{quoted(key)} has no value", hint)
        return {key: _plain(member, found) for key, member in value.items()}
    if isinstance(value, str) and source.written_at(node, len(value)) == value:
        for slip, cause, cure in _SLIPS:
            if slip.fullmatch(value):
                found.add(node, f"{quoted(value)} {cause}", f"{cure}, or put it in quotes if it is text")
    return value


def read_expect(node: Node, language: Language, found: ProblemCollector) -> str | None:
    """Returns the decision as its language spells it, or None after reporting what is wrong."""
    decisions = {each.lower(): each for each in GUARANTEE_FORMS[language.name].decisions}
    choice = f"use {listed([f'`{each}`' for each in decisions.values()], 'or')}"
    if not isinstance(node.value, str):
        found.add(node, f"`expect` takes a decision, not {kind_of(node)}", choice)
    elif (word := node.value.strip().lower()) in decisions:
        return decisions[word]
    else:
        meant = nearest(word, decisions)
        hint = f"did you mean `{decisions[meant]}`?" if meant else choice
        found.add(node, f"unknown decision {quoted(node.value)}", hint)
    return None
