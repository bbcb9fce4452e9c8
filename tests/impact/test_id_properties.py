"""Items and their ids hold their contract, by brute force over small domains."""

from collections import Counter

import pytest

from tests.impact import id_properties as check
from tests.impact.planted_faults import FAULTS, forget_forms
from tests.impact.small_worlds import WORLDS, Rule

each_world = pytest.mark.parametrize("world", WORLDS.values(), ids=WORLDS)


@each_world
def test_changes_that_share_an_id_flip_the_same_cases_to_the_same_outcomes(world):
    counts = sum((check.one_id_one_effect(world, seed) for seed in range(100, 125)), Counter())
    assert min(counts["shared"], counts["new"]) > 30


def test_an_id_outlives_each_edit_that_cannot_touch_its_cases():
    counts = sum(map(check.outlives, range(35)), Counter())
    assert len(counts) == 7
    assert min(counts.values()) >= 8


@pytest.mark.parametrize(
    "general", ["action.amount > 1", 'run.remit.grants("g")', 'action.kind in ["b", "a"]']
)
def test_an_id_outlives_a_rule_for_another_kind_that_moves_past_a_wider_one(general):
    wide = Rule(1, "p", 'require approval when {} -> approver: role("r")', (general,))
    other = Rule(2, "p", 'require approval when {} -> approver: role("s")', check.OTHER_KIND)
    added = Rule(3, "p", "require approval when {}", check.OURS)
    first = check.effects(WORLDS["rules"], (wide, other), (added, wide, other))
    second = check.effects(WORLDS["rules"], (wide, other), (added, other, wide))
    assert set() < first.keys() < second.keys()


@each_world
def test_without_a_corpus_the_prover_finds_every_item_and_pair_of_decisions(world):
    assert sum(check.proved(world, seed) for seed in range(25)) > 15


def test_one_edit_of_a_rule_has_at_most_three_items():
    assert max(check.one_edit(WORLDS["rules"], seed) for seed in range(80)) == 3


@pytest.mark.parametrize("fault", FAULTS.values(), ids=FAULTS)
def test_a_fault_in_the_recipe_is_caught(fault, monkeypatch, request):
    check.one_id_one_effect(WORLDS[fault.world], fault.seed)
    forget_forms()
    request.addfinalizer(forget_forms)
    fault.plant(monkeypatch)
    with pytest.raises(check.OtherEffect):
        check.one_id_one_effect(WORLDS[fault.world], fault.seed)
