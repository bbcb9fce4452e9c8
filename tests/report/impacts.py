"""Impacts built in memory from the real rule language, for what would be slow to commit to a repository."""

import json
from collections import defaultdict
from datetime import UTC, datetime

from msgspec.structs import replace

from kernos_gitops.config.settings import ReviewTerms
from kernos_gitops.core.approvers import Approver
from kernos_gitops.core.errors import Problem
from kernos_gitops.core.ids import content_id
from kernos_gitops.impact.model import ApprovalRules, Flip, Impact, Item, SetImpact
from kernos_gitops.impact.transitions import effects_of, transitions_of
from kernos_gitops.languages.interface import Clause, Decision, Edit, Outcome, PolicyPair, Witness, cause_of
from kernos_gitops.languages.rules.fields import AMOUNT
from kernos_gitops.languages.rules.language import RULES
from kernos_gitops.report.links import Links
from kernos_gitops.review.state import ItemReview, Lapse, Refusal, ReviewState, Ruling
from tests.support.repos import limit_policy, payment

NOON = datetime(2026, 11, 2, 12, tzinfo=UTC)
LINKS = Links(
    "https://forge.example/blob/base", "https://forge.example/blob/head", "https://forge.example/run/1"
)
PAYMENTS = [payment(n) for n in (100, 4999, 5500, 7000, 8200, 9800, 12000)]


def changed_set(name="finance", old=None, new=None, cases=PAYMENTS, approver=None):
    """A set and its items. By default the limit rises from 5,000 to 10,000."""
    sources = old or limit_policy(5000), new or limit_policy(10000)
    pair = PolicyPair(*((RULES.parse(source, f"policies/{name}.policy"),) for source in sources))
    rows = [case if isinstance(case, bytes) else json.dumps(case).encode() for case in cases]
    corpus, edits = f"corpora/{name}.jsonl", tuple(RULES.edits(pair))
    by_cause = defaultdict(list)
    for index, a, b in RULES.replayer([pair])(rows)[0].flips:
        by_cause[cause_of(a.decision, b.decision)].append(Flip(corpus, index + 1, "b", rows[index], a, b))
    items = []
    for cause, flips in by_cause.items():
        a, b = flips[0].before.decision, flips[0].after.decision
        transitions = transitions_of(flips, (), RULES, ())
        items.append(
            Item(
                content_id("item", name, sources, cause),
                "flips",
                name,
                RULES.describe(a, b, [flip.row for flip in flips]),
                ReviewTerms((approver,) if approver else ()),
                language=RULES,
                cause=(a, b),
                edits=tuple(edit for edit in edits if edit.before == a.clause or edit.after == b.clause),
                flips=tuple(flips),
                shown=tuple(dict.fromkeys(a.clause.reads + b.clause.reads)),
                transitions=transitions,
                effects=effects_of(transitions, RULES),
            )
        )
    ids = tuple(item.id for item in items)
    return SetImpact(
        name, content_id("set", ids), ids, RULES, pair, (corpus,), len(rows), 0, edits, (), "differs"
    ), items


def impact_of(*changed, extra=(), warnings=(), approval_rules=None):
    sets = tuple(each for each, _ in changed)
    items = (*(item for _, items in changed for item in items), *extra)
    files = tuple(f"policies/{each.name}.policy" for each in sets)
    return Impact("a" * 40, "b" * 40, files, sets, items, tuple(warnings), approval_rules or ApprovalRules())


def governance(*details):
    return Item(
        content_id("item", details), "governance", None, "The settings changed", ReviewTerms(), details
    )


def ruling(decision="approved", reason="agreed with the CFO", basis="writer", login="reviewer"):
    return Ruling(login, decision, reason, NOON, basis, "1", "https://forge.example/pull/1#comment-1")


def review_of(impact, approved=(), refusals=(), **waiting):
    """Every item is open, as ``waiting`` says, but for those whose ids are ``approved``."""
    done = ItemReview("approved", (ruling(),))
    reviews = {
        item.id: done if item.id in approved else ItemReview("open", **waiting) for item in impact.items
    }
    return ReviewState(reviews, tuple(refusals))


def filled_with(text, repeats=1, url="https://forge.example/pull/1"):
    """An impact and its review with ``text`` wherever users' text can be, and each list ``repeats`` long."""
    who, name = Approver("role", text), text.encode(errors="replace").decode()
    clause = Clause("key", text, text, name, 1, reads=((name,), AMOUNT), name=text)
    a, b = Decision(clause, "approval_required", 1, text, text, text), Decision(clause, "allow", 0)
    outcomes = Outcome(a, {"decision": a.effect}), Outcome(b, {"decision": b.effect})
    edits = tuple(
        Edit(replace(clause, line=2), replace(clause, line=3 + n, text=f"{text} too"), text, subject=text)
        for n in range(repeats + 1)
    )
    cases = {n: {name: name + str(n)} | {"action": {"amount": n, "currency": f"{name}."}} for n in (1, 2)}
    flips = tuple(Flip(name, n, "b", json.dumps(case).encode(), *outcomes) for n, case in cases.items())
    witness = Witness({text: [text]}, *outcomes, region=f"{text} region")
    common = (text + "set", text, ReviewTerms((who,)), (text,) * repeats, RULES, (a, b), edits)
    items = (
        Item(
            "a" * 26,
            "flips",
            *common,
            flips,
            witness,
            clause.reads,
            transitions=transitions_of(flips, [witness], RULES, ()),
            effects=(text,),
        ),
        Item(
            "b" * 26,
            "unseen",
            *common[:-1],
            edits[:1],
            (),
            witness,
            transitions=transitions_of((), [witness], RULES, ()),
        ),
    )
    ids = tuple(item.id for item in items)
    changed = SetImpact(text, "c" * 26, ids, RULES, PolicyPair((), ()), (name,), 2, 1, edits, edits, "off")
    warnings = (Problem(text, text, 1, hint=text),) * repeats
    impact = Impact("a" * 40, "b" * 40, (name,), (changed,) * repeats, items, warnings, ApprovalRules())
    rulings = tuple(Ruling(text, "approved", f"{n} {text}", NOON, "admin", "1", url) for n in range(repeats))
    waiting = ItemReview("open", rulings, 1, (text,) * repeats, True, NOON, (who,))
    refusals = (Refusal(text, text, "2", url, lapsed=True),) * repeats
    lapses = (Lapse(text, f"{text} before", ids[:1], url), Lapse(text, text)) * repeats
    return impact, ReviewState(dict.fromkeys(ids, waiting), refusals, lapses=lapses)
