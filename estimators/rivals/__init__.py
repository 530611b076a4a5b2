"""Other people's estimators. docs/rivals.md compares what they assume and cost.

Each class's docstring has the method's source, steps and options, and our departures from the source.
"""
