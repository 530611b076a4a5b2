"""Running a study's replicates, on this machine or a cluster."""
