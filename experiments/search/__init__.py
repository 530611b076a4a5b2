"""The search for the designs on which an estimator does worst."""
