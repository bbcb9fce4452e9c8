"""The GraphQL form of each thing. A function stands for a field that takes arguments or costs work."""

import re

import pygit2

from tests.support.fake_github import shapes
from tests.support.fake_github.model import Pull, stamp
from tests.support.fake_github.routes import list_pulls_of_commit, scope_of

REACTIONS = {
    "THUMBS_UP": "+1",
    "THUMBS_DOWN": "-1",
    "LAUGH": "laugh",
    "HOORAY": "hooray",
    "CONFUSED": "confused",
    "HEART": "heart",
    "ROCKET": "rocket",
    "EYES": "eyes",
}


class Unavailable(Exception):
    def __init__(self, kind, message):
        super().__init__(message)
        self.kind = kind


def _found(thing, name):
    if not thing:
        raise Unavailable("NOT_FOUND", f"Could not resolve to {name}.")
    return thing


def _connection(rows, node):
    def page(info, first=None, after=None):
        assert first in range(1, 101), "GitHub demands `first`, from 1 to 100"
        start = int(after or 0)
        chosen = rows[start : start + first]
        cursor = str(start + len(chosen)) if chosen else None
        return {
            "totalCount": len(rows),
            "nodes": [node(row) for row in chosen],
            "pageInfo": {"hasNextPage": start + first < len(rows), "endCursor": cursor},
        }

    return page


def _actor(hub, login):
    return login and {
        "__typename": "Bot" if hub.is_bot(login) else "User",
        "login": login.removesuffix("[bot]"),
    }


def _comment(hub, viewer, comment):
    return {
        "__typename": "PullRequestReview" if comment.state else "IssueComment",
        "id": comment.node_id,
        "databaseId": comment.id,
        "fullDatabaseId": str(comment.id),
        "url": shapes.comment_url(hub, comment),
        "author": _actor(hub, comment.login),
        "editor": _actor(hub, comment.editor),
        "body": comment.body,
        "createdAt": stamp(comment.created_at),
        "updatedAt": stamp(comment.updated_at),
        "lastEditedAt": stamp(comment.edited_at),
        "submittedAt": None if comment.state == "PENDING" else stamp(comment.created_at),
        "createdViaEmail": comment.via_email,
        "isMinimized": comment.hidden,
        "state": comment.state,
        "viewerDidAuthor": comment.login == viewer,
        "reactionGroups": [
            {"content": content, "viewerHasReacted": (viewer, name) in comment.reactions}
            for content, name in REACTIONS.items()
        ],
    }


def _commit(hub, commit):
    def person(signature):
        login = shapes.login_of(signature)
        user = _actor(hub, login) if login != "web-flow" else None
        return {
            "name": signature.name,
            "email": signature.email,
            "user": user and user | {"__typename": "User"},
        }

    def authors(info, **page):
        trailers = re.findall(r"(?im)^co-authored-by: *(.+?) *<(.+)>", commit.message)
        return _connection([commit.author, *(pygit2.Signature(*each) for each in trailers)], person)(
            info, **page
        )

    def associated(info, first, orderBy):
        pulls = [hub.issues[each["number"]] for each in list_pulls_of_commit(hub, None, str(commit.id))[1]]
        return _connection(pulls, lambda pull: _issue(hub, None, pull))(info, first)

    def status(info):
        latest = {each.context.lower(): each for each in hub.statuses if each.sha == str(commit.id)}
        return {"contexts": [_status(hub, each) for each in latest.values()]} if latest else None

    return {
        "__typename": "Commit",
        "oid": str(commit.id),
        "author": person(commit.author),
        "authors": authors,
        "committer": person(commit.committer),
        "status": status,
        "associatedPullRequests": associated,
    }


def _status(hub, status):
    return {
        "context": status.context,
        "state": status.state.upper(),
        "description": status.description,
        "targetUrl": status.target_url,
        "createdAt": stamp(status.created_at),
        "creator": _actor(hub, status.login),
    }


