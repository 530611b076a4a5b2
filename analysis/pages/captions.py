"""Figure captions, made from the data. Each starts with our own words, so none can open a Markdown block."""

from topicrates.analysis.claims import Claim
from topicrates.analysis.comparisons import BY_DESIGN, BY_ESTIMATOR, Comparison
from topicrates.analysis.figures.comparisons import CURVES, ROWS, TIMES, panel_kinds
from topicrates.analysis.figures.findings import x_label, y_label
from topicrates.analysis.figures.naming import Names
from topicrates.analysis.figures.settings import Style
from topicrates.analysis.figures.sheet import panel_letter
from topicrates.analysis.maps import Map
from topicrates.analysis.pages.conclusions import counted
from topicrates.analysis.report import Report, group_by_figure
from topicrates.analysis.results import Results, count_faults, failed_draws_text
from topicrates.analysis.samples import runs_where, select_runs, shortfall
from topicrates.analysis.verdicts import Finding
from topicrates.analysis.zips import LEVEL, ZipPlot

VERDICTS = {
    "confirmed": "This confirms the claim.",
    "refuted": "This refutes the claim.",
    "holds": "The bound holds.",
    "tight": "The bound holds, and the estimate is within the margin of it.",
    "loose": "The bound holds, with room to spare.",
    "violated": "The bound is violated.",
    "inconclusive": "This does not decide the claim.",
}
MEANS = "Each point is a mean over the same corpora for every estimator, and its bar is one standard error."
READINGS = {
    CURVES: [MEANS],
    TIMES: [MEANS, "The horizontal axis is the mean time of a fit."],
    ROWS: [MEANS, "The mean time of a fit stands at the right of each row."],
    BY_ESTIMATOR: [
        "Each point is one design: the estimator's mean, divided by the baseline's on the same corpora."
    ],
    BY_DESIGN: [
        "Each row is a design. Each number is an estimator's mean there, divided by the least mean among the "
        "estimators that do not see the truth and never failed there. Darker is worse, and a blank means "
        "that the estimator was not run. A setting that a row does not name has its commonest value."
    ],
}


def figure_captions(report: Report) -> dict[str, list[str]]:
    """The paragraphs under each of the report's figures, by the figure's name."""
    outputs, results, style = report.outputs, report.results, report.outputs.style_of
    groups = group_by_figure(report.findings).items()
    captions = {name: _findings_caption(members, results, style(name)) for name, members in groups}
    captions |= {each.name: [_map_caption(each, results, style(each.name))] for each in outputs.maps}
    captions |= {each.name: [_zip_caption(each)] for each in outputs.zip_plots}
    return captions | {each.name: [_comparison_caption(each, results)] for each in outputs.comparisons}


def _findings_caption(findings: list[Finding], results: Results, style: Style) -> list[str]:
    """A paragraph for each panel, then one on what they share."""
    names, paragraphs = Names(style.labels, is_typeset=False), []
    for index, finding in enumerate(findings):
        claim = finding.claim
        subject = f"Panel ({panel_letter(index)})" if len(findings) > 1 else "The figure"
        axes = f"{y_label(claim, names)} against {x_label(claim, names)}"
        sentences = [f"{subject} plots {axes}, for the estimator {names.estimator(str(claim.estimator))}."]
        if style.verdict:
            sentences += _judgement(finding, names)
        elif lacking := shortfall(select_runs(claim, results)):
            sentences.append(f"Note that {lacking}.")
        paragraphs.append(" ".join(sentences))
    if drawn := [finding for finding in findings if finding.points]:
        paragraphs.append(_key(drawn))
    return paragraphs


def _judgement(finding: Finding, names: Names) -> list[str]:
    claim = finding.claim
    source = (
        " at every point, and the worst point gives" if claim.every_cell else ", and the simulations give"
    )
    sentences = [f"The claim is {_in_words(claim)}{source} {finding.measured}."]
    sentences.append(VERDICTS[finding.verdict])
    if finding.note:
        sentences.append(f"Note that {names.sentence(finding.note)}.")
    if (fit := finding.regression) and fit.lack_of_fit_p < 0.01:
        sentences.append(f"The fitted line misses some points by up to {fit.worst_residual:.0%}.")
    return sentences


def _in_words(claim: Claim) -> str:
    if claim.kind == "tolerance":
        return f"that no value exceeds {claim.target:g}"
    side = {"max": "at most ", "min": "at least "}.get(claim.kind[:3], "")
    margin = f"{100 * claim.margin:g}%" if claim.quantity == "level" else f"{claim.margin:g}"
    return f"a {claim.quantity} of {side}{claim.target:g}" + f" (to within {margin})" * (claim.margin >= 1e-6)


def _key(findings: list[Finding]) -> str:
    counts = [count for finding in findings if finding.points for count in finding.points.replicates]
    size = f"{min(counts)} to " * (min(counts) < max(counts)) + counted(max(counts), "simulation")
    sentences = [f"{'In all panels, each' if len(findings) > 1 else 'Each'} point summarises {size}."]
    sentences += ["Bars and brackets are 90% intervals."]
    if any(finding.regression for finding in findings):
        sentences.append(
            "Solid lines are fitted on logarithmic axes. "
            "A claimed slope is drawn as a dashed line, whose height has no meaning."
        )
    if not all(finding.claim.is_slope for finding in findings):
        sentences.append("A claimed value is drawn as a dashed line at that height.")
    if share := max(finding.failures_excluded or 0 for finding in findings):
        sentences.append(
            "A simulation can miss a rare fit that is far worse than the rest. "
            f"These data put the share of such fits below {share:.1%}."
        )
    return " ".join(sentences)


def _comparison_caption(comparison: Comparison, results: Results) -> str:
    readings = dict.fromkeys(s for kind in panel_kinds(comparison, results) for s in READINGS[kind])
    return " ".join(
        [f"A comparison of the estimators: {(comparison.title or comparison.name).rstrip('.')}.", *readings]
    )


def _map_caption(diagram: Map, results: Results, style: Style) -> str:
    runs, names = runs_where(results.runs, diagram.where, results.properties), Names(style.labels, False)
    runs = runs[runs["estimator"] == diagram.estimator]
    failed, draws = count_faults(runs)
    shown = " and ".join(map(names.axis, diagram.metrics))
    return (
        f"A phase diagram: {diagram.title or diagram.name}. For the estimator "
        f"{names.estimator(str(diagram.estimator))}, colour shows {shown}. "
        f"Each rectangle is the mean of {counted(runs['replicate'].nunique(), 'simulation')}, and is "
        f"hatched if one failed. Of the {len(runs):,} fits, {failed} failed"
        + (f", and {failed_draws_text(draws)}." if draws else ".")
    )


def _zip_caption(plot: ZipPlot) -> str:
    return (
        f"A zip plot: {plot.title or plot.name}. Each line is a {LEVEL:.0%} interval for a word's "
        "probability in a topic, shifted so that the true value is at 0. The intervals are sorted by how far "
        "their middle is from the truth, relative to their width, so those that miss are at the top. If the "
        "coverage is right, the colour changes at the dashed line. Misses mostly on one side show a bias."
    )
