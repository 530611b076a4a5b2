"""What is measured of a fit."""
