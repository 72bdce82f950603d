"""Splitting a run of cells where the classes change."""

import math
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tablebayes.base.arrays import Floats, Positions
from tablebayes.base.kernels import kernel

NEGLIGIBLE = 0.004  # a split must add this share of what the column tells, however many rows there are


class Splits(NamedTuple):
    """Splits in the order found, best first."""

    after: Positions  # the cell that each comes after
    gain: Floats  # log-likelihood gained
    price: Floats  # what it costs to describe, in the same unit

    def worthwhile(self, strictness: float = 1.0, negligible: float = NEGLIGIBLE) -> Positions:
        """Keep the splits up to the last that pays, since a poor split may open the way to a good one."""
        gains, prices = self.gain.tolist(), self.price.tolist()
        least = negligible * sum(gains)
        profits = [0.0, *accumulate(g - max(strictness * p, least) for g, p in zip(gains, prices, strict=True))]
        return np.sort(self.after[: profits.index(max(profits))])


def log_likelihood(counts: Floats) -> Floats:
    """Of each group's rows under its own class shares. The classes are the last axis."""
    shares = counts / np.maximum(counts.sum(axis=-1, keepdims=True), 1e-300)
    return np.asarray((counts * np.log(np.maximum(shares, 1e-300))).sum(axis=-1))


def best_splits(counts: Floats, most: int) -> Splits:
    """`counts` is cells × classes."""
    below = np.zeros((len(counts) + 1, counts.shape[1]))
    np.cumsum(counts, axis=0, out=below[1:])
    after, gain, price = np.empty(most, np.int64), np.empty(most), np.empty(most)
    found = _split(below, after, gain, price)
    return Splits(after[:found], gain[:found], price[:found])


@kernel("int64(const float64[:, ::1], int64[::1], float64[::1], float64[::1])")
def _split(below: Floats, after: NDArray[np.int64], gains: Floats, prices: Floats) -> int:
    """Best-first splitting by entropy. `gain[at]` is for a split before cell `at`, within its current run."""
    cells, classes = below.shape[0] - 1, below.shape[1]
    gain = np.empty(cells + 1, np.float64)
    is_edge = np.empty(cells + 1, np.bool_)
    for at in range(cells + 1):
        gain[at], is_edge[at] = 0.0, at == 0 or at == cells
    first, last = 0, cells
    for found in range(len(after)):
        # Only the run that was last split has changed.
        start = first
        while start < last:
            end = start + 1
            while not is_edge[end]:
                end += 1
            for at in range(start, end):
                fit = rows_left = rows_right = 0.0
                for c in range(classes):
                    left, right = below[at, c] - below[start, c], below[end, c] - below[at, c]
                    rows_left += left
                    rows_right += right
                    if left > 0:
                        fit += left * math.log(left)
                    if right > 0:
                        fit += right * math.log(right)
                for rows in (rows_left, rows_right):
                    if rows > 0:
                        fit -= rows * math.log(rows)
                gain[at] = fit
            for at in range(end - 1, start - 1, -1):
                gain[at] -= gain[start]
            start = end
        best = 0
        for at in range(cells):
            if gain[at] > gain[best] + 1e-7:
                best = at
        if best == 0:
            return found
        first, last = best, best
        while not is_edge[first]:
            first -= 1
        while not is_edge[last]:
            last += 1
        rows, present = 0.0, 0
        for c in range(classes):
            rows += below[last, c] - below[first, c]
            present += below[last, c] > below[first, c]
        # Minimum description length: say where the split is, and one more set of class shares.
        prices[found] = math.log(last - first - 1) + (present - 1) / 2 * math.log(1 + rows / present)
        after[found], gains[found], is_edge[best] = best - 1, gain[best], True
    return len(after)
