"""How good a new model is, from the held-out scores that its fit worked out on the way."""

from dataclasses import dataclass

import numpy as np

from tablebayes.evaluation.metrics import LEAST_PROBABILITY
from tablebayes.evaluation.ranking import Ranking
from tablebayes.model.classes import class_name
from tablebayes.model.conventions import floored_log, winners
from tablebayes.model.state import ModelState
from tablebayes.training.tables import HeldOutScores


@dataclass(frozen=True)
class Estimate:
    """The fields mean what they do in an evaluation."""

    accuracy: float
    baseline_accuracy: float
    majority_class: str
    log_loss: float
    baseline_log_loss: float
    auc: float | None  # only of two classes


def estimate(model: ModelState, held_out: HeldOutScores) -> Estimate:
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
    )
