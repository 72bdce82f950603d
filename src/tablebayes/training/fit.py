"""A fit: choose on a sample, then count every row."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from tablebayes.base.errors import TableBayesError, counted, listed, quoted, warn
from tablebayes.io.labelled import Labelled
from tablebayes.model.groups import without_collisions
from tablebayes.model.state import CONSTANT, Method, ModelState, Recipe
from tablebayes.training.class_counts import ClassCounts, check_is_classification, count_classes
from tablebayes.training.classic import fit_classic
from tablebayes.training.constraints import constrained, with_constraints
from tablebayes.training.inputs import InputSpec, input_specs
from tablebayes.training.options import Options, priors_for
from tablebayes.training.prepare import prepare
from tablebayes.training.recipe import recipe_for
from tablebayes.training.spelling_notes import spelling_notes
from tablebayes.training.tables import HeldOutScores, Table, TrainingData
from tablebayes.training.weighted.adjustment import with_adjustment_shared
from tablebayes.training.weighted.fit import fit_weighted


class Learned(NamedTuple):
    model: ModelState
    notes: list[str]  # what was guessed or skipped on the way
    held_out: HeldOutScores | None = None


def fit(data: Labelled, options: Options, is_first_batch: bool = False, needs_column: bool = True) -> Learned:
    """Unless it `needs_column`, a fit that leaves out every column only warns, and its model gives the class shares."""
    specs, left_out = input_specs(data, options)
    class_counts = count_classes(data, options.n_jobs)
    # A part that is to be added to others may well hold one class, or constant columns. Given cuts mark it as such.
    is_part = options.method == "classic" and (is_first_batch or isinstance(options.bins, Mapping | ModelState))
    if not is_first_batch:
        check_is_classification(class_counts)
    if not is_part:
        _check_several_classes(class_counts)
    priors = priors_for(options.priors, class_counts.classes)
    if not data.inputs:
        raise TableBayesError("the data has no column to learn from; give at least one besides the target")
    recipe = recipe_for(data, specs, options, class_counts.classes)
    model, notes, held_out = learn(TrainingData(data, class_counts, options.n_jobs), specs, options.method, recipe)
    left_out = {**model.left_out, **left_out}
    model = replace(model, priors=priors, left_out={c: left_out[c] for c in data.inputs if c in left_out})
    if not (is_part and model.features):
        _check_something_is_left(model, needs_column)
    return Learned(model, [*data.source.notes, *class_counts.notes, *notes, *spelling_notes(model)], held_out)


def learn(data: TrainingData, specs: Sequence[InputSpec], method: Method, recipe: Recipe) -> Learned:
    """Fit a model, once the options have been checked."""
    is_weighted = method == "weighted" and len(data.class_counts.classes) > 1
    prepared = prepare(data, specs, recipe, is_weighted)
    prebins = [
        constrained(each, prepared.sample, recipe, data.class_counts.classes, is_weighted) for each in prepared.prebins
    ]
    prepared = prepared._replace(prebins=prebins)
    fit_tables = fit_weighted if is_weighted else fit_classic
    tables, adjustment, counts, observation, held_out = fit_tables(data, prepared, recipe)
    tables = with_constraints(tables, prebins)
    sums = data.class_counts.weight_sums
    row_weight = sums.row_weight if observation is None else observation
    features = [table.feature(name, row_weight) for name, table in zip(_names(tables), tables, strict=True)]
    model = ModelState(
        method=method,
        target=data.rows.target_name,
        classes=counts.classes,
        class_counts=counts.class_counts,
        priors=None,
        adjustment=adjustment,
        features=tuple(features),
        column_order=tuple(data.rows.inputs),
        left_out=prepared.left_out,
        weight_sums=sums,
        recipe=replace(recipe, entity=prepared.entity),
        observation=observation,
        fitted_rows=float(counts.class_counts.sum()) if is_weighted else None,
        target_rules=data.rows.source.rules(data.rows.labelling.target),
    )
    if method == "weighted":
        offsets = {
            f.name: table.offsets for f, table in zip(features, tables, strict=True) if table.offsets is not None
        }
        model = with_adjustment_shared(model, [date.name for date in prepared.passing], offsets)
    return Learned(model, prepared.notes + counts.notes, held_out)


def _check_something_is_left(model: ModelState, needs_column: bool) -> None:
    if not model.shown and all(model.unused[feature.name] == CONSTANT for feature in model.features):
        reasons = listed(f'"{column}" ({why})' for column, why in model.unused.items())
        message = (
            f"every column was left out: {reasons}; give columns that describe the rows, "
            "or name one in categorical or bins to keep it"
        )
        if needs_column:
            raise TableBayesError(message)
        warn(message)


def _check_several_classes(class_counts: ClassCounts) -> None:
    if len(class_counts.classes) == 1:
        remedy = "give rows of at least two classes, or add these rows to another model with update"
        if class_counts.unlabelled:
            blank = f"it is missing in {counted(class_counts.unlabelled, 'row')}"
            remedy = f"{blank}, so fill those in, or if a word such as NA is a class, give --missing ''"
        raise TableBayesError(f"the target has only one class, {quoted(class_counts.classes)}; {remedy}")


def _names(tables: Sequence[Table]) -> list[str]:
    """Columns come before pairs, so a column keeps its name even if a pair's would be the same."""
    return without_collisions(" × ".join(side.name for side in table.cells.groups) for table in tables)
