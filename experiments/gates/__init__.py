"""The checks that users put in their own test suites."""
