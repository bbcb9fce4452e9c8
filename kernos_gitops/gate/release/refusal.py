"""This module says why the forge did not take a release's tags, from what git printed."""

import re
from collections.abc import Collection

from kernos_gitops.core.errors import OutsideError
from kernos_gitops.core.text import listed
from kernos_gitops.git.tagging import NO_TAG

_BYSTANDER = re.compile(r"! \[[a-z ]+\] \S+ -> \S+(?: \(atomic [a-z ]*\)?| ?\(?[a-z]{0,6}$)")
"""This matches git's line about a tag that failed only along with another, or whose reason was cut off."""
_CURES = (
    ("does not support --atomic", "its admin must turn on git's setting receive.advertiseAtomic"),
    (".lock'", "if that lock file stays, the forge's admin must delete it"),
    ("`workflows` permission", "run the release again for the branch's tip, or with an App's token"),
)
_USUAL_CURE = (
    "the token needs `contents: write`, and each tag ruleset, protected tag and hook must let it create "
    "policy/**"
)
_NAMES_SHOWN = 5


def refusal(names: Collection[str], error: OutsideError) -> OutsideError:
    """Returns an error that names the refused tags, the forge's words and the likely cure."""
    said = " ".join(_BYSTANDER.sub("", str(error)).split())
    # A hook that refuses the whole push has git blame every tag, so the forge's own words go first.
    blamed = _named(names, said.partition("! [")[0]) or _named(names, said) or list(names)
    shown = blamed[:_NAMES_SHOWN] + (
        [f"{len(blamed) - _NAMES_SHOWN:,} more"] if blamed[_NAMES_SHOWN:] else []
    )
    cure = next((cure for words, cure in _CURES if words in said), _USUAL_CURE)
    return OutsideError(f"{NO_TAG}: the forge refused {listed(shown)}. {said}; {cure}")


def _named(names: Collection[str], text: str) -> list[str]:
    return [name for name in names if re.search(rf"{re.escape(name)}(?!\d)", text)]
