"""Fuzzes one reader of users' text. Anything but a result or an ``InputError`` is a find.

    pip install atheris -r requirements/runtime.txt
    python -m fuzz.readers rules -max_total_time=90

Further arguments go to libFuzzer. Keep each find in tests/fuzz/test_readers.py.
Each reader imports the product itself, because atheris instruments only what is imported after it starts.
"""

import sys
import tempfile
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path

import msgspec


def rules(source: str) -> None:
    from kernos_gitops.languages.rules.parser import parse

    canonical = parse(source, "p.policy").canonical
    assert parse(canonical, "p.policy").canonical == canonical
    _write(canonical)


def prover(source: str) -> None:
    from kernos_gitops.languages.rules.parser import parse
    from kernos_gitops.languages.rules.proof import prove

    for witness in prove([], [parse(source, "p.policy")]).witnesses:
        _write([witness.case, witness.region])


def _constraints(source: str, file: str) -> None:
    from kernos_gitops.languages.constraints.language import CONSTRAINTS
    from kernos_gitops.languages.interface import PolicyPair

    witnesses = CONSTRAINTS.prove(PolicyPair((), (CONSTRAINTS.parse(source, file),))).witnesses
    assert "ALLOW" in [witness.after.decision.effect for witness in witnesses]
    _write([witness.region for witness in witnesses])


def _guarantees(source: str, policy_file: str) -> None:
    from kernos_gitops.config.guarantees import Example, parse_guarantees
    from kernos_gitops.languages.guarantors import guarantor_of
    from kernos_gitops.languages.registry import language_of

    language = language_of(policy_file)
    assert language is not None
    for entry in parse_guarantees(source, "p.guarantees.yml", language).entries:
        assert len(f"{entry.name}{entry.says.words}".splitlines()) == 1
        _write([entry.name, entry.says.canonical, entry.says.words])
        if isinstance(entry.says, Example):
            _write(language.case_decider([])(entry.says.row).result)
        elif language.name == "constraints":
            assert guarantor_of(language).implies([entry.says], entry.says)


def settings(source: str) -> None:
    from kernos_gitops.config.settings import parse_settings

    _write(parse_settings(source, "kernos.yml"))


def directory(source: str) -> None:
    from kernos_gitops.config.directory import parse_directory

    _write(parse_directory(source, "directory.json"))


def commands(source: str) -> None:
    from kernos_gitops.review.commands import Command, parse
    from kernos_gitops.review.conversation import commands_in
    from kernos_gitops.review.inputs import Comment

    def rejections(found: Iterable[object]) -> list[Command]:
        return [one for one in found if isinstance(one, Command) and one.verb == "reject"]

    alone, at = parse(source), datetime(2026, 3, 2, tzinfo=UTC)
    _write(alone)
    request = Comment("description", "author", source, at)
    for by_mail in False, True:
        reply = Comment("comment/1", "reviewer", source, at, by_mail=by_mail)
        heard = [found for _, found in commands_in([request, reply])]
        assert alone or not heard
        assert rejections(heard) == rejections(alone)
        _write(heard)
    # Below a refusal, a copy of someone else's comment approves nothing.
    reply = Comment("comment/1", "reviewer", f"No.\n\n{source}", at)
    for _, found in commands_in([request, reply]):
        assert not (isinstance(found, Command) and found.verb == "approve")


@lru_cache(maxsize=1)
def _field_map(text: str, source: str) -> object:
    from kernos_gitops.corpus.importing.map_reader import read_map
    from kernos_gitops.corpus.importing.sources import SOURCES

    return read_map(text, "map.yml", SOURCES[source].call_keys)


def _import(text: str, source: str, map_text: str | None) -> None:
    from kernos_gitops.core.files import in_memory
    from kernos_gitops.corpus.importing.logs import LogFile
    from kernos_gitops.corpus.importing.run import ImportOptions, ImportRun

    log = LogFile(in_memory("log", text.encode()))
    field_map = None if map_text is None else _field_map(map_text, source)
    run = ImportRun([log], ImportOptions(source, field_map, skip_bad_arguments=True, pseudonym_key=b"k" * 16))
    rows = list(run.rows())
    assert len(rows) == run.summary.cases > 0
    for row in rows:
        assert b"\n" not in row
        assert isinstance(msgspec.json.decode(row), dict)
    _write([*run.summary.lines(), *map(str, run.warnings())])


