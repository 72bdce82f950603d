"""Scoring one row in microseconds, by the same groups and points as a batch."""

import math
from collections.abc import Callable, Mapping
from functools import lru_cache, partial
from numbers import Real
from typing import Any

from tablebayes.base.errors import TableBayesError, nearest, quoted, warn
from tablebayes.base.folding import by_folded, fold
from tablebayes.base.kinds import Kind, Value
from tablebayes.io.batch import Batch
from tablebayes.io.convert import Converted, convert
from tablebayes.io.inference.spelling import Spelling
from tablebayes.io.options import ReadOptions
from tablebayes.io.series import to_series
from tablebayes.model.groups import Groups, Intervals
from tablebayes.scoring.batch import Scorer
from tablebayes.scoring.matching import absent_column

# Values of these types need no conversion. Any other takes the way that a batch takes.
READY: dict[Kind, frozenset[type]] = {
    Kind.NUMBER: frozenset({int, float}),
    Kind.TEXT: frozenset({str}),
    Kind.BOOLEAN: frozenset({bool}),
}


class RowScorer:
    def __init__(self, scorer: Scorer) -> None:
        model = scorer.model
        self.classes, self.columns = model.classes, frozenset(model.columns)
        self.inputs = frozenset(model.known_columns)
        spelling = Spelling(ReadOptions(**model.recipe.reading))
        self.convert, self.missing = partial(convert, spelling=spelling), spelling.options.missing or ()
        self.sentinels = frozenset(spelling.sentinels.tolist())
        self.features = [
            (start, [(side.column, READY.get(side.kind, ()), side, side.slots) for side in feature.groups])
            for start, feature in zip(scorer.starts.tolist(), model.scored, strict=False)
        ]
        self.points, self.class_points = scorer.points, model.class_points
        self._spellings = lru_cache(maxsize=64)(self._find_spellings)

    def __call__(self, row: Mapping[str, Any]) -> dict[Value, float]:
        if not isinstance(row, dict):
            row = _as_dict(row)
        if not self.columns <= row.keys():
            row = self.whole(row)
        if self.missing:
            row = {name: None if self._is_missing(value) else value for name, value in row.items()}
        positions = []
        for start, sides in self.features:
            position = 0
            for column, ready, groups, slots in sides:
                value = row.get(column)
                if value is not None and type(value) not in ready:
                    value = _converted(value, groups, self.convert)
                position = position * slots + groups.slot(value)
            positions.append(start + position)
        scores = (self.points.take(positions, axis=0).sum(axis=0) + self.class_points).tolist()
        top = max(scores)
        odds = [math.exp(score - top) for score in scores]
        total = sum(odds)
        return {label: odd / total for label, odd in zip(self.classes, odds, strict=True)}

    def whole(self, row: Mapping[str, Any]) -> dict[str, Any]:
        """The row with every one of the model's columns, under the model's spelling."""
        return dict.fromkeys(self.columns) | {column: row[key] for column, key in self._spellings(tuple(row)).items()}

    def _is_missing(self, value: Any) -> bool:
        return value in self.sentinels if isinstance(value, Real) else str(value).strip() in self.missing

    def _find_spellings(self, keys: tuple[Any, ...]) -> dict[str, Any]:
        """The row's key for each column. A column left out is missing, unless it seems to be misspelt."""
        names = {str(key): key for key in keys}
        loosely = by_folded(name for name in names if name not in self.inputs)
        found = {column: column if column in names else loosely.get(fold(column)) for column in self.columns}
        strangers = [name for name in names if name not in self.inputs and name not in found.values()]
        for column in sorted(self.columns):
            if found[column] is None and nearest(column, strangers, likeness=0.75):
                raise absent_column(column, strangers)
        if strangers and len(strangers) == len(names) and self.columns:
            raise TableBayesError(f"the row has none of the model's columns; use {quoted(sorted(self.columns))}")
        return {column: names[name] for column, name in found.items() if name is not None}


def _as_dict(row: Any) -> dict[str, Any]:
    if not hasattr(row, "items"):
        raise TableBayesError(f'the row is a {type(row).__name__}; give a dict such as {{"age": 41}}')
    return dict(row.items())


def _converted(value: Any, groups: Groups, convert: Callable[..., Converted]) -> Any:
    if isinstance(value, float) and (groups.kind is Kind.NUMBER or value != value):  # NumPy's too
        return None if value != value else float(value)
    if isinstance(groups, Intervals) and (slot := groups.named_slot(value)) >= 0:
        return (*groups.cuts, math.inf)[slot]
    batch = Batch(1, {groups.column: to_series(groups.column, [value])}, convert=convert)
    if isinstance(groups, Intervals):
        converted = batch.numbers(groups.column, groups.kind)[0]
    else:
        converted = batch.coded(groups.column, groups.kind).values[0]
    if batch.unreadable[groups.column]:
        warn(f'"{groups.column}": "{value}" is not a {groups.kind}, and is taken as missing.')
    return converted
