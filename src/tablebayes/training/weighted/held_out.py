"""What a feature would say of each row, at weight 1, if that row's fold had not been counted.

Weights fitted on in-sample points would go to identifiers and rare values, which only recall the answer.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain

import numpy as np

from tablebayes.base.arrays import Codes, Floats, Singles
from tablebayes.base.threads import in_threads
from tablebayes.model.groups import Groups, is_correction
from tablebayes.model.smoothing import Smoothing
from tablebayes.training.weighted.columns import GroupedColumn
from tablebayes.training.weighted.grouping import Grouping, stacks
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
        return is_correction(self.groups)


def column_points(
    columns: Sequence[GroupedColumn], counted: Rows, scored: Rows, n_jobs: int | None = 1
) -> Iterator[tuple[GroupedColumn, HeldOutPoints]]:
    """Yield each column with its points, those that are alike together. `scored` is all or some of `counted`."""
    positions = stacks([column.grouping for column in columns], [column.smoothing for column in columns])
    alike = [[columns[at] for at in stack] for stack in positions]
    points = in_threads(partial(_points_of_alike, counted=counted, scored=scored), alike, n_jobs)
    return zip(chain.from_iterable(alike), chain.from_iterable(points), strict=True)


def _points_of_alike(columns: Sequence[GroupedColumn], counted: Rows, scored: Rows) -> list[HeldOutPoints]:
    groupings, groups = [column.grouping for column in columns], columns[0].grouping.groups
    rest = np.array([g.without_each_fold(counted.count_by_fold(g.placed(counted), groups.slots)) for g in groupings])
    smoothed = columns[0].smoothing.smoothed((groups,), rest)
    smoothed += TINY * (1 + rest.sum(axis=-1, keepdims=True))  # a class with no rows here is spread as the others are
    return [
        HeldOutPoints((grouping.groups,), _by_row((groups,), points, grouping.held_out(scored), scored))
        for grouping, points in zip(groupings, np.log(smoothed / smoothed.sum(axis=-2, keepdims=True)), strict=True)
    ]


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
