"""The sample's rows in folds. Everything is judged on each fold by the counts of the others."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self
from zlib import crc32

import numpy as np

from tablebayes.base.arrays import MIXER, Codes, Flags, Floats, Positions, Singles
from tablebayes.model.inputs import Input
from tablebayes.scoring.binning import count_slots
from tablebayes.training.folds import deal
from tablebayes.training.prebinning import Prebins
from tablebayes.training.sample import Sample, row_hashes

FOLDS = 10
RARE_CLASS_SHARE = 0.25  # of an even share of the rows: what a class keeps when only some rows are used


@dataclass(frozen=True, eq=False)
class Rows:
    positions: Positions  # in the sample, in a random order
    folds: Positions
    weights: Floats
    labels: Codes
    classes: int

    @classmethod
    def of(cls, sample: Sample, prebins: Sequence[Prebins], texts: Sequence[Input] = ()) -> Self:
        hashes = np.zeros(sample.batch.height, np.uint64)
        for text in texts:
            hashes += row_hashes(sample.batch, [text.columns[0].name])
        for column in prebins:
            # A column is salted by its counts, so that its name and position make no difference.
            salt = crc32(np.rint(column.counts).tobytes())
            keys = (np.arange(column.groups.slots, dtype=np.uint64) + np.uint64(salt)) * MIXER
            hashes += ((keys ^ (keys >> np.uint64(29))) * MIXER).take(column.slots)
        positions, folds, weights = deal(sample, hashes, FOLDS)
        return cls(positions, folds, weights, sample.labels[positions], sample.classes)

    def __len__(self) -> int:
        return len(self.labels)

    def at_most(self, most: int) -> Self:
        """Keep about so many rows, with enough of every class."""
        return self if len(self) <= most else self.take(self.some(most))

    def some(self, most: int) -> Positions:
        """Return the positions among these rows of those that `at_most` keeps."""
        sizes = np.bincount(self.labels)
        quotas = np.maximum(sizes * most // len(self), int(RARE_CLASS_SHARE * most / len(sizes)) + 1)
        return np.sort(np.concatenate([np.flatnonzero(self.labels == c)[:quota] for c, quota in enumerate(quotas)]))

    def take(self, kept: Positions) -> Self:
        return type(self)(self.positions[kept], self.folds[kept], self.weights[kept], self.labels[kept], self.classes)

    def count_by_fold(self, slots: Codes, size: int) -> Floats:
        """Count the rows, which are in these of `size` slots, as folds × slots × classes."""
        (counts,) = count_slots(slots[None], [size], self._fold_and_class, FOLDS * self.classes, self.weights)
        return np.ascontiguousarray(counts.reshape(size, FOLDS, self.classes).swapaxes(0, 1))

    @cached_property
    def _fold_and_class(self) -> Codes:
        return (self.folds * self.classes + self.labels).astype(np.int32)

    @cached_property
    def class_rows(self) -> Floats:
        return np.asarray(np.bincount(self.labels, self.weights, self.classes), np.float64)

    @cached_property
    def total(self) -> float:
        return float(self.weights.sum())

    @cached_property
    def is_class(self) -> Flags:
        """Classes × rows, true at each row's own class."""
        return np.asarray(self.labels == np.arange(self.classes)[:, None])

    @cached_property
    def signs(self) -> Singles:
        """A seeded 1 or -1 for each class and row."""
        return np.random.default_rng(0).choice(np.array([-1, 1], np.float32), (self.classes, len(self)))
