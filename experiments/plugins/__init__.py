"""Users' own functions and classes."""
