"""Cross-validation: the whole fit again on each fold, cuts and pairs included."""

from collections.abc import Iterator
from dataclasses import replace
from numbers import Integral

import numpy as np
import polars as pl

from tablebayes.base.arrays import MIXER, Floats
from tablebayes.base.errors import TableBayesError
from tablebayes.base.kinds import Value
from tablebayes.io.derived import RowsOf
from tablebayes.io.labelled import Labelled
from tablebayes.model.classes import class_meant
from tablebayes.model.inputs import Column, Input
from tablebayes.model.state import ModelState
from tablebayes.training.class_counts import count_classes
from tablebayes.training.fit import learn
from tablebayes.training.folds import deal
from tablebayes.training.inputs import InputSpec, input_specs_of
from tablebayes.training.observations import find_unit, observations_in
from tablebayes.training.sample import EACH_ROW, Draw
from tablebayes.training.tables import TrainingData

MOST_FOLDS = 100

Refit = tuple[ModelState, Labelled]  # a model fitted without some rows, and those rows


class CrossValidation:
    """Fits models as `model` was fitted. A table larger than the sample is represented by it, which bounds the cost."""

    def __init__(self, model: ModelState, data: Labelled, n_jobs: int | None, by: str | None = None) -> None:
        """`by` is one more column that the held-out rows must have."""
        if not model.follows_recipe:
            raise TableBayesError("a model that was typed in or edited cannot be fitted again; evaluate it on new rows")
        self.model, self.data, self.n_jobs, recipe = model, data, n_jobs, model.recipe
        self.time = recipe.time if recipe.time and data.source.has(recipe.time.name) else None
        self.specs = [
            spec if name in recipe.given_cuts else replace(spec, bins=recipe.equal_groups.get(name))
            for spec in input_specs_of(model)
            if (name := spec.input.columns[0].name) in model.columns
        ]
        if self.time and self.time.name not in model.columns and model.left_out.get(self.time.name) == "time":
            self.specs.append(InputSpec(Input((self.time,)), is_categorical=False))
        rows = TrainingData(data, count_classes(data, n_jobs), n_jobs)
        entity = None if isinstance(recipe.entity, str) and not data.source.has(recipe.entity) else recipe.entity
        draw = Draw([*model.columns, *([self.time.name] if self.time else []), *([by] if by else [])], top_up=False)
        sample, self.entity = rows.sample_with_entity(draw, entity, model.columns)
        self.unit = find_unit(sample, list(model.columns), self.entity)
        if self.unit and self.unit.columns and not sample.is_whole:
            sample = rows.sample_again(sample, self.unit, top_up=False)
        if self.unit or sample.weights is None:
            sample = replace(sample, observations=observations_in(sample.batch, self.unit or EACH_ROW))
        self.sample = sample
        if (sample.rows if sample.observations is None else sample.observations.max() + 1) < 2:
            raise TableBayesError("one observation cannot be cross-validated; give more rows")
        # A fold learns the model's classes, however these rows spell them, and no others.
        meant: dict[Value | None, Value | None] = {
            label: class_meant(label, model.classes) for label in rows.class_counts.classes
        }
        self.labelling = replace(data.labelling, meant=meant)

    def at_random(self, folds: int) -> Iterator[Refit]:
        """Hold out each of so many stratified folds of observations."""
        sample = self.sample
        dealt = deal(sample, np.arange(len(sample.labels), dtype=np.uint64) * MIXER, _checked(folds))
        weights, scale = (
            np.bincount(dealt.positions, dealt.weights, len(sample.labels)),
            sample.row_weights[sample.labels],
        )
        for fold in range(folds):
            held_out = np.bincount(dealt.positions, dealt.weights * (dealt.folds == fold), len(weights))
            if held_out.any() and (rest := weights - held_out).any():
                yield self._refit(rest * scale, held_out * scale)

    def forward(self, time: Column, starts: Floats) -> Iterator[Refit]:
        """Cut the rows in time at these shares of them, and score each part from a fit on all before it."""
        moments, weights = self.sample.batch.numbers(time.name, time.kind), self.sample.given_weights
        known = np.sort(moments[~np.isnan(moments)])
        edges = np.unique(known[(starts * len(known)).astype(np.intp)]) if len(known) else known
        for start, end in zip(edges, [*edges[1:], None], strict=False):
            held_out = (moments >= start) & (moments < end if end is not None else True)
            if np.any(moments < start):
                yield self._refit(weights * (moments < start), weights * held_out)

    def in_time(self, time: Column, folds: int) -> Iterator[Refit]:
        return self.forward(time, np.arange(1, _checked(folds) + 1) / (folds + 1))

    def _refit(self, rest: Floats, held_out: Floats) -> Refit:
        model, rows = self.model, replace(self._weighed(rest), labelling=self.labelling)
        data = TrainingData(rows, count_classes(rows, self.n_jobs), self.n_jobs)
        again = learn(data, self.specs, model.method, replace(model.recipe, entity=self.entity, time=self.time)).model
        return again.with_priors(model.classes, model.priors), self._weighed(held_out)

    def _weighed(self, weights: Floats) -> Labelled:
        kept = np.flatnonzero(weights)
        rows = self.sample.batch.take(kept)
        if column := self.data.labelling.weight:
            rows = replace(rows, columns={**rows.columns, column: pl.Series(column, weights[kept])})
        return replace(self.data, source=RowsOf(self.data.source, rows))


def _checked(folds: int) -> int:
    if not isinstance(folds, Integral) or not 2 <= folds <= MOST_FOLDS:
        raise TableBayesError(f"cv is {folds!r}; give a number of folds from 2 to {MOST_FOLDS}, or 0 for none")
    return folds
