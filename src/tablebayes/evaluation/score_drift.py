"""How the score of new rows is spread, beside that of the training rows. The score is the positive class's log-odds.

A model keeps no rows, but its counts give their mean score exactly. Their spread is estimated as that of the new rows,
reweighted as gently as can be (an exponential tilt) to have that mean. So the index also serves a model that was
updated, merged or edited, and it does not see a change that leaves the mean alone.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from tablebayes.base.arrays import Floats, Positions
from tablebayes.base.formatting import percent
from tablebayes.evaluation.drift import Drift, stability, training_rows
from tablebayes.evaluation.ranking import band_starts
from tablebayes.model.state import ModelState

NAME = "(score)"
STEP, REACH = 0.02, 2_000  # scores are counted in steps of this size, so many each side of even odds
LOG_ODDS = np.arange(-REACH, REACH + 1) * STEP
STEEPEST, HALVINGS = 50.0, 40  # of the search for the tilt
LEAST_ROWS = 30  # fewer show no shape


@dataclass(frozen=True)
class ScoreCounts:
    rows: Floats  # at each of LOG_ODDS
    log_odds: float  # these three are sums over the rows
    probability: float
    predicted: float

    @classmethod
    def of(cls, scores: Floats, stated: Floats, predicted: Positions, positive: int, weights: Floats | None) -> Self:
        weights = np.ones(len(scores)) if weights is None else weights
        log_odds = scores[:, positive] - scores[:, 1 - positive]
        rows = np.bincount(_step_of(log_odds), weights, len(LOG_ODDS)).astype(np.float64)
        summed = (log_odds, stated[:, positive], predicted == positive)
        return cls(rows, *(float(np.sum(weights * own)) for own in summed))

    def __add__(self, other: Self) -> Self:
        return type(self)(*(own + vars(other)[name] for name, own in vars(self).items()))


def training_spread(model: ModelState, new: ScoreCounts, row_weight: float) -> Floats | None:
    """Estimate the share of the training rows at each of LOG_ODDS, or return None if the tables cannot tell it."""
    mean, total = _training_mean(model), new.rows.sum()
    if mean is None or total < LEAST_ROWS * row_weight:
        return None
    seen = np.flatnonzero(new.rows)
    scores, shares = LOG_ODDS[seen], new.rows[seen] / total
    goal = shares @ scores + mean - new.log_odds / total
    spread = np.zeros(len(LOG_ODDS))
    if not scores[0] - STEP < goal < scores[-1] + STEP:  # no new row is even near
        spread[_step_of(np.array([goal]))] = 1.0
        return spread
    low, high = -STEEPEST, STEEPEST
    for _ in range(HALVINGS):
        tilt = (low + high) / 2
        tilted = shares * np.exp(tilt * scores - np.max(tilt * scores))
        low, high = (tilt, high) if tilted @ scores < goal * tilted.sum() else (low, tilt)
    spread[seen] = tilted / tilted.sum()
    return spread


def score_drift(model: ModelState, before: Floats, new: ScoreCounts, row_weight: float, compared: int) -> Drift:
    """Compare the rows in each tenth of the training rows' scores. `compared` is how many such tests are made."""
    seen = np.flatnonzero(before + new.rows)
    # Scores beyond any in training get a band of their own, or they would hide in the first or last.
    first, last = np.flatnonzero(before[seen])[[0, -1]]
    starts, rows = np.unique([0, *(first + band_starts(before[seen][first : last + 1])), last + 1]), new.rows.sum()
    starts = starts[starts < len(seen)]
    shares = np.add.reduceat(np.array([before, new.rows / rows])[:, seen], starts, axis=1)
    edges = [0.0, *(1 / (1 + np.exp(STEP / 2 - LOG_ODDS[seen[starts[1:]]]))).tolist(), 1.0]
    labels = [f"{percent(low)} to {percent(high)}" for low, high in pairwise(edges)]
    return stability(NAME, labels, shares, training_rows(model), rows / row_weight, compared)


def _training_mean(model: ModelState) -> float | None:
    positive, features = model.positive, model.scored
    # The counts do not say how many texts held no term, and a probability of 0 has no log-odds.
    if positive is None or model.texts or not all(own.probability.all() for own in features):
        return None
    mean = model.class_points.copy()
    for feature in features:
        shares = feature.share
        if feature.counts is not None and model.class_counts is not None:
            shares = feature.counts.sum(axis=-1) / model.class_counts.sum()
        mean += shares.ravel() @ feature.points.reshape(-1, 2)
        if feature.no_evidence_points is not None:
            mean += (1 - shares.sum()) * feature.no_evidence_points
    return float(mean[positive] - mean[1 - positive])


def _step_of(log_odds: Floats) -> Positions:
    return np.rint(log_odds / STEP).clip(-REACH, REACH).astype(np.intp) + REACH
