"""The sentences that the page and the terminal share."""

import numpy as np

from topicrates.analysis.corpus.fit import CONDITIONS, CorpusFit
from topicrates.analysis.corpus.trust import Curve

SLOPE_MARGIN = 0.1  # how far from -1/2 a slope may lie and still fit it, however small its noise
CONSEQUENCES = {
    "Assumption 3": "Ke and Wang's bound on the error does not cover this fit, since their Assumption 3 on "
    "the corpus's sizes fails. That is usual for real corpora, and does not mean that the topics are wrong.",
    "Detection": "The weakest topic is too faint to be told from noise in a corpus of this size. "
    "Try fewer topics.",
}


def facts(fit: CorpusFit) -> list[str]:
    """The corpus's size, how it was read and how it was fitted."""
    lengths = fit.lengths
    return [
        f"{fit.name}: {lengths.size:,} documents, {len(fit.words):,} words, {lengths.sum():,} tokens "
        f"(median length {np.median(lengths):,.0f}).",
        *fit.notes,
        *["Empty documents get equal weights."] * bool((lengths == 0).any()),
        *["Words that never occur get 0 in every topic."] * bool((fit.word_counts == 0).any()),
        f"Fitted {len(fit.topics)} topics with {fit.method}.",
    ]


def trust(fit: CorpusFit) -> str:
    if isinstance(fit.stability, str):
        return f"The topics' errors are not estimated: {fit.stability}."
    errors, returns = fit.stability.errors, fit.stability.returns
    always, ever = returns.all(axis=0).sum(), returns.any(axis=0).sum()
    return (
        f"Each of {len(returns)} random splits divided the documents into two halves. Of the {errors.size} "
        f"topics, {always} came back in both halves every time, {ever - always} sometimes and "
        f"{errors.size - ever} never. The estimated ℓ¹ error is {errors.mean():.2f} a topic, on a scale from "
        f"0 to 2, or {errors.sum():.2f} in all."
    )


def rate(curve: Curve) -> str:
    if (slope := curve.slope) is None:
        return "The corpus is too small, or too regular, to show how the error falls as documents are added."
    seen = (
        f"From {curve.sizes[0]:,} to {curve.sizes[-1]:,} documents, the distance between fits to disjoint "
        f"samples has slope {slope:.2f} ± {curve.slope_error:.2f} on log scales"
    )
    if abs(slope + 0.5) <= max(SLOPE_MARGIN, 2 * curve.slope_error):
        return f"{seen}. That fits the theory's -1/2, at which four times the documents halve the error."
    if slope < -0.5:
        return f"{seen}. That is steeper than the theory's -1/2, as when the smallest samples miss a topic."
    return (
        f"{seen}. The theory's is -1/2, so added documents have helped less than it promises, and the "
        "estimated errors may be too low."
    )


def advice(fit: CorpusFit) -> str:
    return f"No K is suggested: {fit.choice}." if isinstance(fit.choice, str) else fit.choice.advice


def assumptions(fit: CorpusFit) -> list[tuple[str, str, str, str]]:
    """The place in the paper, the quantity, its value and its status, for each condition."""
    rows = []
    for name, (place, quantity, least) in CONDITIONS.items():
        value = fit.margins[name]
        status = "no fixed bound" if least is None else "holds" if value >= least else "fails"
        rows.append((place, quantity, f"{value:.3g}", status))
    return rows


def failures(fit: CorpusFit) -> list[str]:
    """What each condition that fails means for the user."""
    failed = dict.fromkeys(place for place, _, _, status in assumptions(fit) if status == "fails")
    return [CONSEQUENCES[place] for place in failed]
