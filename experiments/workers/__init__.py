"""The separate processes in which fits and users' code run."""
