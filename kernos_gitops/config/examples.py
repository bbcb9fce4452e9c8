"""This module reads the ``case`` and the ``expect`` of an example."""

import re

from kernos_gitops.core.documents import Node, quoted
from kernos_gitops.core.documents.keys import key_of
from kernos_gitops.core.documents.problems import COMMA_HINT, ProblemCollector, kind_of
from kernos_gitops.core.text import listed, nearest
from kernos_gitops.core.values import Json
from kernos_gitops.corpus.cases import BadRow, encode_case
from kernos_gitops.languages.guarantee_forms import GUARANTEE_FORMS
from kernos_gitops.languages.interface import Language

_NULL_OR_ALIAS = re.compile(r"(&\S+\s+)?(null|Null|NULL|~)|\*")
_DRESSED_NUMBER = re.compile(
    r"[-\u2212]?[$€£]?([0-9]+|[0-9]{1,3}([,.'\u2019\s][0-9]{3})+)([,.][0-9]+)?,?(\s?[$€£])?"
)
"""YAML takes a number for text once it has a sign of currency, a comma, or digits in groups."""


def read_case(node: Node, language: Language, found: ProblemCollector) -> tuple[Json, bytes] | None:
    """Returns the case with its row, and reports what is wrong with it."""
    form = GUARANTEE_FORMS[language.name]
    if not isinstance(node.value, dict):
        pasted = isinstance(node.value, str) and node.value.lstrip().startswith("{")
        hint = "paste JSON with no quotes around it, and no | or > before it" if pasted else form.case
        found.add(node, f"a case must be a mapping, not {kind_of(node)}", hint)
        return None
    case = _plain(node, found)
    dotted = [key_of(key, value) for key, value in node.value.items() if "." in key]
    for key in dotted:
        found.add(key, f"a case nests its fields, so no policy can read {quoted(str(key.value))}", form.case)
    if "action" not in case and not dotted:
        found.add(node, "this is not a case, because it has no `action`", form.case)
    elif "action" in case and type(case["action"]) is not form.action_type:
        action = node.value["action"]
        found.add(
            action, f"this is not a case of its policy, because `action` is {kind_of(action)}", form.case
        )
    try:
        row = encode_case(case)
        language.case_decider(())(row)
    except BadRow as bad:
        found.add(node, f"the case cannot be read: {bad.cause}", form.case)
        return None
    return case, row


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
    if (
        isinstance(value, str)
        and _DRESSED_NUMBER.fullmatch(value)
        and source.written_at(node).startswith(value)
    ):
        hint = "write plain digits such as 1000, or put it in quotes if it is text"
        found.add(node, f"{quoted(value)} is not a plain number", hint)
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
