"""Cross-validation: the whole fit again on each fold, cuts and pairs included."""

from collections.abc import Iterator
from dataclasses import replace
from numbers import Integral
from typing import NamedTuple

import numpy as np
import polars as pl

from tablebayes.base.arrays import Codes, Floats, Positions
from tablebayes.base.errors import TableBayesError
from tablebayes.io.derived import RowsOf
from tablebayes.io.labelled import Labelled
from tablebayes.model.classes import class_meant
from tablebayes.model.state import ModelState
from tablebayes.training.class_counts import count_classes
from tablebayes.training.copies import originals
from tablebayes.training.fit import learn
from tablebayes.training.inputs import input_specs_of
from tablebayes.training.sample import SEED, Sample, draw_sample

MOST_FOLDS = 100


class Folds(NamedTuple):
    refits: Iterator[tuple[ModelState, Labelled]]  # a model fitted without a fold, and that fold's rows
    has_copies: bool


def stratified_folds(model: ModelState, data: Labelled, folds: int, n_jobs: int | None) -> Folds:
    """Each is fitted as `model` was. A table larger than the sample is represented by it, which bounds the cost."""
    if not isinstance(folds, Integral) or not 2 <= folds <= MOST_FOLDS:
        raise TableBayesError(f"cv is {folds!r}; give a number of folds from 2 to {MOST_FOLDS}, or 0 for none")
    if not model.follows_recipe:
        raise TableBayesError("a model that was typed in or edited cannot be fitted again; evaluate it on new rows")
    recipe = model.recipe
    specs = [
        spec if spec.input.name in recipe.given_cuts else replace(spec, bins=recipe.equal_groups.get(spec.input.name))
        for spec in input_specs_of(model)
        if spec.input.name in model.columns
    ]
    class_counts = count_classes(data, n_jobs)
    sample = draw_sample(data, list(model.columns), class_counts, n_jobs, top_up=False)
    if sample.rows < 2:
        raise TableBayesError("one row cannot be cross-validated; give more rows")
    weights = (
        np.ones(sample.batch.height) if sample.weights is None else sample.weights * class_counts.weight_sums.row_weight
    )
    # A fold learns the model's classes, however these rows spell them, and no others.
    labelling = replace(
        data.labelling, meant={label: class_meant(label, model.classes) for label in class_counts.classes}
    )

    def refit(held_out: Floats) -> tuple[ModelState, Labelled]:
        rest = _weighed(replace(data, labelling=labelling), sample, weights - held_out)
        again = learn(rest, count_classes(rest, n_jobs), specs, model.method, recipe, n_jobs).model
        again = again if model.priors is None else again.with_priors(model.classes, model.priors)
        return again, _weighed(data, sample, held_out)

    copies = originals(sample, list(model.columns))
    dealt = _dealt(sample, weights, folds) if copies is None else _dealt_whole(sample, weights, folds, copies)
    return Folds(map(refit, dealt), copies is not None)


def _dealt(sample: Sample, weights: Floats, folds: int) -> Iterator[Floats]:
    """Each fold's part of every row's weight. Rows are dealt round like cards, and a weight of 3 is three cards."""
    order = _shuffled_by_class(sample.labels)
    cards = weights if sample.is_frequencies else np.ones(len(weights))
    last = np.empty(len(cards))
    last[order] = np.cumsum(cards[order])
    for fold in range(min(folds, int(sample.rows))):
        yield ((last - 1 - fold) // folds - (last - cards - 1 - fold) // folds) * (weights / cards)


def _dealt_whole(sample: Sample, weights: Floats, folds: int, originals: Codes) -> Iterator[Floats]:
    """A row and its copies are one card, or the model would be tried on rows that it has seen."""
    labels = np.empty(originals.max() + 1, np.int32)
    labels[originals] = sample.labels
    turns = np.argsort(_shuffled_by_class(labels))
    for fold in range(min(folds, len(labels))):
        yield np.where(turns[originals] % folds == fold, weights, 0.0)


def _shuffled_by_class(labels: Codes) -> Positions:
    return np.lexsort((np.random.default_rng(SEED).random(len(labels)), labels))


def _weighed(data: Labelled, sample: Sample, weights: Floats) -> Labelled:
    kept = np.flatnonzero(weights)
    rows = sample.batch.take(kept)
    if column := data.labelling.weight:
        rows = replace(rows, columns={**rows.columns, column: pl.Series(column, weights[kept])})
    return replace(data, source=RowsOf(data.source, rows))
