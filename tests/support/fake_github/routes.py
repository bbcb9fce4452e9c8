"""What each REST route does. After adding one, run ``python -m tests.support.fake_github.extract``."""

from tests.support.fake_github import shapes
from tests.support.fake_github.model import Pull, stamp
from tests.support.fake_github.traffic import Refused

REPO = "/repos/{owner}/{repo}"
ROUTES = {}
LEVELS = {"admin": "admin", "maintain": "write", "write": "write", "triage": "read", "read": "read"}


def route(method, template, root=REPO):
    return lambda function: ROUTES.setdefault((method, root + template), function)


def need(request, scope):
    if scope not in request.token.writes:
        raise Refused(403, "Resource not accessible by integration")


def scope_of(issue):
    return "pull-requests" if isinstance(issue, Pull) else "issues"


def _found(thing):
    if not thing:
        raise Refused(404, "Not Found")
    return thing


def _pull(hub, number):
    return _found(next((pull for pull in hub.pulls if pull.number == int(number)), None))


def _comment(hub, number):
    comments = (comment for issue in hub.issues.values() for comment in issue.comments)
    return _found(next((comment for comment in comments if comment.id == int(number)), None))


def _sha(hub, revision):
    if not (sha := hub.history.resolve(revision)):
        raise Refused(422, f"No commit found for SHA: {revision}")
    return sha


def _body(request):
    body = request.json.get("body") or ""
    if len(body) > 65536:
        raise Refused(422, "Validation Failed: body is too long (maximum is 65536 characters)")
    return body


def _listed(request, issues):
    state = request.query.get("state", "open")
    chosen = [issue for issue in issues if state in ("all", issue.state)]
    return chosen if request.query.get("direction") == "asc" else chosen[::-1]


@route("GET", "/user", root="")
def get_viewer(hub, request):
    if hub.is_bot(request.token.login):
        raise Refused(403, "Resource not accessible by integration")
    return 200, shapes.user(hub, request.token.login)


@route("GET", "/users/{username}", root="")
def get_user(hub, request, login):
    _found(login.lower() not in hub.non_users)
    return 200, shapes.user(hub, login)


@route("GET", "/orgs/{org}/teams/{team_slug}/members", root="")
def list_team_members(hub, request, org, slug):
    """A token that may not see the team is told the same as if there were none."""
    team = f"{org}/{slug}".lower()
    _found(request.token.reads_teams and team in hub.team_members)
    return 200, [shapes.user(hub, login) for login in hub.team_members[team]]


@route("GET", "")
def get_repository(hub, request):
    return 200, shapes.repository(hub)


@route("GET", "/activity")
def list_activity(hub, request):
    pushes = [push for push in hub.pushes if request.query.get("ref") in (None, f"refs/heads/{push[0]}")]
    return 200, [
        {"ref": f"refs/heads/{branch}", "before": before, "after": after, "actor": shapes.user(hub, login)}
        | {"timestamp": f"{at:%Y-%m-%dT%H:%M:%SZ}"}
        for branch, before, after, login, at in reversed(pushes)
    ]


@route("GET", "/collaborators")
def list_collaborators(hub, request):
    wanted = {"admin": ["admin"], "push": ["admin", "write"]}.get(request.query.get("permission"))
    return 200, [
        shapes.user(hub, login)
        | {
            "role_name": role,
            "permissions": {"pull": True, "push": LEVELS[role] != "read", "admin": role == "admin"},
        }
        for login, role in hub.permissions.items()
        if (not wanted or LEVELS[role] in wanted) and login not in hub.teams
    ]


@route("GET", "/collaborators/{username}/permission")
def get_permission(hub, request, login):
    _found(login.lower() not in hub.non_users)
    role = hub.permissions.get(login.lower(), "read")
    return 200, {"permission": LEVELS[role], "role_name": role, "user": shapes.user(hub, login)}


@route("GET", "/pulls")
def list_pulls(hub, request):
    pulls = [shapes.listed_pull(hub, pull) for pull in _listed(request, hub.pulls)]
    base, head = request.query.get("base"), request.query.get("head")
    return 200, [p for p in pulls if base in (None, p["base"]["ref"]) and head in (None, p["head"]["label"])]


@route("GET", "/pulls/{pull_number}")
def get_pull(hub, request, number):
    return 200, shapes.pull(hub, _pull(hub, number))


@route("GET", "/pulls/{pull_number}/reviews")
def list_reviews(hub, request, number):
    return 200, [shapes.review(hub, review) for review in _pull(hub, number).reviews]


@route("GET", "/pulls/{pull_number}/comments")
def list_line_comments(hub, request, number):
    return 200, [shapes.comment(hub, comment) for comment in _pull(hub, number).line_comments]


@route("GET", "/pulls/{pull_number}/commits")
def list_commits(hub, request, number):
    pull = _pull(hub, number)
    return 200, [shapes.commit(hub, commit) for commit in hub.history.between(pull.base_sha, pull.head)[:250]]


