"""Our own estimator, `topic-score-refined`."""
