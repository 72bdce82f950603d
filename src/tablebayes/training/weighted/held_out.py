"""What a feature would say of each row, at weight 1, if that row's fold had not been counted.

Weights fitted on in-sample points would go to identifiers and rare values, which only recall the answer.
"""

from dataclasses import dataclass

import numpy as np

from tablebayes.base.arrays import Codes, Floats, Singles
from tablebayes.model.groups import Groups, Segments
from tablebayes.model.smoothing import Smoothing
from tablebayes.training.weighted.columns import GroupedColumn
from tablebayes.training.weighted.grouping import Grouping
from tablebayes.training.weighted.rows import FOLDS, Rows

PAIR_SMOOTHING = Smoothing(apart=3.0)
TINY = 1e-6  # of a row: keeps the points finite when the user asks for no smoothing


@dataclass(frozen=True, eq=False)
class HeldOutPoints:
    groups: tuple[Groups, ...]  # one input's, a pair's two, or none for the sum over the weak columns
    points: Singles  # (classes - 1) × rows: each other class's points less the first class's

    @property
    def is_pair(self) -> bool:
        return len(self.groups) == 2

    @property
    def is_correction(self) -> bool:
        """Whether it adds only what other tables do not say, as a pair and segments do."""
        return self.is_pair or any(isinstance(groups, Segments) for groups in self.groups)


def column_points(column: GroupedColumn, counted: Rows, scored: Rows) -> HeldOutPoints:
    """`scored` is all or some of the `counted` rows."""
    grouping, groups = column.grouping, column.grouping.groups
    rest = grouping.without_each_fold(counted.count_by_fold(grouping.placed(counted), groups.slots))
    smoothed = column.smoothing.smoothed((groups,), rest)
    smoothed += TINY * (1 + rest.sum(axis=-1, keepdims=True))  # a class with no rows here is spread as the others are
    points = np.log(smoothed / smoothed.sum(axis=1, keepdims=True))
    return HeldOutPoints((groups,), _by_row((groups,), points, grouping.held_out(scored), scored))


def pair_points(first: Grouping, second: Grouping, rows: Rows) -> HeldOutPoints:
    groups, shape = (first.groups, second.groups), (first.groups.slots, second.groups.slots)
    slots = first.placed(rows) * shape[1] + second.placed(rows)
    by_fold = rows.count_by_fold(slots, shape[0] * shape[1]).reshape(FOLDS, *shape, -1)
    by_fold = by_fold[:, : len(first.groups), : len(second.groups)]
    smoothed = PAIR_SMOOTHING.smoothed(groups, (by_fold.sum(axis=0) - by_fold).clip(min=0)) + TINY
    down, across = smoothed.sum(axis=2, keepdims=True), smoothed.sum(axis=1, keepdims=True)
    points = np.log(smoothed / down * (down.sum(axis=1, keepdims=True) / across))
    return HeldOutPoints(groups, _by_row(groups, points, slots, rows))


def _by_row(groups: tuple[Groups, ...], points: Floats, slots: Codes, rows: Rows) -> Singles:
    """Look up each row in its fold's table. A slot that is no group gives nothing."""
    table = np.zeros((rows.classes - 1, FOLDS, *(side.slots for side in groups)), np.float32)
    others = (points[..., 1:] - points[..., :1]).transpose(-1, *range(points.ndim - 1))
    table[tuple(map(slice, others.shape))] = others
    return np.asarray(table.reshape(len(table), -1).take(rows.folds * table[0, 0].size + slots, axis=1))
