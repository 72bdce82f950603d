"""Where a column of numbers may be cut. Every cut is the shortest decimal that serves."""

from typing import NamedTuple

import numpy as np

from tablebayes.base.arrays import Floats, Positions
from tablebayes.base.kinds import Kind

TIME_STEPS = (1.0, 60.0, 3_600.0, 86_400.0)


class ValueCounts(NamedTuple):
    """A column's distinct values in order, and the rows that hold each."""

    values: Floats
    rows: Floats


def value_counts(numbers: Floats, weights: Floats | None) -> ValueCounts:
    ordered, rows = in_order(numbers, weights)
    firsts = np.flatnonzero(np.append(True, ordered[1:] != ordered[:-1])[: len(ordered)])
    return ValueCounts(ordered[firsts], np.add.reduceat(rows, firsts))


def in_order(numbers: Floats, weights: Floats | None) -> tuple[Floats, Floats]:
    """Copies of the numbers that are not missing, sorted, and of their weights."""
    order = None if weights is None else np.argsort(numbers)
    ordered = np.sort(numbers) if order is None else numbers[order]
    present = ordered.searchsorted(np.inf, "right")
    return _finite(ordered[:present]), np.ones(present) if weights is None else weights[order][:present]


def _finite(ordered: Floats) -> Floats:
    """Infinities stand just beyond the other values, so that a finite cut can set them apart."""
    if not len(ordered) or -np.inf < ordered[0] <= ordered[-1] < np.inf:
        return ordered
    finite = ordered[np.isfinite(ordered)].tolist() or [0.0]
    low, high = finite[0] - max(1, abs(finite[0])), finite[-1] + max(1, abs(finite[-1]))
    return np.asarray(np.nan_to_num(ordered.clip(low, high)))


def equal_frequency_cuts(spread: ValueCounts, groups: int, kind: Kind) -> Floats:
    """Ties are never split, so there may be fewer groups than were asked for."""
    gaps = nearest_gaps(spread.rows, groups)
    return shortest_between(spread.values[gaps], spread.values[gaps + 1], kind)


def nearest_gaps(rows: Floats, groups: int) -> Positions:
    """The places after which to cut a run of cells into groups of equal size, as nearly as may be."""
    if len(rows) < 2:
        return np.empty(0, np.intp)
    below = rows[:-1].cumsum()
    wanted = np.arange(1, groups) * (below[-1] + rows[-1]) / groups
    nearest = ((below[:-1] + below[1:]) / 2).searchsorted(wanted)
    return np.array(sorted(set(nearest.tolist())), np.intp)


def shortest_between(low: Floats, high: Floats, kind: Kind) -> Floats:
    """For each gap, the roundest number with low <= number < high, and of those the most central."""
    with np.errstate(all="ignore"):
        # A float32 that prints as 0.2 is a little over 0.2. Stay clear, or the cut would seem to include it.
        single = high.astype(np.float32)
        clear = np.nextafter(single, np.float32(-np.inf))
        top = np.where((single == high) & (clear > low), clear, high)
        middle, power = low / 2 + top / 2, np.floor(np.log10(top - low))
        # Some multiple of 10^power is always in the gap, and at most one multiple of the next power.
        candidates = list(_nearest_multiple(middle, np.array([power, power + 1])))
    if kind is Kind.TIMESTAMP:
        candidates += [np.round(middle / step) * step for step in TIME_STEPS]
    cuts = low
    for candidate in candidates:
        is_real = candidate == _resolved(candidate, kind)
        cuts = np.where((low <= candidate) & (candidate < top) & is_real, candidate, cuts)
    return cuts + 0.0  # never -0


def _nearest_multiple(numbers: Floats, power: Floats) -> Floats:
    # Dividing by an exact power of ten gives the same float as reading the decimal would.
    scale = 10.0 ** np.abs(power)
    nearest = np.where(power < 0, np.round(numbers * scale) / scale, np.round(numbers / scale) * scale)
    for at in np.flatnonzero(scale > 1e22):  # 10^23 is no longer exact
        nearest.flat[at] = float(f"{nearest.flat[at]:.15g}")
    return nearest


def _resolved(numbers: Floats, kind: Kind) -> Floats:
    """The nearest numbers that a date or timestamp can be printed as."""
    if kind is Kind.NUMBER:
        return numbers
    return np.round(numbers) if kind is Kind.DATE else np.round(numbers * 1e6) / 1e6
