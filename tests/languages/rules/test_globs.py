"""Globs match paths as documented."""

import itertools
import re

import pytest

from kernos_gitops.core import globs


@pytest.mark.parametrize(
    ("pattern", "path", "expected"),
    [
        ("infra/**", "infra", True),
        ("infra/**", "/infra//a/b/", True),
        ("infra/*", "infra/a/b", False),
        ("*.tf", ".a\n.tf", True),
        ("a**b", "a/b", False),
        ("a?[b]", "a?[b]", True),
        ("a?", "ab", False),
        ("Infra", "infra", False),
    ],
)
def test_the_documented_cases(pattern, path, expected):
    assert globs.matches(pattern, path) is expected


def test_every_short_glob_agrees_with_a_regular_expression():
    def joined(pieces, longest):
        return [parts for n in range(longest + 1) for parts in itertools.product(pieces, repeat=n)]

    for parts in joined(["a", "*", "**", "a*", "*b*a"], 3):
        regex = re.compile(
            "".join("(/[^/]+)*" if p == "**" else "/" + p.replace("*", "[^/]*") for p in parts)
        )
        for path in joined(["a", "b", "aba"], 4):
            expected = bool(regex.fullmatch("".join(f"/{segment}" for segment in path)))
            assert globs.matches("/".join(parts), "/".join(path)) is expected, (parts, path)
            assert not expected or globs.longest_literal("/".join(parts)) in "/".join(path)
