"""A first look at the target alone: which classes there are, and how many rows each has."""

from collections import Counter
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from tablebayes.base.errors import TableBayesError, counted, quoted
from tablebayes.base.kinds import Value
from tablebayes.base.limits import MOST_CLASSES
from tablebayes.io.batch import Batch
from tablebayes.io.labelled import Labelled, Labelling
from tablebayes.model.classes import sorted_classes
from tablebayes.model.state import WeightSums

FEW_CLASSES = 20  # up to here, any labels at all are believed to be classes
REMEDY = "name a column of classes, or cut this one into ranges first"


@dataclass(frozen=True)
class ClassCounts:
    rows: Counter[Value]
    weight_sums: WeightSums
    unlabelled: int
    weightless: int

    def __post_init__(self) -> None:
        if len(self.rows) > MOST_CLASSES:
            raise TableBayesError(
                f"the target has more than {MOST_CLASSES:,} distinct values, the limit for classes, "
                f"so it looks continuous or like an identifier; {REMEDY}"
            )

    def __add__(self, other: Self) -> Self:
        return type(self)(
            self.rows + other.rows,
            self.weight_sums + other.weight_sums,
            self.unlabelled + other.unlabelled,
            self.weightless + other.weightless,
        )

    @property
    def classes(self) -> tuple[Value, ...]:
        return sorted_classes(self.rows)

    @property
    def notes(self) -> list[str]:
        skipped = [(self.unlabelled, "without a target"), (self.weightless, "of weight 0")]
        return [f"Skipped {counted(rows, 'row')} {why}." for rows, why in skipped if rows]


def count_classes(data: Labelled, n_jobs: int | None) -> ClassCounts:
    class_counts = data.source.total(partial(_count_batch, data.labelling), data.labelling.columns, n_jobs)
    if not class_counts.rows:
        cause = "the data has no rows"
        if class_counts.weightless or class_counts.unlabelled:
            cause = "every sample weight is zero" if class_counts.weightless else "the target is empty in every row"
        raise TableBayesError(f"{cause}; give at least one row with a class")
    if np.inf in class_counts.rows or -np.inf in class_counts.rows:
        raise TableBayesError("the target holds infinity; give finite labels")
    return class_counts


def check_is_classification(class_counts: ClassCounts) -> None:
    classes = class_counts.classes
    rows = max(class_counts.rows.total(), class_counts.weight_sums.total / class_counts.weight_sums.row_weight)
    has_fractions = any(isinstance(label, float) and not label.is_integer() for label in classes)
    is_many, is_sparse = len(classes) > FEW_CLASSES, len(classes) > rows / 2
    is_numbers = isinstance(classes[0], int | float) and len(classes) > 5 * FEW_CLASSES
    has_singles = sum(count == 1 for count in class_counts.rows.values()) > len(classes) / 10
    if (
        (is_many and (has_fractions or is_sparse))
        or (is_numbers and has_singles)
        or (has_fractions and is_sparse and len(classes) > 4)
    ):
        raise TableBayesError(
            f"the target has {len(classes):,} distinct values in {rows:,.0f} rows ({quoted(classes, 3)}), "
            f"so it looks continuous or like an identifier; {REMEDY}"
        )


def _count_batch(labelling: Labelling, batch: Batch) -> ClassCounts:
    rows = labelling.rows(batch)
    height = rows.batch.height
    sums = WeightSums.of(rows.weights, height)
    by_class = dict(zip(rows.classes, np.bincount(rows.labels).tolist(), strict=True))
    return ClassCounts(Counter(by_class), sums, rows.unlabelled, batch.height - height - rows.unlabelled)
