"""The report on a user's fitted corpus."""
