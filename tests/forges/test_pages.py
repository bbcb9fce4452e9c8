"""A list is read whole, though Gitea takes entries out of its pages after it has cut them."""

from itertools import product
from types import SimpleNamespace

import httpx
import pytest

from kernos_gitops.forges.base import BaseApi

ENV = SimpleNamespace(repository="acme/agents", api_url="http://gitea.test/api/v1", graphql_url=None)


def read_all(shown, size):
    """Returns the entries that are read from a list with pages of this size, and the pages asked for."""
    asked = []

    def send(method, url):
        request = httpx.Request(method, url)
        asked.append(int(request.url.params["page"]))
        page = [n for n in range(len(shown))[(asked[-1] - 1) * size :][:size] if shown[n]]
        return httpx.Response(200, json=page, headers={"x-total-count": str(len(shown))}, request=request)

    return list(BaseApi(ENV, SimpleNamespace(send=send)).entries("/reviews", list[int])), asked


@pytest.mark.parametrize("size", [1, 2, 3, 50])
def test_no_entry_is_lost_behind_hidden_ones(size):
    for shown in product([False, True], repeat=7):
        assert read_all(shown, size)[0] == [n for n in range(7) if shown[n]], shown


@pytest.mark.parametrize(("length", "pages"), [(0, [1]), (50, [1]), (51, [1, 2]), (120, [1, 2, 3])])
def test_a_list_with_nothing_hidden_costs_only_its_pages(length, pages):
    assert read_all([True] * length, 50) == (list(range(length)), pages)