@route("GET", "/issues")
def list_issues(hub, request):
    issues, creator = _listed(request, hub.issues.values()), request.query.get("creator")
    return 200, [shapes.issue(hub, issue) for issue in issues if creator in (None, issue.author)]


@route("POST", "/issues")
def create_issue(hub, request):
    need(request, "issues")
    return 201, shapes.issue(hub, hub.open_issue(request.json["title"], _body(request), request.token.login))


@route("GET", "/issues/{issue_number}")
def get_issue(hub, request, number):
    return 200, shapes.issue(hub, _found(hub.issues.get(int(number))))


@route("PATCH", "/issues/{issue_number}")
def update_issue(hub, request, number):
    issue = _found(hub.issues.get(int(number)))
    need(request, scope_of(issue))
    _body(request)
    vars(issue).update({key: request.json[key] for key in ("title", "body", "state") if key in request.json})
    return 200, shapes.issue(hub, issue)


@route("GET", "/issues/{issue_number}/comments")
def list_comments(hub, request, number):
    return 200, [shapes.comment(hub, comment) for comment in _found(hub.issues.get(int(number))).comments]


@route("POST", "/issues/{issue_number}/comments")
def create_comment(hub, request, number):
    issue = _found(hub.issues.get(int(number)))
    need(request, scope_of(issue))
    return 201, shapes.comment(hub, hub.comment(issue, _body(request), request.token.login))


@route("PATCH", "/issues/comments/{comment_id}")
def update_comment(hub, request, number):
    comment = _comment(hub, number)
    need(request, scope_of(comment.issue))
    hub.edit(comment, _body(request), request.token.login)
    return 200, shapes.comment(hub, comment)


@route("DELETE", "/issues/comments/{comment_id}")
def delete_comment(hub, request, number):
    comment = _comment(hub, number)
    need(request, scope_of(comment.issue))
    hub.delete(comment)
    return 204, None


@route("POST", "/issues/comments/{comment_id}/reactions")
def create_reaction(hub, request, number):
    comment, reaction = _comment(hub, number), (request.token.login, request.json["content"])
    need(request, scope_of(comment.issue))
    is_new = reaction not in comment.reactions
    comment.reactions += [reaction] * is_new
    body = {"user": shapes.user(hub, reaction[0]), "content": reaction[1], "created_at": stamp(hub.now)}
    return 201 if is_new else 200, body


@route("POST", "/statuses/{sha}")
def create_status(hub, request, sha):
    need(request, "statuses")
    description = request.json.get("description") or ""
    if len(description) > 140 or any(ord(character) > 0xFFFF for character in description):
        raise Refused(422, "Validation Failed: description is too long, or holds 4-byte Unicode")
    status = hub.post_status(_sha(hub, sha), by=request.token.login, **{"context": "default"} | request.json)
    return 201, shapes.status(hub, status) | {"creator": shapes.user(hub, status.login)}


@route("GET", "/commits/{ref}/statuses")
def list_statuses(hub, request, ref):
    sha = _sha(hub, ref)
    statuses = [status for status in reversed(hub.statuses) if status.sha == sha]
    return 200, [
        shapes.status(hub, status) | {"creator": shapes.user(hub, status.login)} for status in statuses
    ]


@route("GET", "/commits/{commit_sha}/pulls")
def list_pulls_of_commit(hub, request, sha):
    """The pull request that merged a commit. For one that is not on main, the open ones, forks aside."""
    sha, history = _sha(hub, sha), hub.history
    if history.contains(hub.tip(), sha):
        merged = [pull for pull in hub.pulls if pull.merged_at]
        pulls = [
            p for p in merged if history.contains(p.merge_commit, sha) and not history.contains(p.onto, sha)
        ]
    else:
        pulls = [p for p in hub.pulls if p.state == "open" and not p.fork and history.contains(p.head, sha)]
    return 200, [shapes.listed_pull(hub, pull) for pull in pulls]


@route("GET", "/commits/{ref}")
def get_commit(hub, request, ref):
    return 200, shapes.commit(hub, hub.history.git[_sha(hub, ref)])


@route("GET", "/compare/{basehead}")
def compare_commits(hub, request, basehead):
    """GitHub lists what the head changes since the two parted, and 300 files at most."""
    git, (base, head) = hub.history.git, (_found(hub.history.resolve(each)) for each in basehead.split("..."))
    fork = str(_found(git.merge_base(base, head)))
    diff = git[fork].tree.diff_to_tree(git[head].tree)
    diff.find_similar()
    names = {"A": "added", "D": "removed", "M": "modified", "R": "renamed", "T": "changed"}
    files = [
        {"filename": delta.new_file.path, "status": names[delta.status_char()]}
        | ({"previous_filename": delta.old_file.path} if delta.status_char() == "R" else {})
        for delta in diff.deltas
    ]
    status = {(True, True): "identical", (True, False): "ahead", (False, True): "behind"}
    return 200, {"status": status.get((fork == base, fork == head), "diverged"), "files": files[:300]}
