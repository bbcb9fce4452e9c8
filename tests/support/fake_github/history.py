"""The fake's bare git repository."""

import pygit2
from pygit2.enums import FileMode, SortMode

from tests.support.fake_github.model import email

WEB_FLOW = ("GitHub", "noreply@github.com")
"""The committer of what is done on the web site."""


class History:
    def __init__(self, path, clock):
        self.path, self.clock = path, clock
        self.git = pygit2.init_repository(path, bare=True, initial_head="main")
        self.git.config["http.receivepack"] = True
        self.git.config["receive.hideRefs"] = "refs/pull"
        self.git.config["receive.autogc"] = False
        self.git.config["uploadpack.allowAnySHA1InWant"] = True
        self.git.config["uploadpack.allowFilter"] = True

    def resolve(self, revision):
        """The commit's SHA, or None."""
        try:
            return str(self.git.revparse_single(revision).peel(pygit2.Commit).id)
        except (KeyError, ValueError, pygit2.GitError):
            return None

    def point(self, ref, sha):
        self.git.references.create(ref, sha, force=True)

    def signature(self, who):
        """``who`` is a login, or a name and an address, or a signature to keep."""
        if isinstance(who, pygit2.Signature):
            return who
        name, address = (who, email(who)) if isinstance(who, str) else who
        return pygit2.Signature(name, address, int(self.clock().timestamp()), 0)

    def commit(self, parents, files, author, committer=None, message="Change", tree=None):
        """Applies ``files`` (text or bytes by path; None deletes) to ``tree``, else to the first parent."""
        index = pygit2.Index()
        if tree or parents:
            index.read_tree(self.git[tree] if tree else self.git[parents[0]].tree)
        for path, content in files.items():
            if content is None:
                index.remove(path)
            else:
                blob = self.git.create_blob(content if isinstance(content, bytes) else content.encode())
                index.add(pygit2.IndexEntry(path, blob, FileMode.BLOB))
        signed = self.signature(author)
        people = signed, self.signature(committer) if committer else signed
        return str(self.git.create_commit(None, *people, message, index.write_tree(self.git), parents))

    def merged_tree(self, ours, theirs):
        return self._tree_of(self.git.merge_commits(ours, theirs))

    def replay(self, head, onto, committer):
        """Rebases ``head``'s own commits, dropping merges, and gives the new tip."""
        for commit in self.between(onto, head):
            if len(commit.parents) == 1:
                trees = commit.parents[0].tree, self.git[onto].tree, commit.tree
                tree = self._tree_of(self.git.merge_trees(*trees))
                onto = self.commit([onto], {}, commit.author, committer, commit.message, tree)
        return onto

    def between(self, base, head):
        """The commits that only ``head`` has, oldest first."""
        walker = self.git.walk(head, SortMode.TOPOLOGICAL | SortMode.REVERSE)
        walker.hide(base)
        return list(walker)

    def contains(self, tip, sha):
        return tip == sha or self.git.descendant_of(tip, sha)

    def read(self, revision, path):
        return self.git.revparse_single(f"{revision}:{path}").data.decode()

    def _tree_of(self, index):
        assert index.conflicts is None, "the merge has conflicts"
        return index.write_tree(self.git)
