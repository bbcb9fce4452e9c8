"""One repository on the fake, and what people do in it."""

import itertools
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pygit2

from tests.support.fake_github.events import Events
from tests.support.fake_github.history import WEB_FLOW, History
from tests.support.fake_github.lfs import Lfs
from tests.support.fake_github.model import ACTIONS, SCOPES, Comment, Issue, MergeGroup, Pull, Status, Token
from tests.support.fake_github.server import Server
from tests.support.fake_github.traffic import Traffic

PEOPLE = {"author": "write", "reviewer": "write", "colleague": "write", "reader": "read", "owner": "admin"}


class FakeGitHub:
    """A context manager. Leaving it fails if a request or a reply broke GitHub's schemas or rules."""

    full_name = "acme/agents"

    def __init__(self, folder, files, enterprise=False, now=None):
        self.now = now or datetime.now(UTC).replace(microsecond=0) - timedelta(hours=1)
        self.permissions = dict(PEOPLE)
        """Roles by lower-case login. Strangers can read, as on a public repository."""
        self.teams = set()
        """Who has access only through a team. A workflow's token is not shown them in the list."""
        self.team_members = {}
        """The logins in each team, by ``org/slug`` in lower case."""
        self.is_personal = False
        self.non_users = {"copilot"}
        """Bots without the suffix, whose permission GitHub answers with 404."""
        self.issues, self.statuses, self.tokens = {}, [], {}
        self.pushes = []
        """Of each direct push: its branch, the commits before and after, and who pushed."""
        self.ids = itertools.count(3_000_000_001)  # GitHub's ids have outgrown 32 bits.
        self.token = self.issue_token()
        self.history = History(Path(folder) / f"{self.full_name}.git", self.tick)
        self.commit(files, by="owner", message="Start")
        self.traffic, self.events = Traffic(), Events(self)
        self.server = Server(self, Path(folder), enterprise)
        self.lfs = Lfs(self)
        self.url = f"{self.server.url}/{self.full_name}"

    def __enter__(self):
        self.server.start()
        return self

    def __exit__(self, *_):
        self.server.stop()
        self.lfs.stop()
        assert not self.traffic.violations, "\n".join(self.traffic.violations)

    def tick(self):
        """Whatever happens takes a second, so that it has a place in time."""
        self.now += timedelta(seconds=1)
        return self.now

    def issue_token(self, login=ACTIONS, writes=SCOPES, reads_teams=False):
        secret = f"{'ghs' if self.is_bot(login) else 'ghp'}_fake{next(self.ids)}token"
        self.tokens[secret] = Token(login, frozenset(writes), reads_teams)
        return secret

    @property
    def runner_env(self):
        return {
            "GITHUB_TOKEN": self.token,
            "GITHUB_SERVER_URL": self.server.url,
            "GITHUB_API_URL": self.server.api_url,
            "GITHUB_GRAPHQL_URL": self.server.graphql_url,
            "GITHUB_REPOSITORY": self.full_name,
        }

    def is_bot(self, login):
        return login.endswith("[bot]") or login.lower() in self.non_users

    @property
    def pulls(self):
        return [issue for issue in self.issues.values() if isinstance(issue, Pull)]

    def tip(self, branch="main"):
        return self.history.resolve(f"refs/heads/{branch}")

    def set_branch(self, branch, sha):
        self.history.point(f"refs/heads/{branch}", sha)
        self.follow_branches()
        return sha

    def follow_branches(self):
        for pull in self.pulls:
            if pull.state == "open" and not pull.fork and self.tip(pull.branch) not in (pull.head, None):
                self.set_head(pull, self.tip(pull.branch))

    def set_head(self, pull, sha):
        """A push, forced if need be."""
        if not self.history.contains(sha, pull.head):
            pull.replaced_heads.append(pull.head)
        pull.head, pull.base_sha = sha, self.tip(pull.base)
        self.history.point(f"refs/pull/{pull.number}/head", sha)
        return sha if pull.fork else self.set_branch(pull.branch, sha)

    def commit(self, files, branch="main", by="colleague", message="Change", pusher=None):
        """A direct push. A new branch starts from main."""
        parent = self.tip(branch) or self.tip()
        sha = self.history.commit([parent] if parent else [], files, by, None, message)
        self.pushes.append((branch, parent or "0" * 40, sha, pusher or by, self.now))
        return self.set_branch(branch, sha)

    def open_issue(self, title, body="", by="author"):
        number = len(self.issues) + 1
        self.issues[number] = Issue(number=number, author=by, title=title, body=body, created_at=self.tick())
        return self.issues[number]

    def open_pull(self, files=None, by="author", base="main", branch=None, fork=False, head=None):
        """Proposes a new commit of ``files``, or the existing commit ``head``."""
        number = len(self.issues) + 1
        head = head or self.history.commit([self.tip(base)], files, by)
        pull = self.issues[number] = Pull(
            number=number,
            author=by,
            title=f"Change {number}",
            created_at=self.tick(),
            branch=branch or f"change-{number}",
            base=base,
            head=head,
            base_sha=self.tip(base),
            fork=fork,
        )
        self.set_head(pull, head)
        return pull

    def stack(self, below, files, by="author"):
        """A pull request on top of ``below``, in one stack with it."""
        pull = self.open_pull(files, by, base=below.branch)
        pull.trunk = below.trunk = below.trunk or below.base
        return pull

    def push(self, pull, files, by=None, committer=None, message="Change"):
        commit = self.history.commit([pull.head], files, by or pull.author, committer, message)
        return self.set_head(pull, commit)

    def rebase(self, pull, by=None):
        return self.set_head(pull, self.history.replay(pull.head, self.tip(pull.base), by or pull.author))

    def update_branch(self, pull, by=None, files=None):
        """Merges the base into the head. ``files`` are slipped into that merge commit."""
        parents = [pull.head, self.tip(pull.base)]
        tree = self.history.merged_tree(*parents)
        merge = self.history.commit(parents, files or {}, by or pull.author, WEB_FLOW, "Merge the base", tree)
        return self.set_head(pull, merge)

    def merge(self, pull, method="merge", by="author"):
        """Merges whatever the status says, as an admin can."""
        return self._land(pull, self._merged(pull, self.tip(pull.trunk or pull.base), method, by), by)

    def enqueue(self, pull, behind=None, method="merge"):
        """The merge group of ``pull``, on top of the group ``behind`` or else of the base."""
        trunk = pull.trunk or pull.base
        onto = behind.head if behind else self.tip(trunk)
        head = self._merged(pull, onto, method, pull.author)
        ref = f"refs/heads/gh-readonly-queue/{trunk}/pr-{pull.number}-{onto}"
        self.history.point(ref, head)
        return MergeGroup(head, onto, ref, trunk, [*(behind.pulls if behind else []), (pull, head)])

    def land(self, group):
        for pull, sha in group.pulls:
            self._land(pull, sha)
        for ref in list(self.history.git.references):
            if ref.startswith("refs/heads/gh-readonly-queue/"):
                self.history.git.references.delete(ref)
        return group.head

    def _merged(self, pull, onto, method, by):
        if method == "rebase":
            return self.history.replay(pull.head, onto, by)
        parents, author, message = {
            "merge": ([onto, pull.head], by, f"Merge pull request #{pull.number} from acme/{pull.branch}"),
            "squash": ([onto], pull.author, f"{pull.title} (#{pull.number})"),
        }[method]
        return self.history.commit(
            parents, {}, author, WEB_FLOW, message, self.history.merged_tree(onto, pull.head)
        )

    def _land(self, pull, sha, by=None):
        pull.merged_by = by or pull.author
        pull.state, pull.merged_at, pull.merge_commit = "closed", self.tick(), sha
        pull.onto = self.tip(pull.trunk or pull.base)
        return self.set_branch(pull.trunk or pull.base, sha)

    def comment(self, issue, body, by="reviewer", **details):
        issue.comments.append(Comment(next(self.ids), issue, by, body, self.tick(), self.now, **details))
        return issue.comments[-1]

    def review(self, pull, body, by="reviewer", state="APPROVED"):
        made = Comment(next(self.ids), pull, by, body, self.tick(), self.now, state=state, commit=pull.head)
        pull.reviews.append(made)
        return made

    def comment_on_line(self, pull, body, by="reviewer"):
        """Gives the empty review that GitHub makes to hold a comment on a line of the diff."""
        pull.line_comments.append(Comment(next(self.ids), pull, by, body, self.tick(), self.now))
        return self.review(pull, "", by, "COMMENTED")

    def dismiss_stale_approvals(self, pull):
        """Does what the branch rule of that name does after a push."""
        for review in pull.reviews:
            if review.state == "APPROVED":
                review.state, review.stale_at = "DISMISSED", pull.head

    def edit(self, comment, body, by=None):
        comment.body, comment.editor = body, by or comment.login
        comment.updated_at = comment.edited_at = self.tick()

    def hide(self, comment):
        """Moves ``updated_at``, though nothing was edited."""
        comment.hidden, comment.updated_at = True, self.tick()

    def delete(self, comment):
        comment.issue.comments.remove(comment)

    def post_status(self, sha, state, context="kernos/flips", description=None, target_url=None, by=ACTIONS):
        self.statuses.append(
            Status(next(self.ids), sha, state, context, description, target_url, by, self.tick())
        )
        return self.statuses[-1]

    def status(self, sha, context="kernos/flips"):
        """The status that branch protection would go by, or None."""
        found = [s for s in self.statuses if s.sha == sha and s.context.lower() == context]
        return found[-1] if found else None

    def tags(self):
        """The annotated tags, as pygit2 objects, by name."""
        git = self.history.git
        targets = {ref.shorthand: git[ref.target] for ref in git.references.objects}
        return {name: target for name, target in targets.items() if isinstance(target, pygit2.Tag)}
