"""The sample's rows in one fixed order, so that the order they came in cannot change the weights."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from tablebayes.base.arrays import MIXER, Codes, Floats, Positions
from tablebayes.model.groups import Groups
from tablebayes.scoring.binning import Binner
from tablebayes.scoring.values import InputValues
from tablebayes.training.sample import Sample
from tablebayes.training.weighted.grouping import Grouping


@dataclass(frozen=True, eq=False)
class DistinctRows:
    """Rows that agree in every finest group and in class are one row, with their weights added."""

    slots: dict[str, Codes]  # by column, in its finest groups
    labels: Codes
    classes: int
    weights: Floats
    squares: Floats | None  # of the weights, if they are fractional

    def __len__(self) -> int:
        return len(self.labels)

    def held_out(self, grouping: Grouping) -> Positions:
        return grouping.held_out(self.slots[grouping.groups.name], self.labels)

    def placed(self, grouping: Grouping) -> Positions:
        return grouping.slots.take(self.slots[grouping.groups.name])

    @cached_property
    def is_class(self) -> Floats:
        """Classes × rows, 1 at each row's own class."""
        return np.asarray(self.labels == np.arange(self.classes)[:, None], np.float64)

    @cached_property
    def contrast(self) -> NDArray[np.float32]:
        """The same for each other class less the first, which is how evidence is kept."""
        return np.asarray(self.is_class[1:] - self.is_class[0], np.float32)

    @cached_property
    def log_shares(self) -> Floats:
        return np.log(np.bincount(self.labels, self.weights) / float(self.weights.sum()))

    @cached_property
    def signs(self) -> Floats:
        """A seeded 1 or -1 for each class and row."""
        return np.random.default_rng(0).choice([-1.0, 1.0], (self.classes, len(self)))


def distinct_rows(sample: Sample, prebins: Sequence[Groups], most: int) -> DistinctRows:
    """About `most` rows at the most. They are ordered by a hash, so the first ones are a fair draw."""
    slots = Binner([(groups,) for groups in prebins]).bin(InputValues(sample.batch))
    _, first, row = np.unique(_hashes([sample.labels, *slots]), return_index=True, return_inverse=True)
    kept = _first_of_each_class(sample.labels[first], most)
    weights = np.bincount(row, sample.weights).astype(np.float64)[kept]
    squares = None if sample.squares is None else np.bincount(row, sample.squares).astype(np.float64)[kept]
    first = first[kept]
    by_column = {groups.name: column.take(first) for groups, column in zip(prebins, slots, strict=True)}
    return DistinctRows(by_column, sample.labels[first], sample.classes, weights, squares)


def _hashes(columns: Sequence[Codes]) -> NDArray[np.uint64]:
    hashes = np.ones(len(columns[0]), np.uint64)
    for column in columns:
        hashes += column.view(np.uint32)
        hashes *= MIXER
        hashes ^= hashes >> np.uint64(29)
    return hashes


def _first_of_each_class(labels: Codes, most: int) -> Positions:
    if len(labels) <= most:
        return np.arange(len(labels))
    sizes = np.bincount(labels)
    quotas = np.maximum(sizes * most // len(labels), most // (4 * len(sizes)) + 1)
    return np.sort(np.concatenate([np.flatnonzero(labels == c)[:quota] for c, quota in enumerate(quotas)]))
