"""This module reads and writes what people post: comments, reviews, reactions and issues."""

from collections.abc import Callable, Sequence
from urllib.parse import quote

from kernos_gitops.forges.accounts import AccountsApi
from kernos_gitops.forges.base import DETAIL_FIELDS, GraphNodes
from kernos_gitops.forges.errors import ignoring
from kernos_gitops.forges.shapes import ACTIONS, Issue, Post, PostDetails

_NODES_A_QUERY = 100
_NODES = f"""query($ids: [ID!]!) {{ nodes(ids: $ids) {{
  ... on IssueComment {{ {DETAIL_FIELDS} }} ... on PullRequestReview {{ {DETAIL_FIELDS} }} }} }}"""
_REACT = "r{n}: addReaction(input: {{subjectId: $r{n}, content: THUMBS_UP}}) {{ clientMutationId }}"
_REACTIONS_A_RUN = 20


class PostsApi(AccountsApi):
    def comments(self, number: int) -> list[Post]:
        return list(self.entries(f"/issues/{number}/comments", list[Post]))

    def reviews(self, number: int) -> list[Post]:
        return list(self.entries(f"/pulls/{number}/reviews", list[Post]))

    def line_comments(self, number: int, reviews: Sequence[Post]) -> list[Post]:
        if self.dialect.lists_line_comments:
            paths = ["comments"] if reviews else []  # Each such comment belongs to a review.
        else:
            paths = [f"reviews/{review.id}/comments" for review in reviews if review.comments_count]
        return [post for path in paths for post in self.entries(f"/pulls/{number}/{path}", list[Post])]

    def post_details(self, posts: Sequence[Post]) -> dict[str, PostDetails] | None:
        if not self.env.graphql_url:
            return None
        ids = [post.node_id for post in posts if post.node_id]
        batches = (ids[n : n + _NODES_A_QUERY] for n in range(0, len(ids), _NODES_A_QUERY))
        replies = (self.client.graphql(_NODES, {"ids": batch}, GraphNodes[PostDetails]) for batch in batches)
        return {node.id: node for reply in replies for node in reply.present}

    def add_comment(self, number: int, body: str, find: Callable[[], Post | None]) -> Post:
        post = self.client.create(f"{self.root}/issues/{number}/comments", {"body": body}, Post, find)
        if post.user:
            self.posters.add(post.user.login)
        return post

    def edit_comment(self, comment: Post, body: str) -> bool:
        return self.send_if_found("PATCH", f"{self.root}/issues/comments/{comment.id}", {"body": body})

    def delete_comment(self, comment: Post) -> None:
        self.send_if_found("DELETE", f"{self.root}/issues/comments/{comment.id}")

    def react(self, posts: list[Post]) -> None:
        # REST takes one comment a request, and no reviews. GraphQL takes all at once.
        posts = posts[-_REACTIONS_A_RUN:]
        comments = [post for post in posts if post.state is None]
        if self.env.graphql_url and (len(posts) > 1 or posts != comments):
            ids = {f"r{n}": post.node_id for n, post in enumerate(posts)}
            fields = " ".join(_REACT.format(n=n) for n in range(len(posts)))
            self.client.graphql(f"mutation({', '.join(f'${r}: ID!' for r in ids)}) {{ {fields} }}", ids, dict)
            return
        for comment in comments:
            self.send_if_found(
                "POST", f"{self.root}/issues/comments/{comment.id}/reactions", {"content": "+1"}
            )

    def issue(self, number: int) -> Issue | None:
        with ignoring(404, 410):  # A deleted issue answers 410, and so do issues that are turned off.
            return self.get(f"/issues/{number}", Issue)
        return None

    def open_issue(self, title: str, body: str, find: Callable[[], Issue | None]) -> Issue:
        return self.client.create(f"{self.root}/issues", {"title": title, "body": body}, Issue, find)

    def edit_issue(self, number: int, changes: dict[str, str]) -> None:
        self.client.send("PATCH", f"{self.root}/issues/{number}", changes)

    def own_issues(self) -> list[Issue]:
        logins = {self.account or self.app or ACTIONS, *([ACTIONS] if self.env.graphql_url else [])}
        return sorted((each for login in logins for each in self._issues_by(login)), key=lambda i: i.number)

    def _issues_by(self, login: str) -> list[Issue]:
        found = self.entries(f"/issues?state=all&{self.dialect.issues_by}={quote(login)}", list[Issue])
        with ignoring(404, 410):
            return [issue for issue in found if issue.user and issue.user.login == login]
        return []
