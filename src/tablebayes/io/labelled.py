"""A source whose rows have a class, and perhaps a weight."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any, NamedTuple, Self

import numpy as np

from tablebayes.base.arrays import Codes, Floats, Positions
from tablebayes.base.errors import TableBayesError
from tablebayes.base.kinds import Kind, Value, kind_of
from tablebayes.io.batch import Batch
from tablebayes.io.derived import WithColumn
from tablebayes.io.series import to_series
from tablebayes.io.source import Source

# The names of columns that came as arrays. No real column has a null character in its name.
LABELS, WEIGHTS = "\0labels", "\0weights"


class Rows(NamedTuple):
    """The rows of a batch that have a class and a weight above 0."""

    batch: Batch
    classes: list[Value]  # those that occur here, sorted
    labels: Codes  # positions in `classes`
    weights: Floats | None
    kept: Positions | None  # where they stood in the batch; None if all were kept
    unlabelled: int

    def labels_among(self, classes: Sequence[Value]) -> Codes:
        if list(classes) == self.classes:
            return self.labels
        positions = {label: position for position, label in enumerate(classes)}
        return np.array([positions[label] for label in self.classes], np.int32)[self.labels]


@dataclass(frozen=True)
class Labelling:
    """Which columns hold the class and the weight. It holds no data, so it can be sent to a worker."""

    target: str
    kind: Kind
    weight: str | None = None
    known: tuple[Value, ...] = ()  # a model's classes, which are never taken for spellings of missing
    meant: Mapping[Value | None, Value | None] = field(default_factory=dict)  # labels to read as others, or as none

    @property
    def columns(self) -> list[str]:
        return [self.target] if self.weight is None else [self.target, self.weight]

    def rows(self, batch: Batch) -> Rows:
        codes, values = batch.coded(self.target, self.kind, self.known)
        if batch.unreadable[self.target]:
            raise TableBayesError(
                f"the target holds values that are not of the model's type, {self.kind}; "
                "check that it is the right column"
            )
        values = [self.meant.get(value, value) for value in values]
        weights = self.weights(batch)
        kept, unlabelled, present = None, 0, values
        if None in values or (weights is not None and not weights.all()):
            labelled = np.array([value is not None for value in values], bool)[codes]
            unlabelled = batch.height - int(labelled.sum())
            kept = np.flatnonzero(labelled if weights is None else labelled & (weights > 0))
            batch, codes = batch.take(kept), codes[kept]
            weights = None if weights is None else weights[kept]
            present = [values[code] for code in np.unique(codes)]
        classes = sorted({value for value in present if value is not None})
        positions: dict[Value | None, int] = {label: position for position, label in enumerate(classes)}
        labels = np.array([positions.get(value, 0) for value in values], np.int32).take(codes)
        return Rows(batch, classes, labels, weights, kept, unlabelled)

    def weights(self, batch: Batch) -> Floats | None:
        if self.weight is None:
            return None
        weights = np.ascontiguousarray(batch.numbers(self.weight, Kind.NUMBER))
        if len(bad := np.flatnonzero(~((weights == 0) | ((weights > 1e-100) & (weights < 1e100))))):
            raise TableBayesError(
                f"the sample weight of row {batch.start + bad[0] + 1:,} is {batch.raw(self.weight)[int(bad[0])]}; "
                "every weight must be 0, or a number from 1e-100 to 1e100"
            )
        return weights


@dataclass(frozen=True)
class Labelled:
    source: Source
    labelling: Labelling
    target_name: str | None  # None where the labels came without a name

    @classmethod
    def of(cls, source: Source, target: Any, sample_weight: Any = None, known: tuple[Value, ...] = ()) -> Self:
        """Label a source. `target` and `sample_weight` are each a column's name or a value per row."""
        name = getattr(target, "name", None)
        source, column = _column(source, target, LABELS, "labels")
        weight = None
        if sample_weight is not None:
            source, weight = _column(source, sample_weight, WEIGHTS, "sample weights")
        if weight == column:
            raise TableBayesError(f'"{column}" is both the target and the weight; name another column')
        kind = kind_of(known[0]) if known else source.kinds([column])[column]
        if kind is None:
            raise TableBayesError("the target holds lists or other objects; give a plain label per row")
        name = name if column == LABELS else column
        return cls(source, Labelling(column, kind, weight, known), name if name and isinstance(name, str) else None)

    @property
    def weight_name(self) -> str | None:
        return None if self.labelling.weight == WEIGHTS else self.labelling.weight

    @property
    def inputs(self) -> list[str]:
        taken = self.labelling.columns
        return [name for name in self.source.names if name not in taken]


def column_named(source: Source, given: Any) -> str | None:
    """Return the column that a target or a weight names, or None if it is a value per row, or not given."""
    is_name = isinstance(given, str | Integral) or (isinstance(given, tuple) and str(given) in source.names)
    return source.find(str(given)) if is_name else None


def _column(source: Source, given: Any, name: str, what: str) -> tuple[Source, str]:
    if (column := column_named(source, given)) is not None:
        return source, column
    return WithColumn(source, to_series(f"the {what}", given).alias(name), what), name
