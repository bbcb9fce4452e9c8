from dataclasses import replace

import pytest
from msgspec import structs

from kernos_gitops.report.markdown import render
from tests.report.impacts import LINKS, changed_set, impact_of
from tests.report.rendered import Rendered, unfolded


@pytest.mark.parametrize(
    ("corpus", "side", "words", "address"),
    [
        ("corpora/a (1) #é.JSONL", "b", "Line 3 of", "head/corpora/a%20%281%29%20%23%C3%A9.JSONL#L3"),
        ("corpora/a.jsonl", "a", ", removed", "base/corpora/a.jsonl#L3"),
        ("corpora/a.json", "b", "Row 3 of", "head/corpora/a.json"),
        ("corpora/a.jsonl.gz", "b", "Row 3 of", "head/corpora/a.jsonl.gz"),
    ],
)
def test_a_sample_links_to_its_line_where_it_has_one(corpus, side, words, address):
    changed, (item,) = changed_set()
    item = replace(item, flips=(structs.replace(item.flips[0], corpus=corpus, side=side),))
    page = Rendered(render(impact_of((changed, [item])), None, LINKS))
    assert f"https://forge.example/blob/{address}" in page.links
    assert words in page.text


def test_the_next_runs_comment_differs_only_in_its_link_to_the_full_report():
    impact, later = impact_of(changed_set()), LINKS.run + "2"
    first, second = render(impact, None, LINKS), render(impact, None, replace(LINKS, run=later))
    assert LINKS.run in Rendered(unfolded(first)).links
    assert second == first.replace(LINKS.run, later)