def _timeline(hub, viewer, pull):
    def commit(sha):
        return _commit(hub, hub.history.git[sha])

    def items(info, last, itemTypes):
        assert set(itemTypes) == {"HEAD_REF_FORCE_PUSHED_EVENT", "REVIEW_DISMISSED_EVENT"}
        pushes = [
            {"__typename": "HeadRefForcePushedEvent", "beforeCommit": commit(sha)}
            for sha in pull.replaced_heads
        ]
        dismissals = [
            {
                "__typename": "ReviewDismissedEvent",
                "review": _comment(hub, viewer, review),
                "pullRequestCommit": review.stale_at and {"commit": commit(review.stale_at)},
                "dismissalMessage": None if review.stale_at else "Not this one.",
            }
            for review in pull.reviews
            if review.state == "DISMISSED"
        ]
        return {"nodes": (pushes + dismissals)[-last:]}

    return items


def _issue(hub, viewer, issue):
    def comment(row):
        return _comment(hub, viewer, row)

    def commits(info, **page):
        rows = hub.history.between(issue.base_sha, issue.head)[:250]
        return _connection(rows, lambda row: {"commit": _commit(hub, row)})(info, **page)

    node = {
        "__typename": "Issue",
        "number": issue.number,
        "url": shapes.web_url(hub, issue),
        "author": _actor(hub, issue.author),
        "comments": _connection(issue.comments, comment),
    }
    if isinstance(issue, Pull):
        node |= {
            "__typename": "PullRequest",
            "reviews": _connection(issue.reviews, comment),
            "commits": commits,
            "timelineItems": _timeline(hub, viewer, issue),
        }
        node |= {"headRefOid": issue.head, "baseRefName": issue.base}
        node |= {"headRefName": issue.branch, "isCrossRepository": issue.fork, "body": issue.body}
        node |= {"createdAt": stamp(issue.created_at), "mergedAt": stamp(issue.merged_at)}
        node |= {"mergedBy": _actor(hub, issue.merged_by)}
        node |= {"mergeCommit": issue.merge_commit and {"oid": issue.merge_commit}}
    return node


def root(hub, request):
    viewer = request.token.login

    def numbered(*kinds):
        def find(info, number):
            node = number in hub.issues and _issue(hub, viewer, hub.issues[number])
            return _found(
                node and node["__typename"] in kinds and node, f"a {kinds[0]} with the number of {number}"
            )

        return find

    def repository(info, owner, name, followRenames):
        _found(f"{owner}/{name}".lower() == hub.full_name, f"a Repository with the name '{owner}/{name}'")
        return {
            "pullRequest": numbered("PullRequest"),
            "object": lambda info, oid: (
                _commit(hub, hub.history.git[oid]) if oid in hub.history.git else None
            ),
            "issue": numbered("Issue"),
            "issueOrPullRequest": numbered("Issue", "PullRequest"),
        }

    said = {
        c.node_id: c for issue in hub.issues.values() for c in issue.comments + getattr(issue, "reviews", [])
    }

    def by_ids(info, ids):
        assert len(ids) <= 100, "GitHub takes 100 ids at most"
        gone = Unavailable("NOT_FOUND", "Could not resolve to a node with that global id.")
        return [_comment(hub, viewer, said[node]) if node in said else gone for node in ids]

    def add_reaction(info, input):
        comment = _found(said.get(input["subjectId"]), "a node")
        if scope_of(comment.issue) not in request.token.writes:
            raise Unavailable("FORBIDDEN", "Resource not accessible by integration")
        reaction = viewer, REACTIONS[input["content"]]
        comment.reactions += [reaction] * (reaction not in comment.reactions)
        return {"clientMutationId": input.get("clientMutationId"), "reaction": {"content": input["content"]}}

    return {
        "viewer": {"login": viewer},
        "repository": repository,
        "nodes": by_ids,
        "addReaction": add_reaction,
    }
