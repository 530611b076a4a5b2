"""Drawing, and how figures look."""
