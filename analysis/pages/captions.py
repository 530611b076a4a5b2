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
from topicrates.analysis.paper.cells import NO_SETTINGS, SIZES
from topicrates.analysis.phrases import as_sentence, listed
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


def figure_captions(report: Report, is_brief: bool = False) -> dict[str, list[str]]:
    """The paragraphs under each of the report's figures, by name. Brief ones leave the verdicts to a text."""
    outputs, results, style = report.outputs, report.results, report.outputs.style_of
    groups = group_by_figure(report.findings).items()
    captions = {name: _findings_caption(members, results, style(name), is_brief) for name, members in groups}
    captions |= {each.name: [_map_caption(each, results, style(each.name))] for each in outputs.maps}
    captions |= {each.name: [_zip_caption(each)] for each in outputs.zip_plots}
    return captions | {each.name: [_comparison_caption(each, results)] for each in outputs.comparisons}


def _findings_caption(findings: list[Finding], results: Results, style: Style, is_brief: bool) -> list[str]:
    """A paragraph for each panel, then one on what they share."""
    names, paragraphs = Names(style.labels, is_typeset=False), []
    for index, finding in enumerate(findings):
        claim = finding.claim
        opening = f"({panel_letter(index)})" if len(findings) > 1 else "Simulated"
        sentences = [f"{opening} {subject(claim, names)}."]
        if style.verdict and not is_brief:
            sentences += judgement(finding, results, names)
        elif lacking := shortfall(select_runs(claim, results)):
            sentences.append(f"Note that {lacking}.")
        paragraphs.append(" ".join(sentences))
    if is_brief and len(findings) > 1 and len(alike := {text.partition(" ")[2] for text in paragraphs}) == 1:
        paragraphs = [f"Simulated {alike.pop()}"]
    if drawn := [finding for finding in findings if finding.points]:
        paragraphs.append(" ".join([_key(drawn), *([] if is_brief else rare_failures(drawn))]))
    return paragraphs


def subject(claim: Claim, names: Names) -> str:
    axes = (
        f"{y_label(claim, names)}{',' * bool(claim.controls or claim.rivals)} against {x_label(claim, names)}"
    )
    return f"{axes}, for {names.estimator(str(claim.estimator))}"


def swept(finding: Finding, results: Results, names: Names) -> list[str]:
    """The settings that differ among the cells of a design, and so give the slope."""
    if not (finding.regression and finding.points):
        return []
    cells = finding.points.columns
    settings = [name for name in results.settings if name in cells and name not in NO_SETTINGS]
    counts = cells[settings].groupby(finding.regression.designs).nunique(dropna=False).max()
    return [SIZES.get(name) or names.formula(name) for name in settings if counts[name] > 1]


def judgement(finding: Finding, results: Results, names: Names) -> list[str]:
    claim = finding.claim
    source = (
        " at every point, and the worst point gives" if claim.every_cell else ", and the simulations give"
    )
    sentences = []
    if fit := finding.regression:
        count, settings = fit.designs.max() + 1, swept(finding, results, names)
        lines = (
            f"The points form {count} designs, each with its own intercept"
            if count > 1
            else "One line is fitted"
        )
        within = "; within a design, the cells" if count > 1 else ", to cells that"
        sentences.append(lines + (f"{within} differ in {listed(settings)}." if settings else "."))
    sentences.append(f"The claim is {_in_words(claim)}{source} {finding.measured}.")
    sentences.append(VERDICTS[finding.verdict])
    if finding.note:
        sentences.append(f"Note that {names.sentence(finding.note)}.")
    if fit and fit.lack_of_fit_p < 0.01:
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
    sentences = [f"Each point summarises {size}."]
    sentences += ["Bars and brackets are 90% intervals."]
    if any(finding.regression for finding in findings):
        sentences.append(
            "Solid lines are fitted, and a dashed line shows a claimed slope, at an arbitrary height."
        )
    if not all(finding.claim.is_slope for finding in findings):
        sentences.append("A claimed value is drawn as a dashed line at that height.")
    return " ".join(sentences)


def rare_failures(findings: list[Finding]) -> list[str]:
    if not (share := max((finding.failures_excluded or 0 for finding in findings), default=0)):
        return []
    return [
        "A simulation can miss a rare fit that is far worse than the rest. "
        f"These data put the share of such fits below {share:.1%}."
    ]


def _comparison_caption(comparison: Comparison, results: Results) -> str:
    readings = dict.fromkeys(s for kind in panel_kinds(comparison, results) for s in READINGS[kind])
    return " ".join([_headed("A comparison of the estimators", comparison.title), *readings])


def _headed(kind: str, title: str) -> str:
    return as_sentence(f"{kind}: {title}" if title else kind)


def _map_caption(diagram: Map, results: Results, style: Style) -> str:
    runs, names = runs_where(results.runs, diagram.where, results.properties), Names(style.labels, False)
    runs = runs[runs["estimator"] == diagram.estimator]
    failed, draws = count_faults(runs)
    shown = " and ".join(map(names.axis, diagram.metrics))
    return (
        f"{_headed('A phase diagram', diagram.title)} For the estimator "
        f"{names.estimator(str(diagram.estimator))}, colour shows {shown}. "
        f"Each rectangle is the mean of {counted(runs['replicate'].nunique(), 'simulation')}, and is "
        f"hatched if one failed. Of the {len(runs):,} fits, {failed} failed"
        + (f", and {failed_draws_text(draws)}." if draws else ".")
    )


def _zip_caption(plot: ZipPlot) -> str:
    return (
        f"{_headed('A zip plot', plot.title)} Each line is a {LEVEL:.0%} interval for a word's "
        "probability in a topic, shifted so that the true value is at 0. The intervals are sorted by how far "
        "their middle is from the truth, relative to their width, so those that miss are at the top. If the "
        "coverage is right, the colour changes at the dashed line. Misses mostly on one side show a bias."
    )
