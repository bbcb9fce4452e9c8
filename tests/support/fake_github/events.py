"""The events that a runner would be given, as they stand at the moment of the call."""

from typing import NamedTuple

from tests.support.fake_github import shapes


class Event(NamedTuple):
    name: str
    payload: dict
    ref: str
    sha: str


class Events:
    def __init__(self, hub):
        self.hub = hub

    def _event(self, name, sender, ref="refs/heads/main", sha=None, **payload):
        payload |= {"repository": shapes.repository(self.hub), "sender": shapes.user(self.hub, sender)}
        return Event(name, payload, ref, sha or self.hub.tip())

    def pull_request(self, pull, action="synchronize", name="pull_request", **more):
        ref = "refs/heads/main" if name == "pull_request_target" else f"refs/pull/{pull.number}/merge"
        body = shapes.pull(self.hub, pull)
        return self._event(
            name, pull.author, ref, action=action, number=pull.number, pull_request=body, **more
        )

    def pull_request_target(self, pull, action="synchronize", **more):
        return self.pull_request(pull, action, "pull_request_target", **more)

    def pull_request_review(self, review, action="submitted"):
        return self._event(
            "pull_request_review",
            review.login,
            f"refs/pull/{review.issue.number}/merge",
            action=action,
            review=shapes.review(self.hub, review) | {"state": review.state.lower()},
            pull_request=shapes.pull(self.hub, review.issue),
        )

    def issue_comment(self, comment, action="created"):
        issue, body = shapes.issue(self.hub, comment.issue), shapes.comment(self.hub, comment)
        return self._event("issue_comment", comment.login, action=action, issue=issue, comment=body)

    def workflow_run(self, pull, event="pull_request"):
        """The end of a run that ``pull`` started. For a fork it does not say which pull request that was."""
        body = shapes.pull(self.hub, pull)
        run = {
            "id": next(self.hub.ids),
            "event": event,
            "status": "completed",
            "conclusion": "success",
            "head_sha": pull.head,
            "head_branch": pull.branch,
            "head_repository": body["head"]["repo"],
            "pull_requests": []
            if pull.fork
            else [{key: body[key] for key in ("id", "number", "head", "base")}],
        }
        return self._event("workflow_run", pull.author, action="completed", workflow_run=run)

    def merge_group(self, group):
        body = {
            "head_sha": group.head,
            "head_ref": group.ref,
            "base_sha": group.base_sha,
            "base_ref": f"refs/heads/{group.base}",
        }
        return self._event(
            "merge_group", "author", group.ref, group.head, action="checks_requested", merge_group=body
        )

    def push(self, branch="main", before=None):
        after = self.hub.tip(branch)
        before = before or self.hub.history.resolve(f"{after}^") or "0" * 40
        event = self._event("push", "colleague", f"refs/heads/{branch}", after, before=before, after=after)
        event.payload.update(ref=event.ref, created=False, deleted=False, forced=False)
        return event

    def schedule(self):
        return Event("schedule", {"schedule": "17 * * * *"}, "refs/heads/main", self.hub.tip())
