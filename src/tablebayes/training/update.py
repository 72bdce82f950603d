"""Adding new rows to a model."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tablebayes.base.arrays import Floats
from tablebayes.base.errors import TableBayesError, counted, listed, quoted, warn
from tablebayes.io.labelled import Labelled
from tablebayes.model.groups import Categories, Intervals
from tablebayes.model.state import ModelState
from tablebayes.scoring.values import InputValues
from tablebayes.training.adding import added, classes_with, need_counts
from tablebayes.training.class_counts import check_is_classification, count_classes
from tablebayes.training.counting import Counts, Layout, count
from tablebayes.training.fit import Learned
from tablebayes.training.prebinning import whole_range
from tablebayes.training.sample import SAMPLE_ROWS, Draw, Sample
from tablebayes.training.spelling_notes import spelling_notes

OUTSIDE_SHARE = 0.1  # of new values beyond the range that was cut, before the cuts are called unsuitable
OUTGROWN = 4  # times the rows of the fit, which halves the noise in every count


def update(model: ModelState, data: Labelled, n_jobs: int | None) -> Learned:
    need_counts(model, "updated")
    if data.labelling.target in model.columns:
        raise TableBayesError(f'"{data.labelling.target}" is a feature of the model; give the column of its classes')
    is_classic = model.method == "classic"
    class_counts = count_classes(data, n_jobs)
    classes, renamed = classes_with(model, class_counts.classes)
    if len(classes) - len(model.classes) > len(class_counts.classes) / 2:
        check_is_classification(class_counts)
    if model.recipe.weight and not data.labelling.weight:
        warn(
            f'The model was fitted with the weights in "{model.recipe.weight}". These rows have none, so each counts 1.'
        )

    cut = [side for f in model.features if not f.is_pair and isinstance(side := f.groups[0], Intervals)]
    cut = [side for side in cut if not side.input.transform]
    sample = Draw([c.name for side in cut for c in side.input.columns]).sample(data, class_counts, n_jobs)
    _check_cuts(cut, sample)
    new = count(data, _with_whole_ranges(model, cut, sample), class_counts.classes, is_classic, n_jobs)
    notes = [*data.source.notes, *class_counts.notes, *new.notes]
    notes += [f'Read class "{label}" as "{known}".' for label, known in renamed.items()]
    if fresh := [label for label in classes if label not in model.classes]:
        notes.append(f"The class {quoted(fresh)} is new to the model.")
    updated = added(model, new, class_counts.weight_sums)
    _check_outgrown(updated)
    return Learned(updated, notes + (spelling_notes(updated) if is_classic else _uncounted(model, new)))


def _check_outgrown(model: ModelState) -> None:
    if model.fitted_rows is None or model.class_counts is None:
        return
    times, fitted = model.class_counts.sum() / model.fitted_rows, model.fitted_rows / np.mean(model.row_weights)
    # Past the size of the sample, more rows would change little but the groups of categories.
    has_others = any(isinstance(side := f.groups[0], Categories) and side.has_others for f in model.features)
    if times >= OUTGROWN and (fitted < SAMPLE_ROWS or has_others):
        warn(
            f"The model now has {times:,.0f} times the rows that its groups and weights were learned from, and has "
            "outgrown them. The rows were added; a new fit on all of them would do better."
        )


def _uncounted(model: ModelState, new: Counts) -> list[str]:
    notes = []
    for feature, cells in zip(model.features, new.features, strict=True):
        rows = cells.counts[len(cells.groups[0]) :].sum()
        if rows and not feature.is_correction:
            notes.append(
                f'"{feature.name}": {counted(rows, "row")} with a value in none of its groups, not counted there. '
                "Fit again to learn new values."
            )
    return notes


def _with_whole_ranges(model: ModelState, columns: Sequence[Intervals], sample: Sample) -> Layout:
    """Return the model's groups, each saying which whole numbers the new rows bring to it."""
    ranges = {
        side.name: whole_range(side.input, np.append(_finite_numbers(side, sample), side.whole))
        for side in columns
        if side.whole
    }
    return [
        tuple(replace(s, whole=ranges.get(s.name)) if isinstance(s, Intervals) and s.whole else s for s in f.groups)
        for f in model.features
    ]


def _finite_numbers(groups: Intervals, sample: Sample) -> Floats:
    numbers = InputValues(sample.batch).numbers(groups.input)
    return np.asarray(numbers[np.isfinite(numbers)])


def _check_cuts(columns: Sequence[Intervals], sample: Sample) -> None:
    unsuitable = []
    for groups in columns:
        numbers = _finite_numbers(groups, sample)
        low, high = groups.span or (np.inf, -np.inf)
        # A few rows always fall a little outside a range that was itself taken from a few rows.
        margin = 0.1 * (high - low) if groups.span else 0.0
        outside = np.count_nonzero((numbers < low - margin) | (numbers > high + margin))
        if outside > OUTSIDE_SHARE * len(numbers):
            unsuitable.append(f'"{groups.name}" ({outside / len(numbers):.0%})')
    if unsuitable:
        warn(
            f"The cuts no longer suit {listed(unsuitable)}: that share of the new values lies outside the "
            "range that was cut. The rows were added; fit again on all the rows for new cuts."
        )
