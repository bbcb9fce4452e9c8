"""This module writes the report as JSON, with every flip. docs/report.md lists its keys, which all stay."""

import json
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import BinaryIO

import msgspec

from kernos_gitops.core.errors import Problem
from kernos_gitops.core.money import Totals
from kernos_gitops.core.values import Json
from kernos_gitops.impact.guarantees.results import GuaranteeResult
from kernos_gitops.impact.model import Cause, Impact, Item, SetImpact
from kernos_gitops.languages.interface import Clause, Decision, Edit, Witness
from kernos_gitops.report.edit_block import EditBlock
from kernos_gitops.report.item_block import ItemBlock
from kernos_gitops.report.json_totals import totals_as_json
from kernos_gitops.report.model import Report
from kernos_gitops.report.shown_fields import FieldsByCause
from kernos_gitops.review.state import Ending, ItemReview, Rejection, ReviewState, Ruling

SCHEMA = "kernos-gitops.report/1"

_BATCH = 500


class _JsonFlip(msgspec.Struct, gc=False):
    id: str
    corpus: str
    line: int
    removed: bool
    fields: object
    a: Json
    b: Json


def write(impact: Impact, out: BinaryIO, review: ReviewState | None = None) -> None:
    """Writes one JSON document in UTF-8, with a flip on each line, and never holds all of it in memory."""
    report = Report(impact, review)
    out.write(_opened(_head(report), "items"))
    for index, block in enumerate(report.blocks):
        out.write((b",\n" if index else b"\n") + _opened(_item(block), "flips"))
        out.writelines(_flips(block.item))
        out.write(b"]}")
    out.write(b"]}\n")


def _opened(members: dict[str, Json], last: str) -> bytes:
    """Returns an object's JSON up to the opening bracket of its last member, which is a list."""
    text = json.dumps(members | {last: []}, ensure_ascii=False)
    return text.removesuffix("]}").encode(errors="backslashreplace")


def _flips(item: Item) -> Iterator[bytes]:
    shown, encode = FieldsByCause(item), msgspec.json.Encoder().encode
    for start in range(0, len(item.flips), _BATCH):
        flips = item.flips[start : start + _BATCH]
        parts = zip(flips, item.ids_of(flips), shown.objects(flips), strict=True)
        yield b",\n" if start else b"\n"
        yield b",\n".join(
            encode(_JsonFlip(name, f.corpus, f.line, f.side == "a", row, f.before.result, f.after.result))
            for f, name, row in parts
        )


def _head(report: Report) -> dict[str, Json]:
    impact = report.impact
    return {
        "schema": SCHEMA,
        "base": impact.base,
        "head": impact.head,
        "state": report.gate,
        "counts": {
            "items": len(report.blocks),
            **{state: report.states[state] for state in ("open", "approved", "rejected")},
            "cases": report.cases,
            "flips": sum(report.flips.values()),
            **report.flips,
        },
        "changed_files": impact.changed_files,
        "warnings": [_warning(warning) for warning in impact.warnings],
        "refusals": [
            {"login": r.login, "explanation": r.explanation, "lapsed": r.lapsed, "url": r.url}
            for r in report.refusals
        ],
        "advice": [{"message": each.words, "settings": each.settings} for each in impact.advice],
        "rejections": [rejection_as_json(rejection) for rejection in report.rejections],
        "lapses": [
            {"login": each.login, "approved": each.approved, "items": each.successors, "url": each.url}
            for each in report.lapses
        ],
        "guarantees": [_guarantee(each) for each in impact.guarantees],
        "overview": [_overview(edit) for edit in report.edits],
        "sets": [_set(changed) for changed in impact.sets],
    }


def _guarantee(result: GuaranteeResult) -> Json:
    guarantee, found = result.guarantee, result.proof.counterexample
    return {
        "name": guarantee.name,
        "set": result.set,
        "state": result.state,
        "counterexample": found and found.case,
        "outcome": found and found.outcome.result,
        "kind": guarantee.kind,
        "says": guarantee.says.words,
        "file": guarantee.file,
        "line": guarantee.line,
        "count": result.recorded.count if result.recorded else 0,
        "edit": result.blamed and _edit(result.blamed),
        "cause": result.cause,
        "silent_without": [each.field for each in result.proof.missing_fields],
    }


