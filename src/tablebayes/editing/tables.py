"""A model from its two tables: a model's own, edited or not, or a textbook's."""

import math
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np

from tablebayes.base.arrays import Floats
from tablebayes.base.errors import TableBayesError, quoted, warn
from tablebayes.base.folding import fold
from tablebayes.base.kinds import Value, text_of
from tablebayes.base.limits import MOST_CLASSES
from tablebayes.editing.definitions import FIRST, SECOND
from tablebayes.editing.features import check_sum, feature_from_rows, read_probability
from tablebayes.editing.labels import parse_values
from tablebayes.editing.reading import is_text_file, read_rows
from tablebayes.editing.rows import TableRow
from tablebayes.editing.values import infer_kind
from tablebayes.model.classes import sorted_classes
from tablebayes.model.conventions import FLOOR, LARGEST_FACTOR
from tablebayes.model.feature import Feature, columns_of
from tablebayes.model.inputs import Column
from tablebayes.model.state import Method, ModelState

POINTS_TOLERANCE = 1e-4  # tables show points to four decimals
# The required columns, then the optional ones.
CLASS_COLUMNS = ("class", "probability"), ("count", "adjustment", "points", "type")
FEATURE_COLUMNS = (
    ("feature", "class", "group", "probability"),
    ("count", "share", "weight", "points", *FIRST, *SECOND, "input", "input_2", "expected"),
)


def model_from_tables(class_table: Any, feature_table: Any) -> ModelState:
    class_rows = _class_rows(class_table)
    classes, rows = tuple(class_rows), list(class_rows.values())
    probability, adjustment = read_class_numbers(rows)
    by_feature = _feature_rows(feature_table)
    stated = {name: feature_from_rows(own, classes, probability) for name, own in by_feature.items()}
    features = tuple(own.feature for own in stated.values())
    _check_columns(features, by_feature)
    counts = [row.number("count") for row in rows]
    model = ModelState(
        method=method_of(features, adjustment),
        target=None,
        classes=classes,
        class_counts=np.array(counts) if None not in counts and any(counts) else None,
        priors=probability,
        adjustment=adjustment,
        features=features,
        column_order=(),  # rows of a table may be in any order
    )
    stale = [name for name, own in stated.items() if _is_stale(by_feature[name], own.points)]
    if stale or _is_stale(rows, model.class_points):
        warn(
            f"The points of {quoted(stale) or 'the classes'} did not follow from the probabilities, weights and "
            "adjustments, and were worked out anew. To move points, change those."
        )
    return model


def read_class_numbers(rows: Sequence[TableRow]) -> tuple[Floats, Floats]:
    """Return the classes' probabilities and adjustments."""
    check_sum(rows, "the probabilities of the classes")
    adjustments = [row.number("adjustment", -LARGEST_FACTOR, LARGEST_FACTOR) or 0.0 for row in rows]
    return np.array([read_probability(row) for row in rows]), np.array(adjustments)


def method_of(features: Sequence[Feature], adjustment: Floats) -> Method:
    are_plain = all(np.all(f.weights == 1) and not f.is_correction and f.no_evidence_points is None for f in features)
    return "classic" if are_plain and not adjustment.any() else "weighted"


def _class_rows(table: Any) -> dict[Value, TableRow]:
    """Return each class's row, in sorted class order."""
    if isinstance(table, Mapping) and table and all(isinstance(cell, Real | str) for cell in table.values()):
        table = {"class": list(table), "probability": list(table.values())}
    rows = read_rows(table, "class table", *CLASS_COLUMNS)
    if not 0 < len(rows) <= MOST_CLASSES:
        raise TableBayesError(f"the class table has {len(rows):,} rows; give one per class, {MOST_CLASSES:,} at most")
    labels = [row.required("class") for row in rows]
    kind = rows[0].kind("type")
    if kind is None and is_text_file(table):
        kind = infer_kind(list(map(text_of, labels)))
    if kind is not None:
        labels = [parse_values([str(row["class"])], kind, row, "class")[0] for row in rows]
    found: dict[Value, TableRow] = {}
    for label, row in zip(labels, rows, strict=True):
        if found.setdefault(label, row) is not row:
            raise row.refusal("class", f'the class "{label}" is listed twice; keep one row')
    return {label: found[label] for label in sorted_classes(found)}


def _feature_rows(table: Any) -> dict[str, list[TableRow]]:
    """Return each feature's rows. A feature that is named for its column is matched in any letter case."""
    spellings: dict[str, str] = {}
    found: dict[str, list[TableRow]] = {}
    for row in read_rows(table, "feature table", *FEATURE_COLUMNS):
        name = text_of(row.required("feature"))
        found.setdefault(name if row["column"] or name in found else spellings.setdefault(fold(name), name), []).append(
            row
        )
    return found


def _check_columns(features: Sequence[Feature], rows: Mapping[str, Sequence[TableRow]]) -> None:
    seen: dict[str, Column] = {}
    for feature in features:
        for column in columns_of([feature]):
            above, row = seen.setdefault(column.name, column), rows[feature.name][0]
            if above.kind is not column.kind:
                cause = f'"{column.name}" is a {column.kind} here and a {above.kind} above; give it one "type"'
                raise row.refusal("group", cause)
            if above != column:
                raise row.refusal("input", f'"{column.name}" is read by other rules above; give it one "input"')


def _is_stale(rows: Sequence[TableRow], points: Floats) -> bool:
    """Return whether the rows state other points than these, beyond rounding."""
    stated = np.array([row.number("points", -math.inf) for row in rows], np.float64)
    return bool(np.any(np.abs(np.maximum(stated, FLOOR) - np.maximum(points, FLOOR)) > POINTS_TOLERANCE))
