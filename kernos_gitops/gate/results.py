"""This module writes a review as the run's own results: job summary, annotations, files and outputs."""

import json
from collections import Counter

from kernos_gitops.core.errors import InputError
from kernos_gitops.core.trace import timed
from kernos_gitops.gate.runner import ActionRunner
from kernos_gitops.gate.verdict import Reviewed, ReviewOrError, render
from kernos_gitops.report import html, markdown
from kernos_gitops.report import json as json_report
from kernos_gitops.report.links import Links
from kernos_gitops.review.records import records


@timed("writing the job's summary and files")
def write_results(runner: ActionRunner, finding: ReviewOrError, links: Links, run_id: str) -> None:
    """Writes the results for the job's later steps. ``run_id`` names the review in its records."""
    runner.summarise(render(finding, links, markdown.SUMMARY_LIMIT))
    if isinstance(finding, InputError):
        runner.annotate("error", finding.problems)
        runner.log(str(finding))
        return
    runner.annotate("warning", finding.impact.warnings)
    runner.outputs |= _counts(finding)
    runner.outputs |= _files(runner, finding, links, run_id)


def _counts(finding: Reviewed) -> dict[str, int]:
    items, states = finding.impact.items, Counter(item.state for item in finding.state.items.values())
    by_state = {state: states[state] for state in ("open", "approved", "rejected")}
    return {"items": len(items), "flips": sum(len(item.flips) for item in items), **by_state}


def _files(runner: ActionRunner, finding: Reviewed, links: Links, run_id: str) -> dict[str, str]:
    impact, state = finding.impact, finding.state
    names = {"report": "report.json", "report-html": "report.html", "records": "records.jsonl"}
    paths = {output: runner.folder / name for output, name in names.items()}
    with paths["report"].open("wb") as out:
        json_report.write(impact, out, state)
    with paths["report-html"].open("wb") as out:
        html.write(impact, out, state, links)
    chain = records(impact, state, run_id) if impact.items else []
    paths["records"].write_text("".join(json.dumps(record) + "\n" for record in chain))
    return {output: str(path) for output, path in paths.items()}
