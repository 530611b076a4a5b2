"""The work behind one row: draw a corpus, fit it and score the fit."""
