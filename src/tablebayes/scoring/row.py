"""Scoring one row in microseconds, by the same plan as a batch."""

import math
from collections.abc import Container, Mapping
from datetime import date, datetime
from functools import lru_cache
from typing import Any

import numpy as np

from tablebayes.base.arrays import Floats
from tablebayes.base.errors import TableBayesError, nearest, quoted, warn
from tablebayes.base.folding import by_folded, fold
from tablebayes.base.kinds import Kind, Value, to_number
from tablebayes.io.batch import Batch
from tablebayes.io.convert import converter
from tablebayes.io.series import to_series
from tablebayes.model.groups import Categories, Intervals
from tablebayes.model.inputs import Column, Input
from tablebayes.model.transforms import DATES
from tablebayes.scoring.batch import Scorer
from tablebayes.scoring.matching import absent_column
from tablebayes.scoring.plan import Conditions, Matcher
from tablebayes.scoring.terms import HeldTerms, TermMatcher
from tablebayes.scoring.values import NUMPY

MISSPELT = 0.75  # the likeness from which an unknown key is taken for a mistake, and not for another column

# Values of these types need no conversion. Any other takes the way that a batch takes.
READY: dict[Kind, tuple[type, ...]] = {
    Kind.NUMBER: (int, float),
    Kind.TEXT: (str,),
    Kind.BOOLEAN: (bool,),
    Kind.DATE: (date,),
    Kind.TIMESTAMP: (datetime,),
}


class RowScorer:
    def __init__(self, scorer: Scorer) -> None:
        model = scorer.model
        self.classes, self.columns = model.classes, frozenset(model.scored_columns)
        self.known_columns = frozenset(model.known_columns)
        self.features = [
            (start, [(m.input.name, _ready_types(m.input), m, m.slots) for m in summand.matchers])
            for start, summand in zip(scorer.starts.tolist(), scorer.plan.summands, strict=False)
        ]
        self.texts = [(text, scorer.points[at:]) for text, at in zip(scorer.texts, scorer.text_starts, strict=True)]
        self.points = np.vstack([scorer.points, model.class_points])
        self._types = [(name, (type(None), *READY[kind])) for name, kind in model.scored_columns.items()]
        self._spellings = lru_cache(maxsize=64)(self._find_spellings)

    def __call__(self, row: Mapping[str, Any]) -> dict[Value, float]:
        if not isinstance(row, dict):
            row = _as_dict(row)
        if not self.columns <= row.keys():
            row = self.whole(row)
        scores = self.scores(row).tolist()
        top = max(scores)
        odds = [math.exp(score - top) for score in scores]
        total = sum(odds)
        return {label: odd / total for label, odd in zip(self.classes, odds, strict=True)}

    def is_typed(self, row: Mapping[str, Any]) -> bool:
        """Say whether the row has each of the model's columns, with a value of that column's kind or none."""
        return self.columns <= row.keys() and all(
            isinstance(value := row[name], types) or (type(value) is float and math.isnan(value))
            for name, types in self._types
        )

    def scores(self, row: Mapping[str, Any]) -> Floats:
        """Return each class's ln G, for a row that has every column."""
        positions = [-1]  # the class's points come first, so that the sum is rounded just as a batch's is
        for start, sides in self.features:
            position = 0
            for name, ready, matcher, slots in sides:
                value = row.get(name)
                position = position * slots + (matcher.slot(value) if type(value) in ready else _slot(matcher, row))
            positions.append(start + position)
        sums: Floats = self.points.take(positions, axis=0).sum(axis=0)
        for text, points in self.texts:
            _terms(text, row[text.groups.column]).add_points(points, sums[None])
        return sums

    def whole(self, row: Mapping[str, Any]) -> dict[str, Any]:
        """The row with every one of the model's columns, under the model's spelling."""
        return dict.fromkeys(self.columns) | {column: row[key] for column, key in self._spellings(tuple(row)).items()}

    def _find_spellings(self, keys: tuple[Any, ...]) -> dict[str, Any]:
        """The row's key for each column. A column left out is missing, unless it seems to be misspelt."""
        names = {str(key): key for key in keys}
        loosely = by_folded(name for name in names if name not in self.known_columns)
        found = {column: column if column in names else loosely.get(fold(column)) for column in self.columns}
        strangers = [name for name in names if name not in self.known_columns and name not in found.values()]
        for column in sorted(self.columns):
            if found[column] is None and nearest(column, strangers, likeness=MISSPELT):
                raise absent_column(column, strangers)
        if strangers and len(strangers) == len(names) and self.columns:
            raise TableBayesError(f"the row has none of the model's columns; use {quoted(sorted(self.columns))}")
        return {column: names[name] for column, name in found.items() if name is not None}


def _as_dict(row: Any) -> dict[str, Any]:
    if not hasattr(row, "items"):
        raise TableBayesError(f'the row is a {type(row).__name__}; give a dict such as {{"age": 41}}')
    return dict(row.items())


def _ready_types(input_: Input) -> frozenset[type]:
    """The types of value that an input's rules take as they are."""
    return frozenset() if input_.is_computed or input_.kind in DATES else frozenset({type(None), *READY[input_.kind]})


def _slot(matcher: Matcher, row: Mapping[str, Any]) -> int:
    """Find the slot of a value that must be converted or computed first."""
    input_, groups = matcher.input, matcher.groups
    if isinstance(rule := matcher.first, Conditions):
        fitting = -1
        for own, bits in zip(rule.matchers, rule.bits, strict=True):
            value = row.get(own.input.name)
            fitting &= bits.item(own.slot(value) if type(value) in _ready_types(own.input) else _slot(own, row))
        return (fitting & -fitting).bit_length() - 1 if fitting else matcher.missing_slot
    if not input_.transform and isinstance(groups, Categories):
        return matcher.slot(_converted(input_.columns[0], row[input_.name], groups.slot_of))
    if isinstance(groups, Intervals) and (slot := groups.named_slot(row.get(input_.name))) >= 0:
        return slot
    return matcher.slot(float(input_.compute(NUMPY, lambda column: _number(column, row[column.name]))))


def _terms(text: TermMatcher, value: Any) -> HeldTerms:
    if type(value) is str and not text.rule.is_sparse:
        return text.match_texts([value])
    return text.match(Batch(1, {text.groups.column: to_series(text.groups.column, [value])}))


def _number(column: Column, value: Any) -> float:
    """Put a value on the scale of cuts."""
    if isinstance(value, float) and column.kind is Kind.NUMBER:  # NumPy's too
        return value
    is_ready = type(value) in READY[column.kind] and not getattr(value, "tzinfo", None)
    if not is_ready:
        value = _converted(column, value)
    return math.nan if value is None else to_number(value, column.kind)


def _converted(column: Column, value: Any, known: Container[Value] = ()) -> Value | None:
    """Convert a value to the column's kind, as a batch does."""
    if value is None or (isinstance(value, float) and value != value):
        return None
    batch = Batch(1, {column.name: to_series(column.name, [value])}, convert=converter(column.rules))
    (converted,) = batch.coded(column.name, column.kind, known).values
    if batch.unreadable[column.name]:
        warn(f'"{column.name}": "{value}" is not a {column.kind}, and is taken as missing.')
    return converted
