"""Commits with trees that git never writes."""

import pygit2

from tests.support.repos import limit_policy

LOOSE = limit_policy(1_000_000)


def _with(mode, name):
    return lambda entries, blob: sorted([*entries, (mode, name, blob)], key=lambda entry: entry[1])


FLAWS = {
    "slash": _with(b"100644", b"policies/finance.policy"),
    "dot": _with(b"100644", b"."),
    "two dots": _with(b"100644", b".."),
    "executable link": _with(b"120755", b"link"),
    "out of order": lambda entries, blob: [*entries, (b"100644", b"!.md", blob)],
}
"""Each takes a folder's entries and the id of a file, and returns other entries."""


def rewritten(path, commit, edit=FLAWS["slash"], folder=""):
    """Returns a commit like ``commit``, with other entries in a top-level folder or else in the root."""
    git = pygit2.Repository(str(path))
    old = git[commit]

    def entries(tree):
        return [(b"%o" % each.filemode, each.raw_name, each.id) for each in tree]

    def written(listed):
        return git.write(
            pygit2.enums.ObjectType.TREE, b"".join(b"%s %s\0%s" % (*e[:2], e[2].raw) for e in listed)
        )

    tree = written(edit(entries(old.tree[folder] if folder else old.tree), git.create_blob(LOOSE.encode())))
    if folder:
        tree = written(
            (m, name, tree if name == folder.encode() else oid) for m, name, oid in entries(old.tree)
        )
    return str(git.create_commit(None, old.author, old.committer, old.message, tree, old.parent_ids))
