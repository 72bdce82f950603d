"""How the rows of a group divide among the classes: what the page's sentences and bars are made of."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tablebayes.base.arrays import Flags, Floats
from tablebayes.model.feature import Feature
from tablebayes.model.groups import Categories
from tablebayes.model.smoothing import group_sizes
from tablebayes.model.state import ModelState

ROWS_FOR_A_VALUE = 30  # with fewer, luck has a large part in which values were merged


class Rates(NamedTuple):
    """Of one group, or of a run of groups."""

    by_class: list[float]  # in rows, if they were counted
    is_counted: bool

    @property
    def rows(self) -> float:
        return sum(self.by_class)

    def of(self, class_: int) -> float | None:
        """Return the class's share of these rows, or None if there are none."""
        return self.by_class[class_] / self.rows if self.rows else None


def class_sizes(model: ModelState) -> Floats:
    """Return each class's training rows, or its probability if the tables were typed in."""
    return model.class_probability if model.class_counts is None else model.class_counts


def is_counted(feature: Feature) -> bool:
    """Whether its probabilities still follow from its counts."""
    return feature.counts is not None and feature.smoothing is not None


def rows_by_group(model: ModelState, feature: Feature) -> Floats:
    """Return groups × classes: the counts, or what an edited or typed-in table makes of the classes' sizes."""
    rows = feature.counts if is_counted(feature) else feature.probability * class_sizes(model)
    return np.reshape(np.asarray(rows), (-1, len(model.classes)))


def is_flattered(model: ModelState, feature: Feature) -> Flags:
    """Mark the groups that merge rare categories. They were merged by their classes, so their rates are too extreme."""
    flattered = np.zeros(feature.share.shape, bool)
    if model.method == "weighted" and feature.counts is not None:
        for axis, groups in enumerate(feature.groups):
            if isinstance(groups, Categories):
                rows, values = feature.counts.swapaxes(0, axis).reshape(len(groups), -1).sum(1), group_sizes(groups)
                flattered.swapaxes(0, axis)[(values > 1) & (rows < ROWS_FOR_A_VALUE * values)] = True
    return flattered.ravel()


def rates_of(model: ModelState, feature: Feature, groups: Sequence[int]) -> list[Rates]:
    return [Rates(rows, is_counted(feature)) for rows in rows_by_group(model, feature)[list(groups)].tolist()]


def largest(amounts: Floats, most: int) -> list[int]:
    """Return the positions of the `most` largest amounts, in ascending order."""
    return sorted(np.argsort(-amounts, kind="stable")[:most].tolist())
