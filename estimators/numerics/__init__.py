"""Numerical routines that several estimators share."""
