"""From scores to a predicted class: the most probable one, or by a threshold or a cost matrix."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from tablebayes.base.arrays import Floats, Positions
from tablebayes.base.errors import TableBayesError, quoted
from tablebayes.base.kinds import Value
from tablebayes.model.classes import find_class
from tablebayes.model.conventions import winners
from tablebayes.scoring.batch import probabilities

Threshold = float | Mapping[Any, float]
Costs = Mapping[Any, Any] | Sequence[Sequence[float]] | Floats
Decision = Callable[[Floats], Positions]


@dataclass(frozen=True)
class ByThreshold:
    """The class at this position from this probability up, and otherwise the best of the rest."""

    position: int
    least: float

    def __call__(self, scores: Floats) -> Positions:
        others = scores.copy()
        others[:, self.position] = -np.inf
        return np.where(probabilities(scores)[:, self.position] >= self.least, self.position, winners(others))


@dataclass(frozen=True)
class ByCost:
    """The class of least expected cost."""

    costs: Floats  # actual × predicted, scaled so that the largest is 1

    def __call__(self, scores: Floats) -> Positions:
        return winners(-probabilities(scores) @ self.costs)


def decision(classes: Sequence[Value], threshold: Threshold | None = None, costs: Costs | None = None) -> Decision:
    """A rule that takes ln G as rows × classes, and gives the position of each row's class."""
    if threshold is not None and costs is not None:
        raise TableBayesError("both a threshold and costs were given; give one of them")
    if threshold is not None:
        return ByThreshold(*_threshold(classes, threshold))
    if costs is None:
        return winners
    matrix = _cost_matrix(classes, costs)
    return ByCost(matrix / (np.abs(matrix).max() or 1.0))


def _threshold(classes: Sequence[Value], threshold: Threshold) -> tuple[int, float]:
    if not isinstance(threshold, Mapping):
        if len(classes) != 2:
            raise TableBayesError(
                f"a bare threshold needs two classes, and this model has {len(classes)}; "
                f"say which of {quoted(classes)} it is for"
            )
        threshold = {classes[1]: threshold}
    if len(threshold) != 1:
        raise TableBayesError("a threshold is for one class; to weigh several, give costs")
    ((label, least),) = threshold.items()
    if not isinstance(least, Real) or not 0 <= float(least) <= 1:
        raise TableBayesError(f"the threshold is {least!r}; give a probability from 0 to 1")
    return classes.index(find_class(label, classes)), float(least)


def _cost_matrix(classes: Sequence[Value], costs: Costs) -> Floats:
    """Actual × predicted. In a mapping, a mistake that is not named costs 1 and a right answer 0."""
    if hasattr(costs, "index") and hasattr(costs, "columns"):  # a pandas frame, whose labels say what is where
        costs = costs.to_dict("index")  # type: ignore[union-attr]
    matrix: Floats
    try:
        if isinstance(costs, Mapping):
            matrix = 1 - np.eye(len(classes))
            for key, value in costs.items():
                cells = {(key, c): cost for c, cost in value.items()} if isinstance(value, Mapping) else {key: value}
                for (actual, predicted), cost in cells.items():
                    matrix[tuple(classes.index(find_class(label, classes)) for label in (actual, predicted))] = cost
        else:
            matrix = np.array(costs, np.float64)
    except TableBayesError:
        raise
    except (TypeError, ValueError):
        matrix = np.empty(0)
    if matrix.shape != (len(classes),) * 2 or not np.isfinite(matrix).all():
        raise TableBayesError(
            f"the costs must be finite numbers: {{(actual, predicted): cost}}, or a {len(classes)} × {len(classes)} "
            f"matrix with a row per actual class and a column per predicted class, in the order {quoted(classes)}"
        )
    return matrix
