"""Cuts GitHub's published schemas down to what the fake serves, so that the tests need no download.

Run ``scripts/install-tools github-schemas``, then ``python -m tests.support.fake_github.extract``.
Nothing is added or altered: parts are only left out.
"""

import json

import graphql

from tests.support.fake_github import graph, openapi
from tests.support.fake_github.routes import ROUTES
from tests.support.repos import ROOT

PUBLISHED = ROOT / ".tools" / "github-schemas"
PROSE = {
    "description",
    "summary",
    "title",
    "example",
    "examples",
    "externalDocs",
    "tags",
    "x-github",
    "headers",
}

COMMENT = "id author editor body createdAt updatedAt lastEditedAt createdViaEmail viewerDidAuthor"
POSTED = f"{COMMENT} databaseId fullDatabaseId url isMinimized reactionGroups"
PAGE = "totalCount nodes pageInfo"
FIELDS = {
    "Query": "viewer repository nodes",
    "Node": "id",
    "Comment": COMMENT,
    "Reactable": "id reactionGroups",
    "Mutation": "addReaction",
    "AddReactionPayload": "clientMutationId reaction",
    "Reaction": "content",
    "ReactionGroup": "content viewerHasReacted",
    "Repository": "pullRequest issue issueOrPullRequest object",
    "Issue": "number url author comments",
    "PullRequest": "number url author comments reviews commits timelineItems headRefOid baseRefName "
    "headRefName isCrossRepository body createdAt mergedAt mergedBy mergeCommit",
    "PullRequestConnection": PAGE,
    "IssueComment": POSTED,
    "PullRequestReview": f"{POSTED} state submittedAt",
    "PullRequestCommit": "commit",
    "GitObject": "oid",
    "Commit": "oid author authors committer status associatedPullRequests",
    "Status": "contexts",
    "StatusContext": "context state description targetUrl createdAt creator",
    "GitActorConnection": PAGE,
    "PullRequestTimelineItemsConnection": "nodes",
    "HeadRefForcePushedEvent": "beforeCommit",
    "ReviewDismissedEvent": "review pullRequestCommit dismissalMessage",
    "GitActor": "name email user",
    "IssueCommentConnection": PAGE,
    "PullRequestReviewConnection": PAGE,
    "PullRequestCommitConnection": PAGE,
    "PageInfo": "hasNextPage endCursor",
    "Actor": "login",
    "User": "login",
    "Bot": "login",
}


def rest_extract():
    full = json.loads((PUBLISHED / "openapi/generated/api.github.com.json").read_text(encoding="utf-8"))
    paths, components = {}, {}

    def trimmed(node, keys_are_names=False):
        if isinstance(node, list):
            return [trimmed(item) for item in node]
        if not isinstance(node, dict):
            return node
        if "$ref" in node:
            kind, name = node["$ref"].split("/")[2:]
            if name not in components.setdefault(kind, {}):
                components[kind][name] = None
                components[kind][name] = trimmed(full["components"][kind][name])
        kept = {key: value for key, value in node.items() if keys_are_names or key not in PROSE}
        return {
            key: trimmed(value, key == "properties" and not keys_are_names) for key, value in kept.items()
        }

    for method, template in ROUTES:
        paths.setdefault(template, {})[method.lower()] = trimmed(full["paths"][template][method.lower()])
    return _one_entry_a_line({"paths": paths, "components": components}) + "\n"


def _one_entry_a_line(node, depth=3):
    if not depth:
        return json.dumps(node, separators=(",", ":"))
    return (
        "{\n"
        + ",\n".join(f'"{key}":{_one_entry_a_line(node[key], depth - 1)}' for key in sorted(node))
        + "\n}"
    )


def _serves(name, interface):
    return interface in FIELDS and set(FIELDS[interface].split()) <= set(FIELDS[name].split())


def graphql_extract():
    source = (PUBLISHED / "graphql-schema/schema.graphql").read_text(encoding="utf-8")
    types = graphql.build_schema(source, assume_valid=True).type_map
    printed = {}

    def mention(type_):
        name = graphql.get_named_type(type_).name
        if name not in printed and name not in graphql.specified_scalar_types:
            printed[name] = None
            printed[name] = definition(types[name])
        return str(type_)

    def typed(name, value):
        default = getattr(value.ast_node, "default_value", None)
        arguments = ", ".join(typed(*argument) for argument in getattr(value, "args", {}).items())
        head = f"{name}({arguments})" if arguments else name
        return f"{head}: {mention(value.type)}" + (f" = {graphql.print_ast(default)}" if default else "")

    def definition(type_):
        name = type_.name
        if graphql.is_scalar_type(type_):
            return f"scalar {name}"
        if graphql.is_enum_type(type_):
            return f"enum {name} {{ {' '.join(type_.values)} }}"
        if graphql.is_union_type(type_):
            served = [member for member in type_.types if member.name in FIELDS]
            return f"union {name} = {' | '.join(map(mention, served))}"
        if graphql.is_input_object_type(type_):
            head, fields = f"input {name}", type_.fields
        else:
            head = f"{'interface' if graphql.is_interface_type(type_) else 'type'} {name}"
            interfaces = " & ".join(parent.name for parent in type_.interfaces if _serves(name, parent.name))
            head, fields = head + (interfaces and f" implements {interfaces}"), FIELDS[name].split()
        return head + " {\n" + "".join(f"  {typed(field, type_.fields[field])}\n" for field in fields) + "}"

    for name in FIELDS:
        mention(types[name])
    return "\n\n".join(printed[name] for name in sorted(printed)) + "\n"


if __name__ == "__main__":
    openapi.EXTRACT.write_text(rest_extract())
    graph.EXTRACT.write_text(graphql_extract())
