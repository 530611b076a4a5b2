"""Text for a terminal: what a run found, and what the package offers."""

import inspect
import shlex
import tomllib
from typing import Any, Literal, get_args, get_origin

from topicrates.analysis.report import Report
from topicrates.analysis.results import OK, count_faults, failed_draws_text
from topicrates.analysis.tables import verdict_lines
from topicrates.analysis.verdicts import Finding
from topicrates.estimators.registry import ESTIMATORS, estimator_class
from topicrates.experiments.metrics.registry import METRICS
from topicrates.experiments.spec.study import shipped_studies
from topicrates.simulate.model import Model

MAX_REASONS = 10


def describe_report(report: Report) -> str:
    results = report.results
    stored = len(results.runs) - results.n_missing
    failed, draws = count_faults(results.runs)
    counts = [f"{report.n_computed} new", f"{failed} failed", failed_draws_text(draws)]
    lines = [f"{results.name}: {stored} fits ({', '.join(filter(None, counts))}) in {report.folder}"]
    if results.n_missing:
        lines.append(f"INCOMPLETE: {results.n_missing} fits are missing; finish the run, or merge its shards")
    reasons = results.failures.value_counts(["estimator", "status"]).head(MAX_REASONS).reset_index()
    lines += [f"  {count} x {label}: {status}" for label, status, count in reasons.to_numpy()]
    if len(reasons):
        lines.append(f"  For a traceback: topicrates replay {shlex.quote(str(report.folder))}")
    if report.findings:
        lines += _verdicts(report.findings)
    if stored and not (results.runs["status"] == OK).any():
        lines.append(
            "NO FIT SUCCEEDED, so nothing was measured. In a script, use `check`, which then exits 1"
        )
    return "\n".join(lines)


def _verdicts(findings: list[Finding]) -> list[str]:
    labels = ["estimator", *(str(finding.claim.estimator) for finding in findings)]
    width = max(map(len, labels))
    return [f"  {label:{width}}  {line}" for label, line in zip(labels, verdict_lines(findings), strict=True)]


def describe_catalogue() -> str:
    studies = {name: tomllib.loads(path.read_text("utf-8")) for name, path in shipped_studies().items()}
    sections = {
        "studies": {name: study["title"] for name, study in studies.items()},
        "estimators": {name: summary_of(estimator_class(name)) for name in ESTIMATORS},
        "metrics": {name: summary_of(metric) for name, metric in METRICS.items()},
        "models": {name: _setting(field) for name, field in Model.model_fields.items()},
    }
    width = max(len(name) for entries in sections.values() for name in entries)
    return "\n\n".join(
        "\n".join([f"{heading}:", *(f"  {name:{width}}  {text}" for name, text in entries.items())])
        for heading, entries in sections.items()
    )


def summary_of(documented: Any) -> str:
    return (inspect.getdoc(documented) or "").partition("\n")[0]


def _setting(field: Any) -> str:
    choices = f": {', '.join(get_args(field.annotation))}" if get_origin(field.annotation) is Literal else ""
    return f"{field.description}{choices}" + ("" if field.default is None else f" (default {field.default})")
