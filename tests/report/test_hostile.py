"""Users' text, in every place that the model has for it and at any length."""

import io
import json
from dataclasses import replace

import pytest
from hypothesis import given, settings

from kernos_gitops.config.settings import ReviewTerms
from kernos_gitops.core.approvers import Approver
from kernos_gitops.core.errors import InputError, Problem
from kernos_gitops.report import html, markdown, text
from kernos_gitops.report import json as json_report
from kernos_gitops.review.commands import parse
from tests.report.impacts import LINKS, filled_with
from tests.report.rendered import Rendered, hostile_text

PLAIN = Rendered(markdown.render(*filled_with("plain"), LINKS))


@settings(max_examples=150)
@given(hostile_text)
def test_the_comment_keeps_its_shape_and_gives_no_command(words):
    comment = markdown.render(*filled_with(words + "."), LINKS)
    page = Rendered(comment)
    page.assert_inert()
    assert page.structure == PLAIN.structure
    assert parse(comment) == []


@given(hostile_text)
def test_a_failure_keeps_its_shape_and_gives_no_command(words):
    problem = Problem(words, words + "x", 1, 1, hint=words, excerpt=words)
    for error in InputError(problem, problem), words:
        comment = markdown.render_failure(error, LINKS)
        page = Rendered(comment)
        page.assert_inert()
        assert page.tags["pre"] == (1 if error is words else 2)
        assert parse(comment) == []


@given(hostile_text)
def test_the_terminal_gets_no_control_character_or_workflow_command(words):
    lines = text.render(*filled_with(words + ".")).split("\n")
    assert len(lines) == len(text.render(*filled_with("plain")).split("\n"))
    for line in lines:
        assert line.isprintable()
        assert "##[" not in line
        assert not line.lstrip().startswith("::")


@settings(max_examples=30)
@given(hostile_text)
def test_json_and_html_can_hold_any_text(words):
    impact, review = filled_with(words)
    document, page = io.BytesIO(), io.BytesIO()
    json_report.write(impact, document, review)
    html.write(impact, page, review, LINKS)
    assert json.loads(document.getvalue().decode())["items"][0]["sentence"] == words
    assert page.getvalue().count(b"</script>") == 2
    assert b"<img" not in page.getvalue()


@pytest.mark.parametrize("unit", ["🙂", "@a b ", "` ", "\x00", "</details>"])
@pytest.mark.parametrize("length", [300, 70_000])
def test_long_text_is_cut_without_harm(unit, length):
    impact, review = filled_with(unit * (length // len(unit)), repeats=8)
    comment = markdown.render(impact, review, LINKS)
    assert len(comment.encode()) < 60_000
    page = Rendered(comment)
    page.assert_inert()
    assert page.tags["h4"] >= 1


def test_many_long_approvers_fit():
    impact, _ = filled_with("plain")
    items = [
        replace(impact.items[1], id=f"{n:026}", review=ReviewTerms((Approver("role", f"{n}" + "🙂" * 200),)))
        for n in range(200)
    ]
    comment = markdown.render(replace(impact, items=tuple(items), sets=()))
    assert len(comment.encode()) < 60_000
    assert comment.count("/kernos approve") == 2 * comment.count("####") > 20


def test_a_link_that_is_no_web_address_is_dropped():
    impact, review = filled_with("plain", url="javascript:alert(1)")
    page = io.BytesIO()
    html.write(impact, page, review)
    assert "javascript:" not in markdown.render(impact, review) + page.getvalue().decode()