def _overview(edit: EditBlock) -> Json:
    items = [block.item for block in edit.blocks]
    return {
        "title": edit.title,
        "set": edit.set,
        "state": edit.state,
        "items": [item.id for item in items],
        "count": edit.flips,
        "totals": totals_as_json(Totals.joined(item.totals for item in items)),
    }


def _warning(problem: Problem) -> Json:
    place = {"file": problem.file, "line": problem.line, "column": problem.column}
    return place | {"message": problem.cause, "hint": problem.hint}


def _set(changed: SetImpact) -> Json:
    unreached = set(changed.unreached)
    return {
        "name": changed.name,
        "id": changed.id,
        "language": changed.language.name,
        "items": changed.item_ids,
        "corpora": changed.corpora,
        "cases": changed.cases,
        "removed_cases": changed.removed_cases,
        "proof": changed.proof,
        "edits": [_edit(edit) | {"reached": edit not in unreached} for edit in changed.edits],
    }


def _item(block: ItemBlock) -> dict[str, Json]:
    item, approvers = block.item, [each.as_json() for each in block.item.terms.approvers]
    return {
        "id": item.id,
        "kind": item.kind,
        "set": item.set,
        "direction": item.direction,
        "count": len(item.flips),
        "totals": totals_as_json(item.totals),
        "sentence": item.sentence,
        "details": item.details,
        "cause": item.cause and {"a": _decision(item.cause[0]), "b": _decision(item.cause[1])},
        "causes": [_cause(cause) for each in item.transitions for cause in each.causes],
        "edits": [_edit(edit) for edit in item.edits],
        "witness": item.witness and witness_as_json(item.witness),
        "approver": approvers[0] if approvers else None,
        "approvers": approvers,
        "approvals": item.terms.approvals,
        "review": block.review and _review(block.review),
    }


def _cause(cause: Cause) -> Json:
    decisions = {"a": _decision(cause.before), "b": _decision(cause.after)}
    return decisions | {"count": cause.count, "witness": cause.witness and witness_as_json(cause.witness)}


def _decision(decision: Decision) -> Json:
    return {"decision": decision.effect} | _clause(decision.clause)


def _clause(clause: Clause) -> dict[str, Json]:
    place = {"file": clause.file, "line": clause.line}
    return {"rule": clause.label, "name": clause.name, "text": clause.text, **place}


def _edit(edit: Edit) -> dict[str, Json]:
    return {
        "summary": edit.title,
        "a": edit.before and _clause(edit.before),
        "b": edit.after and _clause(edit.after),
    }


def witness_as_json(witness: Witness) -> Json:
    return {
        "context": witness.case,
        "a": witness.before.result,
        "b": witness.after.result,
        "region": witness.region,
    }


def _review(review: ItemReview) -> Json:
    return {
        "state": review.state,
        "new": review.is_new,
        "rulings": [_ruling(ruling) for ruling in review.rulings],
        "approved_flips": review.approved_flips,
        "needed": review.needed,
        "approved_by": review.approved_by,
        "deciders": review.deciders,
        "awaited": review.awaited if review.state != "approved" else (),
        "admin_may_decide": review.admin_may_decide,
        "due_at": review.due_at and _time(review.due_at),
        "escalated_to": review.escalated_to[0].as_json() if review.escalated_to else None,
    }


def _ruling(ruling: Ruling) -> Json:
    return {
        "login": ruling.login,
        "decision": ruling.decision,
        "reason": ruling.reason,
        "at": _time(ruling.at),
        "basis": ruling.basis,
        "teams": ruling.teams,
        "late": ruling.late,
        "url": ruling.url,
    }


def rejection_as_json(rejection: Rejection) -> Json:
    return {
        "ids": rejection.ids,
        "items": rejection.items,
        "login": rejection.login,
        "reason": rejection.reason,
        "at": _time(rejection.at),
        "url": rejection.url,
        "state": rejection.ending.kind if rejection.ending else "standing",
        "holds": rejection.holds_the_change,
        "ended_by": _ended_by(rejection.ending),
    }


def _ended_by(ending: Ending | None) -> Json:
    if ending is None or ending.at is None:
        return None
    return {"login": ending.login, "reason": ending.reason, "at": _time(ending.at), "url": ending.url}


def _time(moment: datetime) -> str:
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
