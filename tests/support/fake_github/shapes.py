"""The REST form of each thing. Required fields that mean nothing here are filled in from the schema."""

import zlib

from tests.support.fake_github.model import Pull, stamp

REPOSITORY_ID = 4242


def _id(name):
    return zlib.crc32(name.lower().encode())


def login_of(signature):
    """The account that a commit's address belongs to, if any."""
    name, _, domain = signature.email.lower().partition("@")
    if domain == "users.noreply.github.com":
        return name.rpartition("+")[2]
    return (
        name if domain == "example.com" else "web-flow" if signature.email == "noreply@github.com" else None
    )


def user(hub, login):
    return login and {"login": login, "id": _id(login), "type": "Bot" if hub.is_bot(login) else "User"}


def repository(hub, fork_owner=None):
    owner, name = hub.full_name.split("/")
    full_name = f"{fork_owner or owner}/{name}"
    return {
        "id": _id(full_name) if fork_owner else REPOSITORY_ID,
        "name": name,
        "full_name": full_name,
        "owner": user(hub, fork_owner or owner)
        | ({} if fork_owner or hub.is_personal else {"type": "Organization"}),
        "fork": bool(fork_owner),
        "default_branch": "main",
        "html_url": f"{hub.server.url}/{full_name}",
        "clone_url": f"{hub.server.url}/{full_name}.git",
    }


def web_url(hub, issue):
    return f"{hub.url}/{'pull' if isinstance(issue, Pull) else 'issues'}/{issue.number}"


def comment_url(hub, comment):
    kind = "pullrequestreview" if comment.state else "issuecomment"
    return f"{web_url(hub, comment.issue)}#{kind}-{comment.id}"


def _thread(hub, issue):
    return {
        "id": 9000 + issue.number,
        "number": issue.number,
        "state": issue.state,
        "title": issue.title,
        "body": issue.body or None,
        "user": user(hub, issue.author),
        "html_url": web_url(hub, issue),
        "created_at": stamp(issue.created_at),
        "updated_at": stamp(issue.created_at),
    }


def issue(hub, issue):
    body = _thread(hub, issue) | {"node_id": f"I_{issue.number}", "comments": len(issue.comments)}
    if isinstance(issue, Pull):
        body["pull_request"] = {"html_url": web_url(hub, issue), "merged_at": stamp(issue.merged_at)}
    return body


def _side(hub, ref, sha, fork_owner=None):
    repo = repository(hub, fork_owner)
    return {
        "label": f"{repo['owner']['login']}:{ref}",
        "ref": ref,
        "sha": sha,
        "repo": repo,
        "user": repo["owner"],
    }


def listed_pull(hub, pull):
    return _thread(hub, pull) | {
        "node_id": f"PR_{pull.number}",
        "draft": pull.draft,
        "head": _side(hub, pull.branch, pull.head, pull.author if pull.fork else None),
        "base": _side(hub, pull.base, pull.base_sha),
        "merged_at": stamp(pull.merged_at),
        "merge_commit_sha": pull.merge_commit,
        **({"stack": {"base": {"ref": pull.trunk, "sha": hub.tip(pull.trunk)}}} if pull.trunk else {}),
    }


def pull(hub, pull):
    commits = len(hub.history.between(pull.base_sha, pull.head))
    return listed_pull(hub, pull) | {
        "merged": bool(pull.merged_at),
        "merged_by": user(hub, pull.merged_by),
        "commits": commits,
        "comments": len(pull.comments),
    }


def _said(hub, comment):
    return {
        "id": comment.id,
        "node_id": comment.node_id,
        "user": user(hub, comment.login),
        "body": comment.body,
        "html_url": comment_url(hub, comment),
        # The same for everybody: it says nothing about permission.
        "author_association": "CONTRIBUTOR",
    }


def comment(hub, comment):
    return _said(hub, comment) | {
        "created_at": stamp(comment.created_at),
        "updated_at": stamp(comment.updated_at),
    }


def review(hub, review):
    body = _said(hub, review) | {"state": review.state, "commit_id": review.commit}
    return body if review.state == "PENDING" else body | {"submitted_at": stamp(review.created_at)}


def status(hub, status):
    return {
        "id": status.id,
        "state": status.state,
        "context": status.context,
        "description": status.description,
        "target_url": status.target_url,
        "created_at": stamp(status.created_at),
        "updated_at": stamp(status.created_at),
    }


def commit(hub, commit):
    people = {"author": commit.author, "committer": commit.committer}
    signed = {role: {"name": who.name, "email": who.email} for role, who in people.items()}
    return {role: user(hub, login_of(who)) for role, who in people.items()} | {
        "sha": str(commit.id),
        "commit": signed | {"message": commit.message, "tree": {"sha": str(commit.tree_id)}},
        "parents": [{"sha": str(parent)} for parent in commit.parent_ids],
    }
