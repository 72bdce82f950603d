"""Predictions marked against the true classes. Marks add, across batches, folds and partitions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from tablebayes.base.arrays import Codes, Floats
from tablebayes.base.kinds import Value
from tablebayes.evaluation.ranking import Ranking
from tablebayes.io.labelled import Rows
from tablebayes.model.classes import class_meant
from tablebayes.scoring.batch import probabilities
from tablebayes.scoring.decide import Decision

CALIBRATION_BINS = 10
LEAST_PROBABILITY = 1e-15  # keeps the log-loss finite


@dataclass(frozen=True)
class Metrics:
    confusion: Floats  # actual × predicted; the last row is for classes that the model does not know
    loss: float
    calibration: Floats  # rows, stated probability and hits, by bin
    rankings: list[Ranking]  # by class; of two classes, only the second's

    def __add__(self, other: Self) -> Self:
        rankings = [a + b for a, b in zip(self.rankings, other.rankings, strict=True)]
        confusion, calibration = self.confusion + other.confusion, self.calibration + other.calibration
        return type(self)(confusion, self.loss + other.loss, calibration, rankings)


def actual_classes(rows: Rows, classes: Sequence[Value]) -> Codes:
    """Positions among `classes`, or one past them for a class that the model does not know."""
    places = [*classes, None]
    return np.array([places.index(class_meant(label, classes)) for label in rows.classes], np.int32)[rows.labels]


def measure(scores: Floats, actual: Codes, weights: Floats | None, decide: Decision) -> Metrics:
    height, classes = scores.shape
    weights = np.ones(height) if weights is None else weights
    stated = probabilities(scores)
    confusion = np.bincount(actual * classes + decide(scores), weights, (classes + 1) * classes)
    own = np.where(actual < classes, stated[np.arange(height), actual.clip(max=classes - 1)], 0.0)
    # With two classes the claim that is checked is the second's probability; with more, the likeliest class's.
    claimed = np.ones(height, np.intp) if classes == 2 else stated.argmax(axis=1)
    claim = stated[np.arange(height), claimed]
    bins = (claim * CALIBRATION_BINS).astype(np.intp).clip(max=CALIBRATION_BINS - 1)
    calibration = [np.bincount(bins, weights * part, CALIBRATION_BINS) for part in (1, claim, actual == claimed)]
    return Metrics(
        confusion=confusion.astype(np.float64).reshape(-1, classes),
        loss=-float(np.sum(weights * np.log(own.clip(LEAST_PROBABILITY)))),
        calibration=np.array(calibration, np.float64),
        rankings=[Ranking.of(stated[:, c], actual == c, weights) for c in range(classes == 2, classes)],
    )
