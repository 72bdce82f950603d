"""How good a new model is, where that is cheap to know.

A small table is cross-validated. A larger one has the held-out scores that its fit worked out on the way. Those flatter
it, since groups and weights were chosen on the same rows, and the more so the fewer rows there are for each column.
"""

import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from tablebayes.base.errors import TableBayesError, TableBayesWarning
from tablebayes.evaluation.evaluate import FOLDS
from tablebayes.evaluation.metrics import LEAST_PROBABILITY
from tablebayes.evaluation.ranking import Ranking
from tablebayes.evaluation.result import EvaluationResult
from tablebayes.model.classes import class_name
from tablebayes.model.conventions import floored_log, winners
from tablebayes.model.state import ModelState
from tablebayes.training.tables import HeldOutScores

# The most rows, and rows × columns, that are cross-validated in a fraction of the time that the command takes to start.
SMALL = {"weighted": (500, 10_000), "classic": (5_000, 50_000)}
TEXT_IN_COLUMNS = 20  # a text takes about as long to learn as so many columns
LEAST_ROWS_A_COLUMN = 5  # outside the commonest class. With fewer, the fit's own scores were up to a tenth too good
CROSS_VALIDATED = f"By {FOLDS}-fold cross-validation."
IN_TIME = "By cross-validation, forward in time."
FROM_THE_FIT = "Optimistic: rows were held out of the counts, but not of the choice of weights."


@dataclass(frozen=True)
class Estimate:
    """The scores mean what they do in an evaluation."""

    accuracy: float
    baseline_accuracy: float
    majority_class: str
    log_loss: float
    baseline_log_loss: float
    auc: float | None  # only of two classes
    basis: str  # where the scores come from, as a sentence


def estimate(
    model: ModelState, held_out: HeldOutScores | None, cross_validate: Callable[[int], EvaluationResult]
) -> Estimate | None:
    """Return None where no fair figure is cheap. `cross_validate` takes the number of folds."""
    assert model.class_counts is not None
    if len(model.classes) < 2:
        return None
    rows = model.weight_sums.total / model.weight_sums.row_weight
    columns = len(model.column_order) + TEXT_IN_COLUMNS * len(model.texts)
    most_rows, most_cells = SMALL[model.method]
    if rows <= most_rows and rows * columns <= most_cells:
        return _cross_validated(model, cross_validate)
    observations = model.class_counts / model.row_weights
    if held_out is None or observations.sum() - observations.max() < LEAST_ROWS_A_COLUMN * len(model.columns):
        return None
    return _from_the_fit(model, held_out)


def _cross_validated(model: ModelState, cross_validate: Callable[[int], EvaluationResult]) -> Estimate | None:
    """The user asked only for a fit, so rows that cannot be cross-validated are no cause for an error or a warning."""
    with suppress(TableBayesError), warnings.catch_warnings(action="ignore", category=TableBayesWarning):
        result = cross_validate(FOLDS)
        scores: dict[str, Any] = {field.name: getattr(result, field.name) for field in fields(Estimate)}
        scores["basis"] = IN_TIME if model.recipe.time else CROSS_VALIDATED
        scores["auc"] = result.auc if len(model.classes) == 2 else None
        return Estimate(**scores)
    return None


def _from_the_fit(model: ModelState, held_out: HeldOutScores) -> Estimate:
    """Each class counts by its share of all the rows, whatever its share of the sample."""
    assert model.class_counts is not None
    shares, labels = model.class_counts / model.class_counts.sum(), held_out.labels
    weights = held_out.weights * shares[labels] / np.bincount(labels, held_out.weights)[labels]
    scores = held_out.scores.T + floored_log(model.class_probability)
    stated = np.exp(scores - scores.max(axis=1, keepdims=True))
    stated /= stated.sum(axis=1, keepdims=True)
    return Estimate(
        accuracy=float(weights @ (winners(scores) == labels)),
        baseline_accuracy=float(shares.max()),
        majority_class=class_name(model.classes[shares.argmax()]),
        log_loss=-float(weights @ np.log(stated[np.arange(len(labels)), labels].clip(LEAST_PROBABILITY))),
        baseline_log_loss=-float(shares @ np.log(model.class_probability.clip(LEAST_PROBABILITY))),
        auc=Ranking.of(stated[:, 1].copy(), labels == 1, weights).auc if len(shares) == 2 else None,
        basis=FROM_THE_FIT,
    )
