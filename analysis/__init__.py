"""Regressions, verdicts, figures and reports. Reads stored tables and never fits an estimator."""

from topicrates.analysis.claims import Claim
from topicrates.analysis.report import Report
from topicrates.analysis.results import Results
from topicrates.analysis.verdicts import Finding, judge, verdict_table

__all__ = ["Claim", "Finding", "Report", "Results", "judge", "verdict_table"]
