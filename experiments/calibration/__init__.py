"""How often the gates and the verdicts are wrong. `make calibrate` runs this package."""
