"""A change in a real repository, assessed in this process."""

import pytest

from kernos_gitops.api import Analysis
from kernos_gitops.core.errors import InputError
from kernos_gitops.git.change import merged
from kernos_gitops.git.repository import Repository
from tests.support.repos import FINANCE, limit_policy

POLICY, CORPUS, SETTINGS = "policies/finance.policy", "corpora/finance.jsonl", ".github/kernos.yml"
DIRECTORY = "policies/directory.json"
ROWS = FINANCE[CORPUS].splitlines(keepends=True)
RAISED = {POLICY: limit_policy(10000)}


def assessed(repo, head="change", prove=True):
    return Analysis(merged(Repository(repo.path), "main", head)).assess(prove=prove)


def change(repo, before, after, **options):
    """``before`` is committed on main, and ``after`` on a branch from there."""
    repo.commit(before)
    repo.branch("change")
    repo.commit(after)
    return assessed(repo, **options)


def refusal(repo, before, after):
    with pytest.raises(InputError) as caught:
        change(repo, before, after)
    return str(caught.value)


def kinds(impact):
    return [(item.kind, item.set, item.direction, len(item.flips)) for item in impact.items]


def places(item):
    return [(flip.side, flip.line) for flip in item.flips]


def ids(impact):
    return [each.id for each in impact.sets], [(item.id, sorted(item.flip_ids)) for item in impact.items]
