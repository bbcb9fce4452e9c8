"""This module holds the options by which commands are given policies and corpora."""

from collections.abc import Sequence

import click

from kernos_gitops.cli import terminal
from kernos_gitops.core.files import File
from kernos_gitops.corpus.piped import PIPE, held_file, piped_file
from kernos_gitops.git import named
from kernos_gitops.languages.interface import Language, Policy, PolicyPair
from kernos_gitops.languages.rules.objections import kernel_objections

POLICY_HELP = "A policy file, or a released NAME@VERSION. Repeatable: the policies decide together."
DIRECTORY_HELP = "The directory of users. [default: $KERNOS_DATA/directory.json]"
CORPUS_HELP = "A FILE of - is standard input. Repeatable."
_OTHER_HELP = "The policy to compare it with. Repeatable."

before_option = click.option(
    "--a", "before", multiple=True, required=True, metavar="POLICY", help=POLICY_HELP
)
after_option = click.option("--b", "after", multiple=True, required=True, metavar="POLICY", help=_OTHER_HELP)
corpus_option = click.option(
    "--corpus", "corpora", multiple=True, required=True, metavar="FILE", help=f"The cases. {CORPUS_HELP}"
)


def read_policies(names: Sequence[str]) -> tuple[Language, list[Policy | None]]:
    """Reads the named policies, and warns of what the kernel would refuse in them."""
    language, policies = named.read_policies(names)
    terminal.warn(problem for policy in policies if policy for problem in kernel_objections(policy))
    return language, policies


def read_pair(before: Sequence[str], after: Sequence[str]) -> tuple[Language, PolicyPair]:
    """Reads two sides. A side's policies decide together, and one that is named twice counts once."""
    before, after = list(dict.fromkeys(before)), list(dict.fromkeys(after))
    language, policies = read_policies([*before, *after])
    sides = policies[: len(before)], policies[len(before) :]
    return language, PolicyPair(*(tuple(filter(None, side)) for side in sides))


def read_corpora(paths: Sequence[str], *, again: bool = False) -> list[File]:
    """Returns the named corpora. One that is named twice counts once.

    A command that reads a corpus more than once, or in another process, passes ``again``.
    """
    standard_input = held_file if again else piped_file
    return [standard_input() if path == PIPE else named.named_corpus(path) for path in dict.fromkeys(paths)]
