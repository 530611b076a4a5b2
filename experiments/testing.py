"""One line for someone else's test suite."""

import tempfile
from typing import Any

from topicrates.analysis.verdicts import Finding
from topicrates.experiments.describe import describe_report
from topicrates.experiments.run import run_study

DEFAULT_MODEL = {"n_words": 200, "doc_length": 100, "n_docs": [400, 1200, 4000, 12000]}


def assert_rate(
    estimator: Any,
    slope: float = 0.5,
    margin: float = 0.05,
    *,
    against: str = "p/(Nn)",
    max_level: float | None = None,
    replicates: int = 10,
    seed: int = 1,
    jobs: int = -1,
    **model: Any,
) -> Finding:
    """Raise AssertionError unless the l1 error's log-log slope on `against` is confirmed as slope ± margin.

    `estimator` is anything that a study's `estimators` takes, and `model` overrides `DEFAULT_MODEL`.
    With `max_level`, the error over against^slope must also stay under it: a slope cannot see a constant.
    """
    __tracebackhide__ = True
    claims: list[dict[str, Any]] = [{"name": "rate", "against": against, "slope": slope, "margin": margin}]
    if max_level is not None:
        metric = f"l1 / ({against})^({slope})"
        claims.append(
            {"name": "level", "metric": metric, "against": against, "max_level": max_level, "margin": 1e-9}
        )
    model = {**DEFAULT_MODEL, **model}
    if "tokens_per_word" in model:
        del model["n_docs"]
    study = {
        "estimators": [estimator],
        "model": model,
        "claims": claims,
        "replicates": replicates,
        "seed": seed,
    }
    with tempfile.TemporaryDirectory() as folder:
        report = run_study(study, folder, jobs, progress=False)
    if not report.passed:
        raise AssertionError(describe_report(report))
    return report.findings[0]
