"""Counting rows into groups. Counts add: threads, batches, updates, merges and Spark all use `Counts.__add__`."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import filterfalse
from math import prod
from typing import NamedTuple, Self

import numpy as np

from tablebayes.base.arrays import Floats
from tablebayes.base.errors import TableBayesError, counted
from tablebayes.base.kinds import Value
from tablebayes.base.limits import MOST_CATEGORIES, MOST_COUNTS
from tablebayes.io.batch import Batch
from tablebayes.io.labelled import Labelled, Labelling
from tablebayes.model.classes import sorted_classes
from tablebayes.model.feature import Feature
from tablebayes.model.groups import Categories, Groups, Intervals, Terms, with_missing
from tablebayes.scoring.binning import Binner, count_slots
from tablebayes.scoring.plan import Matcher
from tablebayes.scoring.values import InputValues
from tablebayes.training.text import counting as words

Layout = Sequence[tuple[Groups, ...]]


class FeatureCounts(NamedTuple):
    """One feature's counts, with an axis of slots per column and then one of classes."""

    groups: tuple[Groups, ...]
    counts: Floats

    @classmethod
    def of(cls, feature: Feature) -> Self:
        assert feature.counts is not None
        shape = [groups.slots for groups in feature.groups]
        return cls(feature.groups, feature.by_slot(feature.counts).reshape(*shape, -1))

    def moved_to(self, groups: tuple[Groups, ...]) -> Self:
        """The same rows under other groups of categories, each of which takes whole groups of these."""
        counts = self.counts
        for axis, (old, new) in enumerate(zip(self.groups, groups, strict=True)):
            if isinstance(old, Categories) and isinstance(new, Categories) and old.members != new.members:
                slots = Matcher(new).slots_of([values[0] for values in old.members])
                slots = np.append(slots, [new.missing_slot, new.unseen_slot])
                moved = np.zeros((*counts.shape[:axis], new.slots, *counts.shape[axis + 1 :]))
                np.add.at(np.moveaxis(moved, axis, 0), slots, np.moveaxis(counts, axis, 0))
                counts = moved
        return type(self)(groups, counts)

    def in_order(self) -> Self:
        """Sort the categories, which are added in the order that batches bring them."""
        if isinstance(text := self.groups[0], Terms):
            text, counts = words.in_order(text, self.counts)
            return type(self)((text,), counts)
        sides = (
            replace(s, members=tuple(sorted(s.members))) if isinstance(s, Categories) and not s.has_others else s
            for s in self.groups
        )
        return self.moved_to(tuple(sides))

    def with_missing_seen(self) -> Self:
        """Make missing a group wherever rows were missing."""
        groups = [
            with_missing(side, side.missing or bool(self.counts.take(side.missing_slot, axis).any()))
            for axis, side in enumerate(self.groups)
        ]
        return type(self)(tuple(groups), self.counts)

    def by_group(self) -> Floats:
        return self.counts[tuple(slice(len(side)) for side in self.groups)].copy()


@dataclass(frozen=True)
class Counts:
    classes: tuple[Value, ...]
    class_counts: Floats
    features: list[FeatureCounts]
    unreadable: Counter[str] = field(default_factory=Counter)

    def __add__(self, other: Self) -> Self:
        """Both sides must have the same cuts. Either may have classes and categories that the other lacks."""
        classes = sorted_classes([*self.classes, *other.classes])
        left, right = self.among(classes), other.among(classes)
        features = []
        for a, b in zip(left.features, right.features, strict=True):
            if isinstance(ours := a.groups[0], Terms) and isinstance(theirs := b.groups[0], Terms):
                terms, counts = words.added((ours, a.counts), (theirs, b.counts))
                features.append(FeatureCounts((terms,), counts))
                continue
            if a.groups is not b.groups:
                groups = tuple(map(_union, a.groups, b.groups))
                check_size(groups[0], len(classes))
                a, b = a.moved_to(groups), b.moved_to(groups)
            features.append(FeatureCounts(a.groups, a.counts + b.counts))
        class_counts = left.class_counts + right.class_counts
        return type(self)(classes, class_counts, features, self.unreadable + other.unreadable)

    def among(self, classes: tuple[Value, ...], renamed: Mapping[Value, Value] | None = None) -> Self:
        """The same counts along a wider class axis."""
        if classes == self.classes:
            return self
        positions = [classes.index((renamed or {}).get(label, label)) for label in self.classes]

        def widened(counts: Floats) -> Floats:
            wide = np.zeros((*counts.shape[:-1], len(classes)))
            np.add.at(wide.T, positions, counts.T)
            return wide

        features = [FeatureCounts(groups, widened(counts)) for groups, counts in self.features]
        return replace(self, classes=classes, class_counts=widened(self.class_counts), features=features)

    @property
    def notes(self) -> list[str]:
        return [
            f'"{column}": {counted(values, "unreadable value")} counted as missing.'
            for column, values in self.unreadable.items()
        ]


