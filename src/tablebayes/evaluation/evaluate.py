"""Evaluating a model honestly: on new rows as they are, and on its own training rows by cross-validation."""

import operator
from collections.abc import Iterable
from dataclasses import replace
from functools import reduce

import numpy as np

from tablebayes.base.errors import TableBayesError, counted, quoted
from tablebayes.evaluation.drift import drifts, is_training_rows, overlaps_training
from tablebayes.evaluation.folds import CrossValidation, Refit
from tablebayes.evaluation.parts import BATCH_ROWS, Parts, in_order
from tablebayes.evaluation.ranking import CURVE_TOPS
from tablebayes.evaluation.result import Basis, EvaluationResult, LatestScores
from tablebayes.evaluation.score_drift import score_drift, training_spread
from tablebayes.evaluation.totals import BatchEvaluator, Totals
from tablebayes.io.labelled import Labelled
from tablebayes.io.source import Source
from tablebayes.model.classes import class_name
from tablebayes.model.feature import inputs_of
from tablebayes.model.importance import ranked
from tablebayes.model.inputs import Column
from tablebayes.model.state import ModelState
from tablebayes.model.transforms import DATES
from tablebayes.scoring.decide import Decision

FOLDS = 5
LATEST = 0.2  # of the rows, which are also scored from a fit on the earlier ones where a date carries weight
DESCRIPTIONS: dict[Basis, str] = {
    "unknown rows": "Scores on {rows}. A model keeps no rows, so it cannot know whether it was fitted on some of "
    "these. If it was, the scores flatter it.",
    "training rows": "Scores on the {rows} that the model was trained on. They are not held out, and flatter it.",
    "partly training rows": "Scores on {rows}, of which many seem to be training rows. They are not held out, and "
    "flatter the model; give only new rows, or cross-validate.",
    "no target": "{rows} without the target, so there are no scores. If the data has one, name it as the target.",
}


def evaluate(
    model: ModelState, data: Labelled | Source, cv: int | None, decide: Decision, by: str | None, n_jobs: int | None
) -> EvaluationResult:
    """`cv` is a number of folds, 0 for never, or None for whenever the rows are the model's training rows."""
    source, labelling = (data.source, data.labelling) if isinstance(data, Labelled) else (data, None)
    if cv and labelling is None:
        raise TableBayesError("cross-validation needs the true classes; give data with the target column")
    parts = None if by is None else Parts.of(by, model, source)
    evaluator = BatchEvaluator(model, labelling, model.classes, model.positive, decide, parts)
    found = source.in_batches_of(BATCH_ROWS if parts else 0).total(evaluator, evaluator.columns, n_jobs)
    if found.unlabelled and not found.weight_sums.total:
        return evaluate(model, source, cv, decide, by, n_jobs)
    _check(model, found)
    rows = found.weight_sums.total
    counts = [table[:, :-1] for table in found.counts]
    basis: Basis = "unknown rows"
    if found.metrics is None:
        basis = "no target"
    elif is_training_rows(model, evaluator.features, counts):
        basis = "training rows"
    elif overlaps_training(model, evaluator.features, counts):
        basis = "partly training rows"
    is_weighed = bool(labelling and labelling.weight)
    row_weight = max(found.weight_sums.row_weight, model.row_weights.mean() if is_weighed else 0)
    notes = [*source.notes, *found.unused.notes, *_notes(found)]
    description = DESCRIPTIONS[basis].format(rows=counted(rows, "row") + " by weight" * is_weighed)
    result = EvaluationResult(basis, description, rows, None if basis == "unknown rows" else False, notes=notes)
    result = _with_drift(result, evaluator, found, row_weight)
    if isinstance(data, Labelled) and (cv or (cv is None and basis == "training rows" and model.follows_recipe)):
        return _cross_validated(
            result, CrossValidation(model, data, n_jobs, parts.column if parts else None), cv, evaluator
        )
    return _with_scores(_with_gains_curve(result, found), model, found)


def _with_gains_curve(result: EvaluationResult, found: Totals) -> EvaluationResult:
    if not found.metrics or result.positive is None:
        return result
    return replace(result, gains_curve=found.metrics.rankings[0].gains(CURVE_TOPS))


