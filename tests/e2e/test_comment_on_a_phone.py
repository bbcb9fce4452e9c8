"""The comment as a real forge shows it, on a phone's screen."""

from tests.impact.test_by_edit import AIRLINE, edited
from tests.report.test_overview import CERTIFICATES, GOLD, RAISE, REFUNDS
from tests.support.screenshot import PHONE, POLICY, comment_in_a_browser, raised_limit

FLOWN = 'deny when action.kind == "cancel_reservation" and action.booking.flown\n', ""
GIFT_CARDS = "action.gift_cards > 3", "action.gift_cards > 5"


def first_screen(comment):
    """The text of the paragraphs, headings and lists that end within one screen of the comment's top."""
    parts = comment.locator(".markup > *").all()
    bottom = comment.bounding_box()["y"] + PHONE["height"]
    boxes = ((part, part.bounding_box()) for part in parts if part.is_visible())
    return "\n".join(part.inner_text() for part, box in boxes if box["y"] + box["height"] <= bottom)


def test_the_readmes_comment_fits_one_screen(gitea, browser, tmp_path):
    with comment_in_a_browser(gitea, browser, tmp_path, *raised_limit()) as comment:
        assert comment.bounding_box()["height"] < PHONE["height"]
        seen = first_screen(comment)
    assert "4 payments no longer need finance_admin: USD 29,665.50" in seen
    assert "/kernos approve" in seen
    assert "action.kind" not in seen


def test_the_overview_of_five_edits_fits_the_first_screen(gitea, browser, tmp_path):
    base = raised_limit()[0] | {POLICY: AIRLINE, "corpora/finance.jsonl": REFUNDS}
    change = {POLICY: edited(AIRLINE, *RAISE, *GOLD, *CERTIFICATES, *FLOWN, *GIFT_CARDS)}
    with comment_in_a_browser(gitea, browser, tmp_path, base, change) as comment:
        seen = first_screen(comment)
    for words in "over 1,000 (was 500)", "USD 1,500", '"gold"', "FIN 2", "SOP 4.1", "over 5 (was 3)":
        assert words in seen
    assert seen.count("Waits for example_finance_lead") == 5
