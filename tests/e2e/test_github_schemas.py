"""The extracts that the fake GitHub is held to are what GitHub's published schemas give."""

from tests.support.fake_github import extract, graph, openapi


def test_the_rest_extract_is_current():
    assert extract.rest_extract() == openapi.EXTRACT.read_text()


def test_the_graphql_extract_is_current():
    assert extract.graphql_extract() == graph.EXTRACT.read_text()
