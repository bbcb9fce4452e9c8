"""This module writes a review as the run's own results: job summary, annotations, files and outputs."""

import json
from collections import Counter

from kernos_gitops.core.errors import InputError
from kernos_gitops.core.trace import timed
from kernos_gitops.gate.runner import ActionRunner
from kernos_gitops.gate.verdict import ReviewOrError, render
from kernos_gitops.impact.guarantees.warnings import breach_problem
from kernos_gitops.report import html, markdown
from kernos_gitops.report import json as json_report
from kernos_gitops.report.links import Links
from kernos_gitops.report.origin import ReportOrigin
from kernos_gitops.review.records import records


@timed("writing the job's summary and files")
def write_results(
    runner: ActionRunner, finding: ReviewOrError, links: Links, run_id: str, origin: ReportOrigin
) -> None:
    """Writes the results for the job's later steps. ``run_id`` names the review in its records."""
    runner.summarise(render(finding, links, markdown.SUMMARY_LIMIT))
    if isinstance(finding, InputError):
        runner.annotate("error", finding.problems)
        runner.log(str(finding))
        return
    impact, state = finding.impact, finding.state
    runner.annotate("error", map(breach_problem, impact.broken_guarantees))
    runner.annotate("warning", impact.warnings)
    counts = Counter(item.state for item in state.items.values())
    runner.outputs |= {"items": len(impact.items), "flips": sum(len(item.flips) for item in impact.items)}
    runner.outputs |= {name: counts[name] for name in ("open", "approved", "rejected")}

    names = {"report": "report.json", "report-html": "report.html", "records": "records.jsonl"}
    paths = {output: runner.folder / name for output, name in names.items()}
    with paths["report"].open("wb") as out:
        json_report.write(impact, out, state)
    with paths["report-html"].open("wb") as out:
        html.write(impact, out, state, links, origin)
    chain = records(impact, state, run_id) if impact.items else []
    paths["records"].write_text("".join(json.dumps(record) + "\n" for record in chain))
    runner.outputs |= {output: str(path) for output, path in paths.items()}
