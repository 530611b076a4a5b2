"""The store, which rows in it are current, and the output folder."""
