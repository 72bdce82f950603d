"""Why a row got its score: each feature's value, its group, and how far that moved the answer."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
import polars as pl

from tablebayes.base.arrays import Codes, Floats, Positions
from tablebayes.base.kinds import text_of
from tablebayes.io.batch import Batch
from tablebayes.model.conventions import winners
from tablebayes.model.feature import Feature
from tablebayes.model.importance import effects
from tablebayes.model.inputs import Input
from tablebayes.scoring.batch import Scorer
from tablebayes.scoring.values import InputValues


@dataclass(frozen=True)
class Explainer:
    scorer: Scorer

    def __call__(self, batch: Batch) -> pl.DataFrame:
        """For each row: the class's own points, then the features by their effect on the predicted class."""
        model, height = self.scorer.model, batch.height
        slots, _ = self.scorer.bin(batch)
        cells, on_prediction = self._effects_on(slots, winners(self.scorer.scores(slots)))
        order = np.argsort(-np.abs(on_prediction.T), axis=1, kind="stable")  # rows × features
        # The class's own points stand as one more feature, after the last, with one slot.
        features = np.column_stack([np.full(height, len(slots)), order])
        cells = np.column_stack([np.full(height, len(self.scorer.points)), np.take_along_axis(cells.T, order, axis=1)])
        points = np.vstack([self.scorer.points, model.class_points])
        rows = np.broadcast_to(np.arange(height)[:, None], cells.shape)
        values = pl.concat([*(_values(batch, f) for f in model.scored), pl.Series([None] * height, dtype=pl.String)])

        def for_each_class(series: pl.Series, positions: Positions) -> pl.Series:
            return series.gather(np.repeat(positions.astype(np.uint32), len(model.classes)))

        return pl.DataFrame(
            {
                "row": np.repeat(rows + batch.start, len(model.classes)),
                "feature": for_each_class(
                    pl.Series([*(f.name for f in model.scored), None], dtype=pl.String), features
                ),
                "value": for_each_class(values, features * height + rows),
                "group": for_each_class(pl.Series([*self._labels, None], dtype=pl.String), cells),
                "class": pl.Series(model.classes).gather(
                    np.tile(np.arange(len(model.classes), dtype=np.uint32), cells.size)
                ),
                "points": points[cells].ravel(),
                "effect": effects(points)[cells].ravel(),
            }
        )

    def reasons(self, slots: Codes, predicted: Positions, most: int) -> list[pl.Series]:
        """For each row, the features that did most for its predicted class: a text and an effect for each."""
        cells, effect = self._effects_on(slots, predicted)
        effect, rows = np.ascontiguousarray(effect.T), np.arange(len(predicted))
        columns = []
        for _ in range(most):
            cell, amount = np.zeros(len(rows), np.uint32), np.zeros(len(rows))
            if len(slots):
                best = effect.argmax(axis=1)
                cell, amount = cells[best, rows].astype(np.uint32), effect[rows, best]
                effect[rows, best] = 0
            is_reason = amount > 0
            columns.append(self._reasons.gather(np.where(is_reason, cell, len(self._reasons) - 1).astype(np.uint32)))
            columns.append(pl.Series(np.where(is_reason, amount.round(4), np.nan), nan_to_null=True))
        return columns

    def _effects_on(self, slots: Codes, classes: Positions) -> tuple[Positions, Floats]:
        """As features × rows: where each row's group is in the points, and its effect on that row's class."""
        cells = slots + self.scorer.starts[:-1, None]
        return cells, self._effects.take(cells * self._effects.shape[1] + classes)

    @cached_property
    def _effects(self) -> Floats:
        return effects(self.scorer.points)

    @cached_property
    def _labels(self) -> list[str]:
        return [label for feature in self.scorer.model.scored for label in _slot_labels(feature)]

    @cached_property
    def _reasons(self) -> pl.Series:
        names = np.repeat(np.array([f.name for f in self.scorer.model.scored], object), np.diff(self.scorer.starts))
        return pl.Series([*map("{}: {}".format, names, self._labels), None], dtype=pl.String)


def _slot_labels(feature: Feature) -> list[str]:
    """The feature table's label for each slot that is a group. The others name their line, or say why they are none."""
    sides = [side.slot_labels for side in feature.groups]
    labels = np.array(list(map(" & ".join, product(*sides))), object).reshape([len(side) for side in sides])
    if feature.no_evidence_points is not None:
        labels.fill(feature.lines[-1])
    labels[tuple(map(slice, feature.share.shape))] = np.array(feature.labels, object).reshape(feature.share.shape)
    return list(labels.ravel())


def _values(batch: Batch, feature: Feature) -> pl.Series:
    """Write each row's value as text, and null where it is missing."""
    sides = [_input_texts(batch, side.input) for side in feature.groups]
    if not feature.is_pair:
        return sides[0]
    nothing = pl.Series([""])
    first, second = (side.zip_with(side.is_not_null(), nothing) for side in sides)
    return first + pl.Series([" & "]) + second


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
