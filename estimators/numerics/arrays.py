"""Array types, and rescaling to probability vectors."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Numbers = NDArray[Any]
Bounds = tuple[Floats, Floats]  # lower and upper


def clip_to_simplex(rows: Floats) -> Floats:
    """Set negative entries to 0 and rescale each row to sum to one. A row with nothing left is uniform."""
    clipped = np.maximum(rows, 0)
    totals = clipped @ np.ones(clipped.shape[1])
    clipped[totals == 0] = 1
    totals[totals == 0] = clipped.shape[1]
    return clipped / totals[:, None]
