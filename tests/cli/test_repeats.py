"""No option that names an input drops one in silence."""

import json

import click
import pytest

from kernos_gitops.cli.main import COMMANDS, cli
from tests.support.repos import FINANCE, jsonl, payment

X, Y, CORPUS = "policies/finance.policy", "y.policy", "corpora/finance.jsonl"
GRANT = "action: a.b\nconstraints:\n  - {path: attributes.n, op: max, value: 5}\n"
HARMLESS = {"--format": ("json", "text"), "--fail-under": ("100", "0")}


def options_of_one_value():
    for name in (None, *COMMANDS):
        command = cli.get_command(click.Context(cli), name) if name else cli
        for option in command.params:
            if isinstance(option, click.Option) and not option.is_flag and not option.multiple:
                yield [name] if name else [], option.opts[0]


@pytest.fixture
def files(repo):
    more = {Y: "deny when action.amount == 100", "more.jsonl": jsonl([payment("9"), payment(100)])}
    repo.commit(FINANCE | more | {"g.constraints.yml": GRANT, "h.constraints.yml": GRANT, "empty.jsonl": ""})
    return repo


@pytest.mark.parametrize(("command", "option"), list(options_of_one_value()), ids=str)
def test_every_option_of_one_value_refuses_two(command, option, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    first, second = HARMLESS.get(option, ("one-value", "other-value"))
    arguments = [*command, option, first, option, second, "--help"]
    if option in HARMLESS:
        assert cli.main(arguments, standalone_mode=False) == 0
        return
    with pytest.raises(click.UsageError, match=f"{option} takes one value, and was given 2") as caught:
        cli.main(arguments, standalone_mode=False)
    assert "-value" not in str(caught.value)  # which may be a token


def test_a_repeat_is_found_however_it_is_spelt(files):
    for arguments in (("diff", "--base=main", "--base", "HEAD"), ("-C.", "-C", "policies", "log")):
        done = files.cli(*arguments)
        assert (done.returncode, done.stdout) == (2, "")
        assert "keep the one that you mean" in done.stderr


def test_the_same_value_twice_and_a_later_format_do_no_harm(files):
    done = files.cli(*("-C", ".") * 2, "diff", *("--base", "main") * 2, "--format=text", "--format=json")
    assert json.loads(done.stdout)["items"] == []
    grant = ("--a", "g.constraints.yml", "--b", "g.constraints.yml")
    assert files.cli("prove", *grant * 2).stdout.startswith("equivalent")
    assert files.cli("test", "--a", X, "--b", X, *("--corpus", CORPUS) * 2).stdout == "0 flips in 7 cases\n"


@pytest.mark.parametrize(("one", "other"), [("--a", "--b"), ("--b", "--a")])
def test_prove_and_test_take_every_policy_of_a_side(files, one, other):
    sides = (one, X, other, Y, other, X)
    assert files.cli("prove", *sides).stdout.startswith("differs")
    assert files.cli("test", *sides, "--corpus", CORPUS).stdout.endswith("1 flip in 7 cases\n")
    assert files.cli("prove", *sides, one, Y).stdout.startswith("equivalent")


@pytest.mark.parametrize("command", [("prove",), ("test", "--corpus", CORPUS)])
def test_two_constraint_policies_on_a_side_are_refused(files, command):
    done = files.cli(*command, "--a=g.constraints.yml", "--b=h.constraints.yml", "--b=g.constraints.yml")
    assert (done.returncode, "stands alone" in done.stderr) == (2, True)


def test_test_and_eval_take_every_corpus_and_name_each(files):
    corpora = ("--corpus", CORPUS, "--corpus", "more.jsonl", "--corpus", "empty.jsonl")
    trial = ("test", "--a", X, "--b", X, "--b", Y, *corpora)
    tested, decided = files.cli(*trial), files.cli("eval", "--policy", Y, *corpora)
    for done in (tested, decided):
        denied = [line.split()[0] for line in done.stdout.splitlines() if "deny" in line]
        assert denied == [f"{CORPUS}:1:", "more.jsonl:2:"]
        assert [line.split()[1] for line in done.stderr.splitlines()] == ["more.jsonl:", "empty.jsonl:"]
    found = json.loads(files.cli(*trial, "--json").stdout)
    assert (found["cases"], [flip["index"] for flip in found["flips"]]) == (9, [0, 8])
