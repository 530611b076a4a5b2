"""What figures, captions and tables call our own columns, estimators and choices of model."""

import re

# Each name in LaTeX and in plain text.
SYMBOLS = {
    **{symbol: (symbol, symbol) for symbol in ("n", "p", "N", "K", "Nn", "nN")},
    **{"n_docs": ("n", "n"), "n_words": ("p", "p"), "doc_length": ("N", "N"), "n_topics": ("K", "K")},
    **dict.fromkeys(["beta", "target_beta"], (r"\beta", "β")),
    "alpha": (r"\alpha", "α"),
    "h": ("h_j", "hⱼ"),
    "topics_found": (r"\hat{K}", "estimated K"),
}
WORDS = {
    "l1": "ℓ¹ error of the topics",
    "l1_bayes_floor": "lower bound",
    "l1_predicted": "predicted error",
    "l1_floor": "least error with known weights",
    "l1_svd": "error with the true vertices",
    "l1_unclipped": "error before clipping",
    "l1_noiseless": "error without noise",
    "a_max_relative": "largest relative error of a word",
    "a_mean_relative": "mean relative error of a word",
    "a_coverage": "coverage for the topics",
    "a_coverage_top": "coverage of top words",
    "a_coverage_rare": "coverage of rare words",
    "a_coverage_zeros": "coverage of zeros",
    "a_width": "total width for the topics",
    "a_width_ratio": "width ratio for the topics",
    "w_coverage": "coverage for the weights",
    "xi_frobenius": "Frobenius error of the singular vectors",
    "xi_max_scaled": "largest scaled row error",
    "xi_norm": "row norm of the singular vectors",
    "xi_error": "row error of the singular vectors",
    "w_mean": "mean ℓ¹ error of the weights",
    "w_max": "largest ℓ¹ error of the weights",
    "sin2_observed": "sin²Θ of the weakest singular vector",
    "sin2_theta": "predicted sin²Θ",
    "embedding_max": "largest embedding error",
    "vertex_max": "largest vertex error",
    "g_norm": "‖G − G₀‖",
    "lemma1_applies": "share of corpora meeting the premise",
    "h_ratio": "largest over smallest word frequency",
    "cell_name": "design",
    "n_anchors": "anchor words per topic",
    "length_sd": "s.d. of log length",
    "zipf_exponent": "Zipf exponent",
    "seconds": "time of a fit, in seconds",
}
# What a symbol means, for an axis that shows nothing else.
MEANINGS = {"n": "documents", "p": "vocabulary size", "N": "document length", "K": "topics"}
MEANINGS |= {
    "β": "signal strength",
    "hⱼ": "word frequency",
    "Nn/p": "tokens per word",
    "estimated K": "topics found",
}
SHARES = re.compile(r"\w*coverage(_top|_rare|_zeros)?|\w+_share|lemma1_applies|converged|sin2_observed")
ESTIMATORS = {
    "topic-score": "Topic-SCORE",
    "topic-score-refined": "refined Topic-SCORE",
    "thresholded-topic-score": "thresholded Topic-SCORE",
    "oracle-weights": "weights oracle",
    "oracle-vertices": "vertex oracle",
    "corpus-frequency": "corpus frequencies",
    "anchor-words": "anchor words",
    "anchor-words-lp": "anchor words (LP)",
    "top": "TOP",
    "sparse-top": "sparse TOP",
    "tsvd": "TSVD",
    "lsi": "LSI",
    "spoc": "SPOC",
    "observable-operator": "observable operators",
    "tensor-power": "tensor power",
    "lda": "LDA (variational)",
    "lda-gibbs": "LDA (Gibbs)",
    "plsi": "pLSI",
    "nmf": "NMF",
}
CHOICES = {
    "zipf": "Zipf",
    "dirichlet": "Dirichlet",
    "ke-wang": "Ke–Wang",
    "ke-wang-zipf": "Ke–Wang with Zipf",
    "weak-anchors": "weak anchors",
    "weak-dense": "weak dense",
    "by-topic": "length by topic",
    "single": "one topic a document",
}
