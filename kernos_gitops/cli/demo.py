"""This module is the `demo` command. Only the comments are made up; all else is the code of the Action."""

import shutil
import tempfile
from datetime import UTC, datetime
from pathlib import Path

import click
import pygit2

from kernos_gitops.api import Analysis
from kernos_gitops.cli import terminal
from kernos_gitops.config.settings import SETTINGS_FILE
from kernos_gitops.git.change import merged
from kernos_gitops.git.repository import Repository
from kernos_gitops.impact.model import Impact
from kernos_gitops.report import text
from kernos_gitops.report.model import Report
from kernos_gitops.review.decide import review
from kernos_gitops.review.inputs import Comment, People
from kernos_gitops.review.state import ReviewState

_AUTHOR, _REVIEWER = "example_payables", "example_finance_lead"
_POLICY, _BEFORE, _AFTER = "policies/finance.policy", "action.amount >= 5000", "action.amount >= 10000"
_EXEMPTION = f'{_BEFORE} and run.department != "treasury"'
_SETTINGS = f"""\
sets:
  finance:
    policies: [{_POLICY}]
    review: {{approver: role("finance_admin"), sla: 24h}}
"""


@click.command("demo")
@click.option(
    "--keep", type=click.Path(path_type=Path), metavar="DIR", help="Build the repository in a new DIR."
)
def command(keep: Path | None) -> None:
    """Raise a payment limit in a scratch repository, and watch the gate go from blocked to approved.

    Then see a guarantee stop a change that no approval can let through.

    \b
    Example:
      kernos-gitops demo --keep playground
    """
    if keep:
        keep.mkdir(parents=True)
        _play(keep)
        terminal.say(f"The repository is in {keep}. Try `kernos-gitops -C {keep} diff`.")
    else:
        with tempfile.TemporaryDirectory() as scratch:
            _play(Path(scratch))


def _play(folder: Path) -> None:
    _heading(f"1. {_AUTHOR} raises a limit in {_POLICY} (the data is synthetic)")
    terminal.say(f"- {_BEFORE}", f"+ {_AFTER}")
    repository = _scratch_repository(folder)
    impact = Analysis(merged(repository, "main", "raise-limit")).assess()

    _heading("2. The Action replays the corpus, proves the rest, and reports")
    comments: list[Comment] = []
    state = _review(impact, comments)
    click.echo(text.render(impact, state, colour=terminal.has_colour()))
    _gate(impact, state)

    approval = _approval(impact)
    for number, (login, who) in enumerate([(_AUTHOR, "The author"), (_REVIEWER, "A finance_admin")], start=3):
        _heading(f"{number}. {who} approves")
        terminal.say(f"{login}: {approval}")
        comments.append(Comment(f"comment/{number}", login, approval, datetime.now(UTC)))
        state = _review(impact, comments)
        for refusal in state.refusals:
            if refusal.login == login:
                terminal.say(f"Refused: {refusal.explanation}")
        _gate(impact, state)
    _play_the_guarantee(Analysis(merged(repository, "main", "exempt-treasury")).assess())


def _play_the_guarantee(impact: Impact) -> None:
    _heading(f"5. On another branch, {_AUTHOR} exempts a department, and a finance_admin approves")
    terminal.say(f"- {_BEFORE}", f"+ {_EXEMPTION}", f"{_REVIEWER}: {_approval(impact)}")
    state = _review(impact, [Comment("comment/5", _REVIEWER, _approval(impact), datetime.now(UTC))])
    _heading("6. A guarantee stops it all the same")
    click.echo(text.render_broken(impact, colour=terminal.has_colour()))
    _gate(impact, state)


def _approval(impact: Impact) -> str:
    return f"/kernos approve {' '.join(item.id for item in impact.items)} Agreed in the budget review"


def _scratch_repository(folder: Path) -> Repository:
    package = Path(__file__).parents[1]
    in_wheel, in_clone = package / "examples", package.parent
    examples = in_wheel if in_wheel.is_dir() else in_clone
    for name in ("policies", "corpora"):
        shutil.copytree(examples / name, folder / name)
    (folder / SETTINGS_FILE).parent.mkdir()
    (folder / SETTINGS_FILE).write_text(_SETTINGS)
    git = pygit2.init_repository(folder, initial_head="main")
    _commit(git, "Add the example policies")
    main, policy = git.head.peel(pygit2.Commit), folder / _POLICY
    for branch, condition, message in (
        ("exempt-treasury", _EXEMPTION, "Exempt the treasury"),
        ("raise-limit", _AFTER, "Raise the payment limit"),
    ):
        git.checkout(git.branches.local.create(branch, main))
        policy.write_text(policy.read_text().replace(_BEFORE, condition))
        _commit(git, message)
    return Repository(folder)


def _commit(git: pygit2.Repository, message: str) -> None:
    git.index.add_all()
    git.index.write()
    author = pygit2.Signature(_AUTHOR, "author@example.com")
    parents = [] if git.head_is_unborn else [git.head.target]
    git.create_commit("HEAD", author, author, message, git.index.write_tree(), parents)


def _review(impact: Impact, comments: list[Comment]) -> ReviewState:
    now = datetime.now(UTC)
    people = People(_AUTHOR, frozenset([_AUTHOR]), permission=lambda login: "write")
    return review(impact, comments, people, started=now, now=now)


def _heading(words: str) -> None:
    terminal.say("", words, "", style="bold")


def _gate(impact: Impact, state: ReviewState) -> None:
    report = Report(impact, state)
    passed = report.gate == "success"
    verdict = "the merge can go ahead" if passed else "the merge is blocked"
    line = f"kernos/flips: {report.gate} ({report.headline}): {verdict}"
    terminal.say(line, style="bold green" if passed else "bold yellow")
