"""What a feature would say of each row, at weight 1, if that row had not been counted.

Weights fitted on in-sample points would go to identifiers and rare values, which only recall the answer.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tablebayes.base.arrays import Floats, Positions
from tablebayes.model.feature import Feature
from tablebayes.model.groups import Groups, by_slot
from tablebayes.model.smoothing import Smoothing, class_shares, expected_apart
from tablebayes.training.weighted.columns import GroupedColumn
from tablebayes.training.weighted.grouping import Grouping, own_weight
from tablebayes.training.weighted.rows import DistinctRows

Singles = NDArray[np.float32]

PAIR_SMOOTHING = 3.0
TINY = 1e-6  # of a row: keeps the evidence finite when the user asks for no smoothing


@dataclass(frozen=True, eq=False)
class HeldOutPoints:
    groups: tuple[Groups, ...]
    smoothing: Smoothing
    points: Singles  # (classes - 1) × rows: each other class's points less the first class's

    @property
    def is_pair(self) -> bool:
        return len(self.groups) == 2


def column_points(column: GroupedColumn, rows: DistinctRows) -> HeldOutPoints:
    grouping = column.grouping
    groups = (grouping.groups,)
    smoothed = column.smoothing.smoothed(groups, grouping.counts) + TINY
    totals = smoothed.sum(axis=0)
    held_out = np.maximum(smoothed - grouping.own, TINY) / np.maximum(totals - grouping.own, len(smoothed) * TINY)
    probability = smoothed / totals
    points = _by_row(groups, np.log(probability), np.log(held_out / probability), rows.held_out(grouping), rows)
    return HeldOutPoints(groups, column.smoothing, points)


def pair_points(first: Grouping, second: Grouping, rows: DistinctRows) -> HeldOutPoints:
    groups, smoothing = (first.groups, second.groups), Smoothing(apart=PAIR_SMOOTHING)
    shape = (first.groups.slots, second.groups.slots, rows.classes)
    slots = rows.placed(first) * shape[1] + rows.placed(second)
    cells = slots * rows.classes + rows.labels

    def summed(weights: Floats) -> Floats:
        sums = np.bincount(cells, weights, int(np.prod(shape))).astype(np.float64).reshape(shape)
        return sums[: len(first.groups), : len(second.groups)]

    counts = summed(rows.weights)
    own = own_weight(counts, counts if rows.squares is None else summed(rows.squares))
    # A held-out row leaves its cell, and also the margins from which the cell's count is expected.
    expected = expected_apart(counts)
    first_left, second_left, class_left = (
        1 - own / (counts.sum(axis=axis, keepdims=True) + class_shares(counts) / 2) for axis in (1, 0, (0, 1))
    )
    still_expected = expected * first_left * second_left / class_left
    k = smoothing.apart
    change = np.log((counts - own + k) / (counts + k) * (expected + k) / (still_expected + k))
    points = Feature.counted("", groups, counts, smoothing).points
    return HeldOutPoints(groups, smoothing, _by_row(groups, points, change, slots, rows))


def _by_row(
    groups: tuple[Groups, ...], points: Floats, change: Floats, slots: Positions, rows: DistinctRows
) -> Singles:
    """Look up each row's points. `change` is what holding a row out does to the points of its own class."""
    points, change = by_slot(groups, points), by_slot(groups, change)
    others = (points[:, 1:] - points[:, :1]).T.astype(np.float32)
    own = change.astype(np.float32).take(slots * rows.classes + rows.labels)
    by_row = others.take(slots, axis=1)
    by_row += own * rows.contrast
    return by_row
