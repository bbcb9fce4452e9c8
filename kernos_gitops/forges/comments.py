"""This module reads and writes comments, reviews and reactions."""

from collections.abc import Callable, Sequence

from kernos_gitops.core.values import Json
from kernos_gitops.forges.errors import ignoring
from kernos_gitops.forges.graphql import DETAIL_FIELDS, GraphNodes
from kernos_gitops.forges.rest import RestApi
from kernos_gitops.forges.shapes import Post, PostDetails

_NODES_A_QUERY = 100
_NODES = f"""query($ids: [ID!]!) {{ nodes(ids: $ids) {{
  ... on IssueComment {{ {DETAIL_FIELDS} }} ... on PullRequestReview {{ {DETAIL_FIELDS} }} }} }}"""
_REACT = "r{n}: addReaction(input: {{subjectId: $r{n}, content: THUMBS_UP}}) {{ clientMutationId }}"
_REACTIONS_A_RUN = 20


class CommentsApi(RestApi):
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
        return self._unless_gone("PATCH", f"/issues/comments/{comment.id}", {"body": body})

    def delete_comment(self, comment: Post) -> None:
        self._unless_gone("DELETE", f"/issues/comments/{comment.id}")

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
            self._unless_gone("POST", f"/issues/comments/{comment.id}/reactions", {"content": "+1"})

    def _unless_gone(self, method: str, path: str, body: Json = None) -> bool:
        with ignoring(404):
            self.client.send(method, self.root + path, body)
            return True
        return False
