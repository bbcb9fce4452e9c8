"""This module writes a verdict into the report comment, with a link to a run that holds the HTML report."""

from dataclasses import replace

from kernos_gitops.forges.environment import RUN_PATH
from kernos_gitops.forges.shapes import Post
from kernos_gitops.gate import report_comment
from kernos_gitops.gate.verdict import PullVerdict, render
from kernos_gitops.report.links import Links
from kernos_gitops.report.markdown import COMMENT_LIMIT


def keep_report(
    verdict: PullVerdict, links: Links, *, has_results: bool, any_base: bool
) -> tuple[Post | None, bool]:
    """Brings the report up to date, and returns it and whether anything was written.

    ``has_results`` says that this run holds the pull request's HTML report. Any other run leaves a report
    that is still true with its link, and otherwise writes one that has none.
    With ``any_base``, a report that says the same against another base is left.
    """
    thread, head = verdict.thread, verdict.pull.head.sha
    earlier, hidden = report_comment.present(thread), verdict.memory.line if verdict.memory else ""

    def body(links: Links) -> str:
        return render(verdict.finding, links, COMMENT_LIMIT, hidden)

    if has_results:
        # An artifact expires, and its upload can fail. So a recheck renews the link.
        renew = bool(earlier and verdict.review_inputs and thread.asks_for_recheck_after(earlier))
        return report_comment.keep(thread, body(links), create=not verdict.changes_nothing, renew=renew)
    is_linked = earlier is not None and RUN_PATH in (earlier.body or "")
    if earlier and is_linked and report_comment.says_the_same(earlier, same := body(links), head):
        return report_comment.keep(thread, same, any_base_for=head)
    unlinked, create = body(replace(links, run=None)), not verdict.changes_nothing
    return report_comment.keep(thread, unlinked, create=create, any_base_for=head if any_base else None)