def _log(text: str, source: str) -> None:
    for map_text in None, _CALLS_MAP:
        _import(text, source, map_text)


def _write(value: object) -> None:
    """Checks that what was read can be written as UTF-8, as it is in ids and reports."""
    msgspec.json.encode(value)


_RULE = """policy "p" # a comment
require approval when action.kind in ["a", "b\\n"] and not (-action.amount + 1.5 >= x.y or z == null)
  -> approver: role("r"), sla: 4h, escalate_to: run.requested_by.manager
deny when action.touches_path("a/**/*.tf") or run.remit.grants("pii") != true"""
_YAML = """%YAML 1.2
---
action: a.b
constraints:
  - &first {path: attributes.x, op: date_between, value: [2026-11-01, '2026-11-30']}
  - {<<: *first, path: attributes.y, op: in, value: ["\\u00e9", NO]}
  - {path: payment.amount, op: max, value: 15000}
  - path: payment.currency
    op: eq
    value: >-
      EUR
"""
_JSON = """{"action": "a.b", "constraints": [{"path": "attributes.x", "op": "between", "value": [-1, 3]},
{"path": "attributes.y", "op": "in", "value": ["\\ud83d\\ude00"]},
{"path": "attributes.z", "op": "eq", "value": true}]}"""
_SETTINGS = """policies: ./policies
show: [action.summary]
self_review: false
review: &review {approver: role("a"), sla: 1.5h, escalate_to: reporting_line}
sets:
  "f\\u00e9": {policies: [policies/*.policy], corpora: c/a.jsonl, prove: true, review: *review}
"""
_GUARANTEES = """review: {approver: role("a"), sla: 4h}
guarantees:
  - name: Large refunds
    when: action.kind == "refund" and action.amount > 1000
    never: allow
    approver: role("b")
  - {name: "\\u00e9", when: 'action.kind in ["a", "b"]', always: deny}
examples:
  - {name: one, case: &case {"action": {"kind": "a", "amount": 999.5, "x": [null, 1e3]}}, expect: deny}
  - {name: two, case: {<<: *case, run: {department: NO}}, expect: allow}
"""
_WITHIN = """guarantees:
  - name: A cap
    within:
      - {path: attributes.x, op: date_between, value: [2026-11-01, 2026-11-30]}
      - {path: attributes.y, op: in, value: [1, 2]}
      - {path: payment.amount, op: max, value: 20000}
      - {path: payment.currency, op: eq, value: EUR}
examples:
  - {name: one, case: {action: a.b, attributes: {y: 1}, payment: {amount: 5}}, expect: DENY}
"""
_DIRECTORY = (
    '{"users": {"u-\\ud83d\\ude00": {"role": "r\\u00e9", "manager": null, "github": "@Tom"}}, "n": 1e3}'
)
_COMMENT = f"""/kernos approve {"a2" * 13}, {"b3" * 13} a reason
> quoted

```
/kernos recheck
```
<pre>x</pre> <!-- y --> `z` [a](b)
/kernos reject {"a2" * 13} too high
**@a /kernos reject {"b3" * 13} [](c) &nbsp;**
On 1 May, A wrote:
"""
_OPENAI = r"""{"user": "u-1", "messages": [{"role": "user", "content": [{"type": "text", "text": "\u00e9"}]},
{"role": "assistant", "tool_calls": [{"id": "a", "function": {"name": "look", "arguments": "{\"id\": 7}"}},
{"id": "a", "custom": {"name": "sql", "input": "x"}}], "function_call": {"name": "f", "arguments": "{"}},
{"role": "tool", "tool_call_id": "a", "content": "{\"tier\": \"gold\", \"legs\": [1, 2.5]}"},
{"type": "function_call", "call_id": "b", "name": "pay", "arguments": {"id": 7, "amount": "1,234.50"}}]}
[{"type": "mcp_approval_request", "id": "r", "name": "look", "arguments": "{}"},
{"type": "mcp_call", "approval_request_id": "r", "name": "look", "arguments": "{}", "output": "1"},
{"type": "shell_call", "id": "c", "action": {}}, {"type": "shell_call_output", "id": "c", "output": []}]
"""
_ANTHROPIC = r"""[{"user": 1, "messages": [
{"role": "assistant", "content": [{"type": "tool_use", "id": "a", "name": "look", "input": {"id": 7}}]},
{"role": "user", "content": [{"type": "tool_result", "tool_use_id": "a", "status": "completed",
"content": [{"type": "text", "text": "{\"tier\": \"gold\", \"legs\": []}"}]}]},
{"role": "assistant", "content": [{"type": "tool_use", "id": "a", "name": "pay", "input": {"id": "7"}}]}]}]
"""
_CALLS_MAP = """where: tool != 'sql'
fields:
  action.currency: {value: EUR}
  run.requested_by.id: {path: conversation.user, as: pseudonym}
lookups:
  order: {tool: look, by: id}
tools:
  pay:
    action.amount: {path: args.amount, as: number}
    action.tier: results.look.tier
    action.legs: length(lookups.order.legs[?@ > `1`])
"""
_CSV = """\ufeffPayments\r
\r
Supplier;Amount ;count;Urgent;Tags\r
"A ""b""; c";1.234;007;yes;a, b\r
\u00e9;-1.234,50;1 000;FALSE;\r
"""
_CSV_MAP = """fields:
  action.kind: {value: pay}
  action.target: {column: Supplier, as: pseudonym}
  action.amount: {column: Amount, as: number}
  action.count: {column: Count, as: integer}
  action.urgent: {column: Urgent, as: boolean}
  action.tags: {column: Tags, as: list, separator: ","}
"""

