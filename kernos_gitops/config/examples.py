"""This module reads the ``case`` and the ``expect`` of an example."""

from kernos_gitops.core.documents import Node, quoted
from kernos_gitops.core.documents.keys import key_of
from kernos_gitops.core.documents.plain_values import plain_value
from kernos_gitops.core.documents.problems import ProblemCollector, kind_of
from kernos_gitops.core.spelling import Speller
from kernos_gitops.core.text import listed, nearest
from kernos_gitops.core.values import Json
from kernos_gitops.corpus.cases import BadRow, encode_case
from kernos_gitops.languages.guarantee_forms import GUARANTEE_FORMS, GuaranteeForm
from kernos_gitops.languages.interface import Language


def read_case(node: Node, language: Language, found: ProblemCollector) -> tuple[Json, bytes] | None:
    """Returns the case with its row, and reports what is wrong with it."""
    form = GUARANTEE_FORMS[language.name]
    if not isinstance(node.value, dict):
        pasted = isinstance(node.value, str) and node.value.lstrip().startswith("{")
        hint = "paste JSON with no quotes around it, and no | or > before it" if pasted else form.case
        found.add(node, f"a case must be a mapping, not {kind_of(node)}", hint)
        return None
    case = plain_value(node, found)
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
