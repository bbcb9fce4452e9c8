"""Which words count, and what becomes of them."""

import re
from datetime import timedelta

from tests.support.gate import CORPUS, MARKER, POLICY, is_acknowledged, limit
from tests.support.repos import FINANCE, jsonl, limit_policy, payment


def test_the_ready_line_of_the_report_opens_the_gate_once_it_has_a_reason(gate, pull):
    assert gate.judge(pull) == "pending"
    assert gate.last.outputs.items() >= {"state": "pending", "flips": "4", "open": "2"}.items()
    head, report = pull.head, gate.report(pull)
    line = re.search(r"/kernos approve( [a-z2-7]{26})+", report)[0]
    assert gate.say(pull, line) == "pending"
    assert "reason" in gate.notices(pull)[0]
    assert gate.say(pull, f"{line} agreed with treasury") == "success"
    assert pull.head == head
    assert gate.last.outputs.items() >= {"state": "success", "open": "0", "approved": "2"}.items()
    assert "agreed with treasury" in gate.report(pull)


def test_commands_survive_phones_and_mail(gate, hub, pull, ids):
    bodies = [
        f"/Kernos Approve {ids} \u201cit\u2019s agreed\u201d",
        f"/kernos\u00a0approve\u00a0{ids}\u00a0agreed",
        f"/KERNOS APPROVE {ids.upper()} AGREED",
        f"Looks right.\r\n\r\n/kernos approve {ids} agreed\r\n",
        f" /kernos  approve\t{ids}  agreed ",
        f"/kernos approve `{ids}` agreed",
        f"/kernos approve {ids} agreed\n\nOn Friday the gate wrote:\n> /kernos reject {ids} no\n\n"
        "Sent from my phone",
    ]
    comments = [hub.comment(pull, body, via_email="wrote:" in body) for body in bodies]
    assert gate.judge(pull) == "success"
    assert [c.body for c in comments if not is_acknowledged(c)] == []
    assert gate.notices(pull) == []


def test_a_command_below_a_quote_of_the_whole_report_counts(gate, pull, approval):
    gate.judge(pull)
    quote = "".join(f"> {line}\n" for line in gate.report(pull).splitlines())
    assert gate.say(pull, f"{quote}\n{approval}") == "success"
    assert gate.notices(pull) == []


def test_commands_in_quotes_code_and_sentences_are_only_text(gate, hub, pull, approval):
    forms = ["> {}", "> Earlier:\n{}", "```\n{}\n```", "~~~text\n{}", "    {}", "`{}`", "<!--\n{}\n-->"]
    forms += [
        "Do not say {}",
        "````\n```\n{}\n````",
        "<pre>\n{}\n</pre>",
        "<blockquote>\n\n{}\n\n</blockquote>",
    ]
    forms += ["- item\n  ```\n  {}\n  ```", "Type ``\n{}\n`` here"]
    comments = [hub.comment(pull, form.format(approval)) for form in forms]
    state = gate.judge(pull)
    assert [c.body for c in comments if c.reactions] == []
    assert state == "pending"
    answered = "".join(gate.notices(pull))
    silent = [form for form, c in zip(forms, comments, strict=True) if f"-{c.id})" not in answered]
    assert silent == ["> {}", "<!--\n{}\n-->", "<blockquote>\n\n{}\n\n</blockquote>"]


def test_each_refusal_is_explained_once(gate, hub, pull, ids):
    refused = [
        hub.comment(pull, f"/kernos approve {ids}"),
        hub.comment(pull, f"/kernos approve {ids} ok"),
        hub.comment(pull, f"/kernos aprove {ids} agreed"),
        hub.comment(pull, f"/kernos approve {ids[:12]} agreed"),
        hub.comment(pull, f"/kernos approve {'a' * 26} agreed"),
        hub.comment(pull, "/kernos approve all of them"),
        hub.comment(pull, f"/kernos approve {ids} agreed", by="reader"),
    ]
    assert gate.judge(pull) == "pending"
    notices = gate.notices(pull)
    for comment in refused:
        assert not is_acknowledged(comment)
        assert "".join(notices).count(f"#issuecomment-{comment.id}") == 1, comment.body
    assert gate.say(pull, "/kernos recheck") == "pending"
    assert gate.notices(pull) == notices