TARGETS: dict[str, tuple[Callable[[str], None], str]] = {
    "rules": (rules, _RULE),
    "prover": (prover, _RULE),
    "yaml": (lambda source: _constraints(source, "p.constraints.yml"), _YAML),
    "json": (lambda source: _constraints(source, "p.constraints.json"), _JSON),
    "settings": (settings, _SETTINGS),
    "guarantees": (lambda source: _guarantees(source, "p.policy"), _GUARANTEES),
    "within": (lambda source: _guarantees(source, "p.constraints.yml"), _WITHIN),
    "directory": (directory, _DIRECTORY),
    "commands": (commands, _COMMENT),
    "openai": (lambda source: _log(source, "openai"), _OPENAI),
    "anthropic": (lambda source: _log(source, "anthropic"), _ANTHROPIC),
    "csv": (lambda source: _import(source, "csv", _CSV_MAP), _CSV),
    "map": (lambda source: _import(_OPENAI, "openai", source), _CALLS_MAP),
    "columns": (lambda source: _import(_CSV, "csv", source), _CSV_MAP),
}
"""This gives each reader, with a valid input to start from."""


def feed(name: str, source: str) -> None:
    from kernos_gitops.core.errors import InputError

    try:
        TARGETS[name][0](source)
    except InputError as error:
        _write(str(error))


def main(name: str, *options: str) -> None:
    import atheris

    read, seed = TARGETS[name]
    with atheris.instrument_imports(include=["kernos_gitops"]):
        read(seed)
    folder = Path(tempfile.mkdtemp(prefix=f"fuzz-{name}-"))
    (folder / "seed").write_text(seed)
    if name == "prover":  # inside libFuzzer, and only there, each proof leaves the process larger
        options = ("-runs=15000", *options)
    arguments = [sys.argv[0], f"-artifact_prefix={folder}/", "-timeout=30", *options, str(folder)]
    atheris.Setup(arguments, lambda data: feed(name, data.decode(errors="ignore")))
    atheris.Fuzz()


if __name__ == "__main__":
    if not TARGETS.keys() & sys.argv[1:2]:
        sys.exit(f"{__doc__}\nThe readers are {', '.join(TARGETS)}.")
    main(*sys.argv[1:])
