"""Evaluating a model honestly: on new rows as they are, and on its own training rows by cross-validation."""

import operator
from functools import reduce

from tablebayes.base.errors import TableBayesError, counted, quoted
from tablebayes.evaluation.drift import drifts, is_training_rows, overlaps_training
from tablebayes.evaluation.folds import stratified_folds
from tablebayes.evaluation.result import Basis, EvaluationResult
from tablebayes.evaluation.totals import BatchEvaluator, Totals
from tablebayes.io.labelled import Labelled
from tablebayes.io.source import Source
from tablebayes.model.state import ModelState
from tablebayes.scoring.decide import Decision

FOLDS = 5
COPIES = (
    "Many rows repeat another exactly, and the repeats were kept in one fold. So the scores are for rows unlike "
    "any seen before. If new data will bring the same rows again, evaluate on such data."
)


def evaluate(
    model: ModelState, data: Labelled | Source, cv: int | None, decide: Decision, n_jobs: int | None
) -> EvaluationResult:
    """`cv` is a number of folds, 0 for never, or None for whenever the rows are the model's training rows."""
    source, labelling = (data.source, data.labelling) if isinstance(data, Labelled) else (data, None)
    if cv and labelling is None:
        raise TableBayesError("cross-validation needs the true classes; give data with the target column")
    evaluator = BatchEvaluator(model, labelling, model.classes, decide)
    found = source.total(evaluator, evaluator.columns, n_jobs)
    if found.unlabelled and not found.weight_sums.total:
        return evaluate(model, source, cv, decide, n_jobs)
    _check(model, found)
    rows = found.weight_sums.total
    counts = [table[:, :-1] for table in found.counts]
    basis: Basis = "new rows"
    if found.metrics is None:
        basis = "no target"
    elif is_training_rows(model, evaluator.features, counts):
        basis = "training rows"
    elif overlaps_training(model, evaluator.features, counts):
        basis = "partly training rows"
    elif all(feature.counts is None for feature in evaluator.features):
        basis = "unknown rows"
    by_slot = [table.sum(axis=1) for table in found.counts]
    drift = [] if basis == "training rows" else drifts(model, evaluator.features, by_slot, found.weight_sums.row_weight)
    notes = [*source.notes, *found.unused.notes, *_notes(found)]

    by_weight = " by weight" if labelling and labelling.weight else ""
    metrics, description = found.metrics, DESCRIPTIONS[basis].format(rows=counted(rows, "row") + by_weight)
    if isinstance(data, Labelled) and (cv or (cv is None and basis == "training rows" and model.follows_recipe)):
        refits, has_copies = stratified_folds(model, data, cv or FOLDS, n_jobs)
        notes += [COPIES] if has_copies else []
        folds = (
            held_out.source.total(
                BatchEvaluator(refit, labelling, model.classes, decide), evaluator.columns, n_jobs
            ).metrics
            for refit, held_out in refits
        )
        metrics = reduce(operator.add, filter(None, folds))
        scored = float(metrics.confusion.sum())
        which = counted(rows, "row") if round(scored) == round(rows) else f"{scored:,.0f} of the {rows:,.0f} rows"
        why = "" if cv else ", as these are the rows that the model was fitted on"
        basis, rows, description = (
            "cross-validation",
            scored,
            f"Scores by {cv or FOLDS}-fold cross-validation on {which}{by_weight}{why}.",
        )
    is_held_out = basis in ("new rows", "cross-validation")
    evaluation = EvaluationResult(basis, description, rows, is_held_out, drift=drift, notes=notes)
    return evaluation.with_scores(model, metrics) if metrics else evaluation


DESCRIPTIONS: dict[Basis, str] = {
    "new rows": "Scores on {rows} of new data. They are fair only if none of these rows was used in the fit.",
    "training rows": "Scores on the {rows} that the model was trained on. They are not held out, and flatter it.",
    "partly training rows": "Scores on {rows}, of which many seem to be training rows. They are not held out, and "
    "flatter the model; give only new rows, or cross-validate.",
    "unknown rows": "Scores on {rows}. The model has no counts to show whether it was fitted on them; if it was, "
    "they flatter it.",
    "no target": "{rows} without the target, so there are no scores. If the data has one, name it as the target.",
}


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