def _with_drift(
    whole: EvaluationResult, evaluator: BatchEvaluator, found: Totals, row_weight: float
) -> EvaluationResult:
    """Add what needs no true classes, for all the rows and for each part."""
    model, parts = evaluator.model, {part: own for part, own in found.parts.items() if own.rows}
    before = training_spread(model, found.scores, row_weight) if found.scores else None

    def described(result: EvaluationResult, own: Totals, compared: int) -> EvaluationResult:
        if own.scores and model.positive is not None:
            result = replace(
                result,
                positive=class_name(model.classes[model.positive]),
                mean_probability=own.scores.probability / own.rows,
                predicted_rate=own.scores.predicted / own.rows,
            )
        if own is found and result.basis == "training rows":
            return result
        if own.scores and before is not None:
            result = replace(result, score_drift=score_drift(model, before, own.scores, row_weight, compared))
        by_slot = [table.sum(axis=1) for table in own.counts]
        drift = drifts(model, evaluator.features, by_slot, row_weight)
        if own is not found and evaluator.parts:  # a part is bound to differ in the column that defines it
            drift = [each for each in drift if each.feature != evaluator.parts.column]
        return replace(result, drift=drift)

    by = {
        label: described(
            EvaluationResult(whole.basis, label, parts[part].rows, whole.held_out), parts[part], len(parts)
        )
        for label, part in in_order(parts).items()
    }
    return replace(described(whole, found, 1), by=by)


def _with_scores(result: EvaluationResult, model: ModelState, found: Totals) -> EvaluationResult:
    """Add the scores of all the rows, and of each of the parts that has rows with a class."""
    if not found.metrics or not found.weight_sums.total:
        return result
    measured = {label: found.parts[part] for label, part in in_order(found.parts).items()}
    by = {label: replace(own, basis=result.basis, held_out=result.held_out) for label, own in result.by.items()}
    by |= {label: _with_scores(by[label], model, own) for label, own in measured.items() if label in by}
    return replace(result.with_scores(model, found.metrics), by=by)


def _cross_validated(
    result: EvaluationResult, validation: CrossValidation, cv: int | None, evaluator: BatchEvaluator
) -> EvaluationResult:
    model, time, unit, folds = validation.model, validation.time, validation.unit, cv or FOLDS
    found = _measured(validation.in_time(time, folds) if time else validation.at_random(folds), validation, evaluator)
    if found is None or found.metrics is None:
        raise TableBayesError("the rows cannot be split, as they all have one time or are one observation; give more")
    scored = float(found.metrics.confusion.sum())
    which = (
        counted(scored, "row")
        if round(scored) == round(result.rows)
        else f"{scored:,.0f} of the {result.rows:,.0f} rows"
    )
    which += " by weight" * bool(validation.data.labelling.weight)
    why = "" if cv else ", as these are the rows that the model was fitted on"
    sentences = [f"Scores by {folds}-fold cross-validation on {which}{why}."]
    latest = None
    if time:
        sentences.append(f'Each fold was scored from a fit on the rows before it in "{time.name}".')
    elif unit and unit.columns:
        sentences.append(f"Each fold kept together {unit.description}.")
    if (
        not time
        and (date := _weighed_date(model))
        and (late := _measured(validation.forward(date, np.array([1 - LATEST])), validation, evaluator))
    ):
        latest = LatestScores.of(date.name, _with_scores(result, model, late))
        sentences.append(latest.sentence)
    result = replace(
        result, basis="cross-validation", description=" ".join(sentences), rows=scored, held_out=True, latest=latest
    )
    return _with_scores(_with_gains_curve(result, found), model, found)


def _measured(refits: Iterable[Refit], validation: CrossValidation, evaluator: BatchEvaluator) -> Totals | None:
    folds = []
    for refit, held_out in refits:
        own = replace(evaluator, model=refit, labelling=held_out.labelling)
        folds.append(held_out.source.total(own, own.columns, validation.n_jobs).without_counts())
    return reduce(operator.add, folds) if folds else None


def _weighed_date(model: ModelState) -> Column | None:
    """Return the most important date whose own level moves a score."""
    inputs = inputs_of(feature for feature, _ in ranked(model) if feature.weight)
    return next((input_.columns[0] for input_ in inputs if input_.kind in DATES), None)


def _check(model: ModelState, found: Totals) -> None:
    if not found.weight_sums.total:
        raise TableBayesError("the data has no rows; give rows to evaluate on")
    if found.metrics and not found.metrics.confusion[:-1].any():
        raise TableBayesError(
            f"the target holds {quoted(sorted(found.unknown))}, but the model's classes are {quoted(model.classes)}; "
            "spell the classes the same way"
        )


def _notes(found: Totals) -> list[str]:
    notes = [f"Skipped {counted(found.unlabelled, 'row')} without a target."] if found.unlabelled else []
    if found.metrics and found.unknown:
        rows = counted(found.metrics.confusion[-1].sum(), "row")
        notes.append(
            f"{rows} of a class that the model does not know ({quoted(sorted(found.unknown))}) counted as wrong."
        )
    return notes