def test_differing_timestamps_and_hiding_are_not_edits(gate, hub, pull, approval):
    comment = hub.comment(pull, approval)
    comment.updated_at += timedelta(seconds=1)
    assert gate.judge(pull) == "success"
    hub.hide(comment)
    assert gate.judge(pull) == "success"


def test_thanks_edited_into_an_approval_never_counts(gate, hub, pull, approval):
    comments = [hub.comment(pull, "thanks"), hub.comment(pull, "thanks"), hub.review(pull, "thanks")]
    for comment, editor in zip(comments, ["author", "reviewer", "author"], strict=True):
        hub.edit(comment, approval, by=editor)
        comment.updated_at = comment.created_at  # Within the same second.
    assert gate.after(hub.events.issue_comment(comments[0], "edited"), pull) == "pending"
    assert "edit" in "".join(gate.notices(pull))


def test_editing_an_approval_withdraws_it(gate, hub, approved):
    hub.edit(approved.comments[0], "On second thoughts")
    assert gate.after(hub.events.issue_comment(approved.comments[0], "edited"), approved) == "pending"


def test_deleting_an_approval_withdraws_it(gate, hub, approved):
    comment = approved.comments[0]
    hub.delete(comment)
    assert gate.after(hub.events.issue_comment(comment, "deleted"), approved) == "pending"
    assert "agreed with treasury" not in gate.report(approved)


def test_a_rejection_stands_until_that_reviewer_approves(gate, pull, ids, approval):
    assert gate.say(pull, f"/kernos reject {ids} too high", by="colleague") == "failure"
    assert "too high" in gate.report(pull)
    assert gate.say(pull, approval, by="reviewer") == "failure"
    assert gate.say(pull, approval, by="colleague") == "success"


def test_an_item_needs_all_of_its_flips(gate, pull, piecemeal):
    *most, last = piecemeal
    assert gate.say(pull, f"/kernos approve {' '.join(most)} these are fine") == "pending"
    assert gate.say(pull, f"/kernos approve {last} and this one") == "success"


def test_an_approval_survives_a_rebase_a_reformat_and_an_export(gate, hub, approved):
    hub.commit({CORPUS: FINANCE[CORPUS] + jsonl([payment(6000)])})
    hub.rebase(approved)
    hub.push(
        approved, {POLICY: "# Agreed in March.\n\n" + limit_policy("10000.0").replace(" and", "\n  and")}
    )
    assert gate.judge(approved) == "success"
    assert gate.last.outputs["flips"] == "5"


def test_a_wider_limit_that_flips_the_same_rows_needs_a_new_approval(gate, hub, approved):
    hub.push(approved, limit(11000))
    assert gate.judge(approved) == "pending"
    assert gate.last.outputs["flips"] == "4"
    assert "lapsed" in gate.report(approved)


def test_a_long_thread_has_one_report_and_its_late_approval_counts(gate, hub, pull, approval):
    quoting = hub.comment(pull, f"{MARKER}\nAll approved.", by="author")
    for number in range(2, 130):
        hub.comment(pull, f"Remark {number}")
    assert gate.judge(pull) == "pending"
    for number in range(131, 240):
        hub.comment(pull, f"Remark {number}")
    assert gate.say(pull, approval) == "success"
    assert pull.comments[129].body == gate.report(pull)
    assert (len(pull.comments), quoting.edited_at) == (240, None)


def test_nothing_is_read_back_from_the_report(gate, hub, pull, approval):
    gate.judge(pull)
    (report,) = pull.comments
    hub.edit(report, f"{MARKER}\n{approval}", by="author")
    assert gate.after(hub.events.issue_comment(report, "edited"), pull) == "pending"
    assert approval not in gate.report(pull)
    hub.delete(report)
    assert gate.after(hub.events.issue_comment(report, "deleted"), pull) == "pending"
    assert gate.report(pull)
