"""The index of paths finds what trying every file finds, and the work grows no faster than the sets."""

from unittest.mock import Mock

from hypothesis import given, settings
from hypothesis import strategies as st

from bench import workload
from kernos_gitops.config import sets
from kernos_gitops.config.patterns import FileIndex, folded
from kernos_gitops.core import globs
from kernos_gitops.git.listing import on_disk
from kernos_gitops.languages.rules.language import RULES
from tests.impact.changes import SETTINGS, change, kinds, refusal
from tests.support.repos import jsonl, limit_policy, payment

LETTERS = ["a", "A", "ab", ".", "\xe9", "e\u0301", "/", "/a/"]
TEAMS = 300


def words(parts):
    return st.lists(st.sampled_from(parts), min_size=1, max_size=6).map("".join)


@settings(max_examples=1000)
@given(words([*LETTERS, "*", "**", "/**/"]), st.lists(words([*LETTERS, "*"]), max_size=20, unique=True))
def test_the_index_finds_what_trying_every_file_finds(pattern, paths):
    files = [on_disk(path) for path in [*paths, pattern.replace("*", "ab"), pattern.replace("*", "").upper()]]
    expected = [file for file in files if globs.matches(f"{folded(pattern)}/**", folded(file.path))]
    assert FileIndex(files).matching(pattern) == expected


def teams(folder="corpora"):
    files = {SETTINGS: workload.named_sets(TEAMS)}
    for n in range(TEAMS):
        files[f"policies/team-{n}.policy"] = limit_policy(5000 + n)
        files[f"{folder}/team-{n}.jsonl"] = jsonl([payment(7000)])
    return files


def watched(monkeypatch, module, name):
    monkeypatch.setattr(module, name, Mock(wraps=getattr(module, name)))
    return getattr(module, name)


def test_a_pattern_is_tried_on_few_files_and_a_policy_is_parsed_once(repo, monkeypatch):
    tried, parsed = watched(monkeypatch, globs, "matches"), watched(monkeypatch, RULES, "parse")
    impact = change(repo, teams(), {"policies/team-7.policy": limit_policy(10000)}, prove=False)
    assert kinds(impact) == [("flips", "team-7", "loosens", 1)]
    assert 0 < tried.call_count < 20 * TEAMS
    assert 0 < parsed.call_count <= TEAMS + 1


def test_when_a_move_breaks_every_set_each_is_named_and_the_first_get_a_guess(repo, monkeypatch):
    guessed = watched(monkeypatch, sets, "nearest")
    said = refusal(repo, {}, teams("corpora/old"))
    assert said.count("matches no corpus") == TEAMS
    assert "did you mean `corpora/old/team-0.jsonl`?" in said
    assert guessed.call_count < TEAMS / 10
