"""What a result depends on: digests of code, and a trace of what users' code loads and opens."""
