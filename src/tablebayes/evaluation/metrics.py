"""Predictions marked against the true classes. Marks add, across batches, folds and partitions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from tablebayes.base.arrays import Codes, Floats, Positions
from tablebayes.base.kinds import Value
from tablebayes.evaluation.ranking import Ranking
from tablebayes.io.labelled import Rows
from tablebayes.model.classes import class_meant

LEAST_PROBABILITY = 1e-15  # keeps the log-loss finite


@dataclass(frozen=True)
class Metrics:
    confusion: Floats  # actual × predicted; the last row is for classes that the model does not know
    loss: float
    rankings: list[Ranking]  # of two classes, the positive one's; of more, each one's and then the likeliest one's

    def __add__(self, other: Self) -> Self:
        rankings = [a + b for a, b in zip(self.rankings, other.rankings, strict=True)]
        return type(self)(self.confusion + other.confusion, self.loss + other.loss, rankings)


def actual_classes(rows: Rows, classes: Sequence[Value]) -> Codes:
    """Positions among `classes`, or one past them for a class that the model does not know."""
    places = [*classes, None]
    return np.array([places.index(class_meant(label, classes)) for label in rows.classes], np.int32)[rows.labels]


def measure(
    stated: Floats, predicted: Positions, actual: Codes, weights: Floats | None, positive: int | None
) -> Metrics:
    """`stated` is the probabilities, as rows × classes."""
    height, classes = stated.shape
    confusion = np.bincount(actual * classes + predicted, weights, (classes + 1) * classes)
    own = np.where(actual < classes, stated[np.arange(height), actual.clip(max=classes - 1)], 0.0)
    claims = [(stated[:, c], actual == c) for c in (range(classes) if positive is None else [positive])]
    if positive is None:
        likeliest = stated.argmax(axis=1)
        claims.append((stated[np.arange(height), likeliest], actual == likeliest))
    return Metrics(
        confusion=confusion.astype(np.float64).reshape(-1, classes),
        loss=-float(np.sum((1.0 if weights is None else weights) * np.log(own.clip(LEAST_PROBABILITY)))),
        rankings=[Ranking.of(claim, is_true, weights) for claim, is_true in claims],
    )
