"""Why a row got its score: each feature's value, its group, and how far that moved the answer."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import product
from typing import NamedTuple

import numpy as np
import polars as pl

from tablebayes.base.arrays import Codes, Floats, Positions
from tablebayes.base.kinds import text_of
from tablebayes.io.batch import Batch
from tablebayes.model.conventions import winners
from tablebayes.model.feature import Feature
from tablebayes.model.groups import by_slot
from tablebayes.model.importance import effects
from tablebayes.model.inputs import Input
from tablebayes.scoring.batch import Scorer, Slots
from tablebayes.scoring.decide import Decision
from tablebayes.scoring.values import InputValues


class Lines(NamedTuple):
    """Lines of an explanation: each is one group that one row is in."""

    rows: Positions
    cells: Positions  # where the group is in the scorer's points
    amounts: Floats  # how many times it counts


@dataclass(frozen=True)
class Explainer:
    scorer: Scorer
    decide: Decision = winners

    def __call__(self, batch: Batch) -> pl.DataFrame:
        """For each row: the class's own points, then the row's groups by their effect on the predicted class."""
        model, plan, height = self.scorer.model, self.scorer.plan, batch.height
        slots, _ = self.scorer.bin(batch)
        scores = self.scorer.scores(slots)
        predicted = self.decide(scores)
        # The class's own points stand as one more feature, after the last, with one slot.
        points = np.vstack([self.scorer.points, model.class_points])
        singles = np.vstack([np.full(height, len(points) - 1), self._cells(slots)])
        terms = self._term_lines(slots)
        parts = [Lines(np.tile(np.arange(height), len(singles)), singles.ravel(), np.ones(singles.size)), *terms]
        rows, cells, amounts = map(np.concatenate, zip(*parts, strict=True))
        values = pl.concat(
            [
                pl.Series([None] * height, dtype=pl.String),
                *(
                    _values(batch, summand.feature, own)
                    for summand, own in zip(plan.summands, slots.single, strict=True)
                ),
                *(self._times_held(own, text) for own, text in zip(terms, self._text_ends, strict=True)),
            ]
        )
        sizes = np.abs(effects(points)[cells, predicted[rows]] * amounts)
        sizes[:height] = np.inf
        order = np.lexsort((-sizes, rows))
        rows, cells, amounts = rows[order], cells[order], amounts[order, None]
        features = self.scorer.starts.searchsorted(cells, "right") - 1

        def for_each_class(series: pl.Series, positions: Positions) -> pl.Series:
            return series.gather(np.repeat(positions.astype(np.uint32), len(model.classes)))

        explained = pl.DataFrame(
            {
                "row": np.repeat(rows + batch.start, len(model.classes)),
                "feature": for_each_class(
                    pl.Series([*(f.name for f in plan.features), None], dtype=pl.String), features
                ),
                "value": for_each_class(values, order),
                "group": for_each_class(pl.Series([*self._labels, None], dtype=pl.String), cells),
                "class": pl.Series(model.classes).gather(
                    np.tile(np.arange(len(model.classes), dtype=np.uint32), cells.size)
                ),
                "points": (points[cells] * amounts).ravel(),
                "effect": (effects(points)[cells] * amounts).ravel(),
            }
        )
        if model.method != "classic":
            return explained
        factors = pl.Series("probability", (self._chances[cells] ** amounts).ravel(), nan_to_null=True)
        return explained.hstack([factors, pl.Series("g", np.exp(scores)[rows].ravel())])

    @cached_property
    def _chances(self) -> Floats:
        """P(group | class) in the order of the points, and then P(class). It is NaN for a slot that is no group."""
        tables = (by_slot(f.groups, f.probability, np.nan) for f in self.scorer.plan.features)
        return np.vstack([*tables, self.scorer.model.class_probability])

    def _cells(self, slots: Slots) -> Positions:
        """As summands × rows: where each row's group is in the points."""
        return np.asarray(slots.single + self.scorer.starts[: len(slots.single), None])

    def _term_lines(self, slots: Slots) -> list[Lines]:
        merged = zip((held.merged() for held in slots.terms), self.scorer.text_starts, strict=True)
        return [Lines(held.rows, held.slots.astype(np.intp) + start, held.amounts) for held, start in merged]

    @property
    def _text_ends(self) -> list[int]:
        """Each text's last cell, which is that of no evidence."""
        return [int(end) - 1 for end in self.scorer.starts[len(self.scorer.plan.summands) + 1 :]]

    @staticmethod
    def _times_held(lines: Lines, no_evidence: int) -> pl.Series:
        amounts, which = np.unique(np.where(lines.cells == no_evidence, 0, lines.amounts), return_inverse=True)
        texts = [f"{amount:g} ×" if amount else None for amount in amounts.tolist()]
        return pl.Series(texts, dtype=pl.String).gather(which.astype(np.uint32))

    @cached_property
    def _labels(self) -> list[str]:
        return [label for feature in self.scorer.plan.features for label in slot_labels(feature)]


def slot_labels(feature: Feature) -> list[str]:
    """The feature table's label for each slot that is a group. The others name their line, or say why they are none."""
    sides = [side.slot_labels for side in feature.groups]
    labels = np.array(list(map(" & ".join, product(*sides))), object).reshape([len(side) for side in sides])
    if feature.no_evidence_points is not None:
        labels.fill(feature.lines[-1])
    labels[tuple(map(slice, feature.share.shape))] = np.array(feature.labels, object).reshape(feature.share.shape)
    return list(labels.ravel())


def _values(batch: Batch, feature: Feature, slots: Codes) -> pl.Series:
    """Write each row's value as text, and null where it is missing. A segment has the values that its rule reads."""
    if segments := feature.segments:
        texts = {input_: _input_texts(batch, input_) for input_ in segments.inputs}
        values = pl.Series([None] * batch.height, dtype=pl.String)
        for slot in np.unique(slots[slots < len(segments)]).tolist():
            rows = np.flatnonzero(slots == slot).astype(np.uint32)
            values = values.scatter(rows, _joined([texts[each.input].gather(rows) for each in segments.rules[slot]]))
        return values
    sides = [_input_texts(batch, side.input) for side in feature.groups]
    return _joined(sides) if feature.is_pair else sides[0]


def _joined(texts: Iterable[pl.Series]) -> pl.Series:
    filled = (own.zip_with(own.is_not_null(), pl.Series([""])) for own in texts)
    return reduce(lambda left, right: left + pl.Series([" & "]) + right, filled)


def _input_texts(batch: Batch, input_: Input) -> pl.Series:
    if not input_.transform:
        return _texts(batch.raw(input_.name))
    codes, values = InputValues(batch).coded(input_)
    labels = [None if value is None else input_.label(value) for value in values]
    return pl.Series(labels, dtype=pl.String).gather(codes.view(np.uint32))


def _texts(series: pl.Series) -> pl.Series:
    if series.dtype.is_float():
        return pl.Series(series.to_numpy(), nan_to_null=True).cast(pl.String)
    if series.dtype.is_temporal() or series.dtype.is_nested() or series.dtype == pl.Binary:
        return pl.Series([None if value is None else text_of(value) for value in series.to_list()], dtype=pl.String)
    return series.cast(pl.String)
