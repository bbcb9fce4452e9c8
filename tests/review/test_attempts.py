"""What looks meant as a command counts or is answered. Talk about the tool is left alone."""

from pathlib import Path

import pytest

from kernos_gitops.review.commands import Command, FailedCommand, parse

ROOT = Path(__file__).parents[2]
A, B = "m4xw2hq7zk5dn3vbt6rjc2yfpa", "k3m5p7r2t4v6x2z4b6d2f4h6ja"
REPORTS = sorted((ROOT / "tests/report/snapshots").glob("*.md"))

DRESSED = [
    *("`/kernos {}`", "**/kernos {}**", "_/kernos {}_", "**/kernos** {}", "<code>/kernos {}</code>"),
    *(
        "@gate[bot] /kernos {}",
        "@ann, @acme/team: /kernos {}",
        "Sorry, /kernos {}",
        "I have read it. /kernos {}",
    ),
    *("- /kernos {}", "1. /kernos {}", "- [x] /kernos {}", "## /kernos {}", "    /kernos {}", "\t/kernos {}"),
    *("```\n/kernos {}\n```", "```/kernos {}```", "<pre>\n/kernos {}\n</pre>", "Read it.\n\n`/kernos {}`"),
    *("kernos {}", "Kernos {}", "\uff0fkernos {}", "\\kernos {}", "//kernos {}", "@kernos {}", "!kernos {}"),
    *("/kernos-gitops {}", "/kernos-{}", "/kernos{}", "&#47;kernos {}", "\uff0f\uff4b\uff45rnos\u3000{}"),
]
DOUBTFUL = [
    *("do not /kernos {} yet", "could you post /kernos {}?", "LGTM /kernos {}", "LGTM/kernos {}"),
    *("確認しました/kernos {}", "/{}", "{}", "I {}", "/krns {}", "**/kernso {}**", "~~/kernos {}~~"),
    *("Post this:\n```\n/kernos {}\n```", "Post this:\n\n    /kernos {}", "`/kernos {}` would do it"),
    *("> the report\n/kernos {}", "| a | /kernos {} |", "`/kernos {}`?"),
]


@pytest.mark.parametrize(
    "form", [*DRESSED, *DOUBTFUL, "do not\n/kernos {} yet", "could you post\n/kernos {}?"]
)
def test_an_approval_that_is_not_plain_is_answered_and_never_counts(form):
    (mistake,) = parse(form.format(f"approve {A} agreed"))
    assert "new comment" in mistake.explanation


@pytest.mark.parametrize("form", DRESSED)
def test_an_unmistakable_rejection_counts(form):
    assert parse(form.format(f"reject {A} {B} too high")) == [Command("reject", (A, B), "too high")]


@pytest.mark.parametrize("form", DOUBTFUL)
def test_a_doubtful_rejection_is_answered(form):
    (mistake,) = parse(form.format(f"reject {A} too high"))
    assert "new comment" in mistake.explanation


@pytest.mark.parametrize(
    "body",
    [
        *(f"`/kernos aprove {A} fine`", f"**/kernos deny {A} too high**", f"kernos rejct {A} too high"),
        *(f"@ann /kernos {A} fine", "`/kernos approve`", "**/kernos reject** too high", "kernos approve all"),
        *("No. /kernos reject too high", "LGTM /kernos approve", f"`/kernos reject {A[:9]} too high`"),
        *(f"Now please post /kernos approve\n{A} fine", "`/kernos lgtm`", "/kernos approve ID looks good"),
        *(
            f"```\n/kernos approve {A}\n```\nfine",
            f"/kernos unreject {A} fine",
            "/reject " + A,
            f"hey kernos, please reject {A}",
        ),
        *(f"/kernos reject ids reason: {A}", f"`/kernos reject ID reason {A}`"),
        f"/kernos approve ID REASON it is what we agreed with treasury for {A}",
        f"> post this line with a reason after it.\n\n/kernos approve {A}",
        f"post this line with a reason after it.\n```\n/kernos approve {A} agreed\n```",
    ],
)
def test_a_slip_is_answered_once(body):
    assert [type(found) for found in parse(body)] == [FailedCommand]


@pytest.mark.parametrize("body", ["`/kernos recheck`", "please /kernos recheck", "kernos recheck"])
def test_a_recheck_counts_in_any_dress(body):
    assert parse(body) == [Command("recheck")]


@pytest.mark.parametrize(
    "before",
    ["/kernos recheck ", "/kernos recheck\n- ", f"Do not /kernos approve {A} yet. ", f"{'<b>' * 1500}\n"],
)
def test_nothing_before_a_rejection_swallows_it(before):
    assert Command("reject", (B,), "too high") in parse(f"{before}/kernos reject {B} too high")


def test_a_command_that_is_wrapped_after_its_name_is_read_once():
    assert parse(f"/kernos\napprove {A} agreed") == [Command("approve", (A,), "agreed")]


@pytest.mark.parametrize(
    "body",
    [
        *(
            "/kernos approve ID [ID ...] REASON",
            "/kernos reject ID REASON",
            "`/kernos approve <id> <reason>`",
        ),
        *(
            "Use `/kernos approve ID REASON` here.",
            "`/kernos approve` needs a reason.",
            "kernos rejects this",
        ),
        *(
            "You can use /kernos reject to block it.",
            "Use /kernos approve to pass",
            "See .github/kernos.yml",
            "kernos-gitops approves of it",
        ),
        *(
            f"Item {A} looks too high",
            f"kernos shows {A} as open",
            "I approve",
            "/approve",
            "Thanks, kernos!",
        ),
        *(
            f"> `/kernos reject {A} too high`",
            f"Hm <!-- /kernos reject {A} too high -->",
            "Approve " + "a1" * 20,
        ),
    ],
)
def test_talk_about_the_tool_gets_no_answer(body):
    assert parse(body) == []


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *REPORTS], ids=lambda p: p.name
)
def test_a_copy_of_the_docs_or_the_report_gets_no_answer(page):
    assert parse(page.read_text()) == []


@pytest.mark.parametrize("name", ["mixed.txt", "mixed.md"])
def test_nor_does_a_report_that_lost_its_code_block(name):
    report = (ROOT / "tests/report/snapshots" / name).read_text()
    assert "/kernos approve" in report
    assert parse(report.replace("```text", "").replace("```", "")) == []
