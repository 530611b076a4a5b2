"""Topic-SCORE, the paper's estimator, step by step."""
