"""Columns that name rows and do not describe them. None of their values may enter a model.

They are judged on the rows as they stand: a customer with a weight of 3 is still one customer.
"""

import re
from collections.abc import Sequence

import numpy as np

from tablebayes.base.arrays import Floats
from tablebayes.base.limits import MOST_CATEGORIES
from tablebayes.training.cuts import ValueCounts, value_counts

FEW_ROWS = 36  # in a table this small, any column may have a value per row
MOSTLY = 0.9  # of an identifier's values are distinct
SPARSEST = 4  # row numbers fill at least one in so many of their range
UNLIKELY = 0.01  # the chance that a measurement in a small table would never repeat
FEW_REPEATS = 0.15  # of those that chance would give
NUMBERED = re.compile(r"(\D*)([0-9]{1,9})(\D*)")
IDENTIFIER = "identifier"


def why_not_categories(values: Sequence[object], rows: Floats, population: float) -> str | None:
    """`rows` says how often each of the values that are not None occurs in a sample of `population` rows."""
    total = rows.sum()
    if len(rows) >= MOSTLY * total and (total > FEW_ROWS or _are_numbered(values, rows)):
        return IDENTIFIER
    # Chao's estimate of the values not yet seen. Free text with one common answer is caught here.
    once, twice = np.count_nonzero(rows == 1), np.count_nonzero(rows == 2)
    unseen = min(once**2 / (2 * twice + 1), once * (population / max(total, 1) - 1))
    return "too many distinct values" if len(rows) + unseen > MOST_CATEGORIES / 2 else None


def is_running_number(counts: ValueCounts, population: float) -> bool:
    """Say whether these are whole numbers that fill much of their range, and repeat far less than chance would."""
    values, total = counts.values, counts.rows.sum()
    if len(values) < 3 or values[-1] - values[0] >= SPARSEST * population or np.any(values != np.floor(values)):
        return False
    span = values[-1] - values[0] + 1
    if total <= FEW_ROWS:
        counts_from_one = values[0] in (0, 1) and span == total
        return bool(len(values) == total and (counts_from_one or np.prod(1 - np.arange(total) / span) < UNLIKELY))
    repeats_by_chance = total - span * -np.expm1(-total / span)
    return bool(len(values) >= MOSTLY * total and total - len(values) <= FEW_REPEATS * repeats_by_chance)


def _are_numbered(values: Sequence[object], rows: Floats) -> bool:
    """Say whether the texts are running numbers within one wording, as D1 to D14 are."""
    parts = [NUMBERED.fullmatch(str(value)) for value in values if value is not None]
    if not all(parts) or len({(part[1], part[3]) for part in parts if part}) != 1:
        return False
    return is_running_number(value_counts(np.array([float(part[2]) for part in parts if part]), rows), rows.sum())
