"""Rules of scoring that the library and every export obey."""

import numpy as np

from tablebayes.base.arrays import Floats, Positions

# Stands for ln 0. Its exp is exactly 0, and a sum of many still holds 1e-9 of precision.
FLOOR = -10_000.0

# Of a weight, an adjustment or the points of no evidence: far above any use, and sums of points stay finite.
LARGEST_FACTOR = 1e6

# Scores this close are a tie, which goes to the first class. Sums in another order differ by less.
TIE = 1e-9


def floored_log(probability: Floats, weight: Floats | float = 1.0) -> Floats:
    """weight × ln probability, where ln 0 is the floor under any weight but 0."""
    possible = probability > 0
    points = weight * np.log(np.where(possible, probability, 1.0))
    return np.where(possible, points + 0.0, np.where(weight, FLOOR, 0.0))


def winners(scores: Floats) -> Positions:
    """The position of the winning class in each row of scores."""
    by_class = np.ascontiguousarray(scores.T)  # NumPy reduces slowly along a short last axis
    return np.asarray((by_class >= by_class.max(axis=0) - TIE).argmax(axis=0))