def count(data: Labelled, layout: Layout, classes: tuple[Value, ...], grow: bool, n_jobs: int | None) -> Counts:
    """Count every row. With `grow`, a value that is in no group gets a group of its own."""
    texts = {at: words.counter(side, grow) for at, (side, *_) in enumerate(layout) if isinstance(side, Terms)}
    columns = [feature for at, feature in enumerate(layout) if at not in texts]
    binner = Binner(columns)
    work = partial(_count_batch, data.labelling, columns, binner, texts, classes, grow)
    names = [*binner.columns, *(layout[at][0].input.columns[0].name for at in texts), *data.labelling.columns]
    return data.source.in_batches_of(binner.batch_rows).total(work, names, n_jobs)


def _count_batch(
    labelling: Labelling,
    layout: Layout,
    binner: Binner,
    texts: Mapping[int, words.TermCounter],  # by their positions among the features
    classes: tuple[Value, ...],
    grow: bool,
    batch: Batch,
) -> Counts:
    rows = labelling.rows(batch)
    values = InputValues(rows.batch)
    if grow and binner.categories:
        layout = [_grown(feature, values) for feature in layout]
        for feature in layout:
            check_size(feature[0], len(classes))
        binner = Binner(layout)
    labels = rows.labels_among(classes)
    shapes = [[side.slots for side in feature] for feature in layout]
    slots = binner.bin(values)
    counts = count_slots(slots, [prod(shape) for shape in shapes], labels, len(classes), rows.weights)
    features = [FeatureCounts(layout[at], counts[at].reshape(*shape, -1)) for at, shape in enumerate(shapes)]
    for at, counter in texts.items():
        terms, by_slot = counter(rows.batch, labels, len(classes), rows.weights)
        features.insert(at, FeatureCounts((terms,), by_slot))
    by_class = counts[0].sum(axis=0) if counts else np.bincount(labels, rows.weights, len(classes))
    return Counts(classes, by_class.astype(np.float64), features, +Counter(rows.batch.unreadable))


def _grown(feature: tuple[Groups, ...], values: InputValues) -> tuple[Groups, ...]:
    sides = list(feature)
    for at, side in enumerate(feature):
        if isinstance(side, Categories) and not side.has_others:
            unknown = filterfalse(side.slot_of.__contains__, values.coded(side.input, side.slot_of).values)
            if new := [(value,) for value in dict.fromkeys(unknown) if value is not None]:
                sides[at] = replace(side, members=(*side.members, *new))
    return feature if all(a is b for a, b in zip(sides, feature, strict=True)) else tuple(sides)


def check_size(groups: Groups, classes: int) -> None:
    most = min(MOST_CATEGORIES, MOST_COUNTS // classes)
    if groups.missing_slot > most:
        among = f" for {classes:,} classes" * (most < MOST_CATEGORIES)
        raise TableBayesError(f'"{groups.name}" has more than {most:,} distinct values, the limit{among}; exclude it')


def _union(a: Groups, b: Groups) -> Groups:
    if isinstance(a, Categories) and isinstance(b, Categories) and a.members != b.members:
        known = a.slot_of
        if new := [values for values in b.members if values[0] not in known]:
            a = replace(a, members=(*a.members, *new))
    if isinstance(a, Intervals) and isinstance(b, Intervals) and a.whole != b.whole:
        a = replace(a, whole=(min(a.whole + b.whole), max(a.whole + b.whole)) if a.whole and b.whole else None)
    return with_missing(a, a.missing or b.missing)
