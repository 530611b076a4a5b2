"""How a fault of the generator is marked. Workers read this, so it imports nothing."""

DRAW_FAULT = "error in the draw"  # begins the status of each fit whose corpus could not be drawn
GENERATOR = "(generator)"  # stands where an estimator's label would, for such a fault
