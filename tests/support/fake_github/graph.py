"""GraphQL, validated and executed against the extract of GitHub's schema."""

import functools
from pathlib import Path

import graphql

from tests.support.fake_github import nodes
from tests.support.fake_github.traffic import Reply

EXTRACT = Path(__file__).parent / "schemas" / "schema.graphql"


@functools.cache
def _schema():
    return graphql.build_schema(EXTRACT.read_text())


@functools.cache
def _checked(query):
    document = graphql.parse(query)
    errors = graphql.validate(_schema(), document)
    assert not errors, f"GitHub's schema, as far as extract.py lists it, says: {errors}"
    return document


def answer(hub, request):
    """Like GitHub's, its errors come with status 200."""
    assert request.method == "POST"
    document, variables = _checked(request.json["query"]), request.json.get("variables")
    result = graphql.execute_sync(_schema(), document, nodes.root(hub, request), variable_values=variables)
    errors = []
    for error in result.errors or []:
        if not isinstance(error.original_error, nodes.Unavailable):
            raise error
        errors.append({"type": error.original_error.kind, "path": error.path, "message": error.message})
    return Reply(200, {"data": result.data} | ({"errors": errors} if errors else {}))
