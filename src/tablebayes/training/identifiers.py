"""Columns that name rows and do not describe them. None of their values may enter a model.

They are judged on the rows as they stand: a customer with a weight of 3 is still one customer.
"""

import numpy as np

from tablebayes.base.arrays import Floats
from tablebayes.base.limits import MOST_CATEGORIES
from tablebayes.training.cuts import ValueCounts

FEW_ROWS = 36  # in a table this small, any column may have a value per row
IDENTIFIER = "identifier"


def why_not_categories(rows: Floats, population: float) -> str | None:
    """`rows` says how often each value occurs in a sample of `population` rows."""
    total = rows.sum()
    if total > FEW_ROWS and len(rows) >= 0.9 * total:
        return IDENTIFIER
    # Chao's estimate of the values not yet seen. Free text with one common answer is caught here.
    once, twice = np.count_nonzero(rows == 1), np.count_nonzero(rows == 2)
    unseen = min(once**2 / (2 * twice + 1), once * (population / max(total, 1) - 1))
    return "too many distinct values" if len(rows) + unseen > MOST_CATEGORIES / 2 else None


def is_running_number(spread: ValueCounts, population: float) -> bool:
    """Whole numbers that fill much of their range, and repeat far less than chance would have them."""
    values, total = spread.values, spread.rows.sum()
    if total <= FEW_ROWS or values[-1] - values[0] >= 4 * population or np.any(values != np.floor(values)):
        return False
    span = values[-1] - values[0] + 1
    repeats_by_chance = total - span * -np.expm1(-total / span)
    return bool(len(values) >= 0.9 * total and total - len(values) <= 0.15 * repeats_by_chance)
