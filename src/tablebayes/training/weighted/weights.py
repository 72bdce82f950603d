"""One weight per feature and one adjustment per class, by Newton's method on the held-out log-loss."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tablebayes.base.arrays import Flags, Floats
from tablebayes.training.weighted.held_out import HeldOutPoints, Singles
from tablebayes.training.weighted.rows import DistinctRows

PAIR_PRECISION, ADJUSTMENT_PRECISION = 0.5, 0.1
CLOSE_ENOUGH = 0.05  # of log-likelihood, over all rows
IDLE = 0.0002  # of the log-loss: a feature that saves less is not worth reading
PAIR_IN_COLUMNS = 5  # a pair's table is about as much to read as so many columns'
MOST_STEPS = 30


class Prior(NamedTuple):
    """Columns' weights are drawn toward a common value, which matters when rows are few."""

    centre: float = 0.2
    precision: float = 10.0


@dataclass(frozen=True, eq=False)
class Fit:
    """The model at one setting of its parameters: a weight per feature, then an adjustment per class."""

    rows: DistinctRows
    features: Sequence[HeldOutPoints]
    prior: Prior
    parameters: Floats

    @property
    def weights(self) -> Floats:
        return self.parameters[: len(self.features)]

    @property
    def adjustment(self) -> Floats:
        return self.parameters[len(self.features) :]

    @cached_property
    def probabilities(self) -> Floats:
        """Classes × rows."""
        total = np.zeros((self.rows.classes, len(self.rows)), np.float32)
        for feature, weight in zip(self.features, self.weights.tolist(), strict=True):
            if weight:
                total[1:] += weight * feature.points
        scores = total + (self.rows.log_shares + self.adjustment)[:, None]
        scores -= scores.max(axis=0)
        odds = np.exp(np.maximum(scores, -200, out=scores), out=scores)
        return np.asarray(odds / odds.sum(axis=0))

    @cached_property
    def loss(self) -> float:
        return -float(np.sum(self.rows.weights * np.log(self._own_probability)))

    @cached_property
    def objective(self) -> float:
        centres, precisions = self._prior
        return self.loss + float(precisions @ (self.parameters - centres) ** 2) / 2

    @cached_property
    def residuals(self) -> Singles:
        return ((self.probabilities - self.rows.is_class) * self.rows.weights).astype(np.float32)

    @cached_property
    def _own_probability(self) -> Floats:
        return np.asarray(self.probabilities[self.rows.labels, np.arange(len(self.rows))])

    @cached_property
    def _root(self) -> Singles:
        """A vector per row whose outer product is that row's curvature: exactly for two classes, else on average.

        The true curvature is a matrix per row, and would make each step slower by the number of classes.
        """
        others = self.probabilities * (1 - self.rows.is_class)
        rest = others.sum(axis=0)
        others /= rest
        root = np.sqrt(self._own_probability) * (self.rows.is_class - others)
        if self.rows.classes > 2:
            noise = np.sqrt(others) * self.rows.signs
            root += noise - others * noise.sum(axis=0)
        return np.asarray(root * np.sqrt(rest * self.rows.weights), np.float32)

    def slope_and_root(self, feature: HeldOutPoints) -> tuple[float, Singles]:
        """The loss's slope along a feature's weight, and a vector whose dot products give the curvature."""
        slope = np.einsum("cr,cr->r", feature.points, self.residuals[1:]).sum(dtype=np.float64)
        return float(slope), np.einsum("cr,cr->r", feature.points, self._root[1:])

    @cached_property
    def _derivatives(self) -> tuple[Floats, Singles]:
        slopes, roots = np.empty(len(self.parameters)), np.empty((len(self.parameters), len(self.rows)), np.float32)
        for at, feature in enumerate(self.features):
            slopes[at], roots[at] = self.slope_and_root(feature)
        slopes[len(self.features) :] = self.residuals.sum(axis=1, dtype=np.float64)
        roots[len(self.features) :] = self._root
        return slopes, roots

    @property
    def roots(self) -> Singles:
        return self._derivatives[1]

    @cached_property
    def data_curvature(self) -> Floats:
        return np.asarray(self.roots @ self.roots.T, np.float64)

    @cached_property
    def curvature(self) -> Floats:
        # A millionth more on the diagonal outweighs the rounding of float32, where features are copies.
        return self.data_curvature + np.diag(self._prior[1] + 1e-6 * np.diag(self.data_curvature))

    @property
    def slope(self) -> Floats:
        centres, precisions = self._prior
        return np.asarray(self._derivatives[0] + precisions * (self.parameters - centres))

    @property
    def is_free(self) -> Flags:
        """The parameters that are not held at the bound of 0."""
        return np.append(self.weights > 0, np.ones(self.rows.classes, bool))

    @cached_property
    def _prior(self) -> tuple[Floats, Floats]:
        priors = [(0.0, PAIR_PRECISION) if feature.is_pair else self.prior for feature in self.features]
        centres, precisions = np.array([*priors, *[(0.0, ADJUSTMENT_PRECISION)] * self.rows.classes]).T
        return centres, precisions


def fit_weights(rows: DistinctRows, features: Sequence[HeldOutPoints], prior: Prior, start: Floats) -> Fit:
    fit = Fit(rows, features, prior, start)
    for _ in range(MOST_STEPS):
        step = _newton_step(fit)
        if -fit.slope @ step < max(CLOSE_ENOUGH * min(1, fit.loss / 10), 1e-5 * fit.loss):
            break
        for size in 3.0 ** -np.arange(8):
            better = Fit(rows, features, prior, fit.parameters + size * step)
            if better.objective < fit.objective:
                break
        else:
            break
        fit = better
    return fit


def _newton_step(fit: Fit) -> Floats:
    """The best step on the quadratic model that leaves no weight negative, by an active set."""
    lowest = np.append(-fit.weights, np.full(fit.rows.classes, -np.inf))
    slope, curvature = fit.slope, fit.curvature
    is_free = fit.is_free | (slope < 0)
    step = np.zeros(len(slope))
    while True:
        goal = step.copy()
        goal[is_free] -= np.linalg.solve(curvature[np.ix_(is_free, is_free)], (slope + curvature @ step)[is_free])
        blocked = np.flatnonzero(goal < lowest)
        if not len(blocked):
            return goal
        # Go as far as the first bound, hold that weight there, and solve again.
        reach = (lowest - step)[blocked] / (goal - step)[blocked]
        step = np.maximum(step + reach.min() * (goal - step), lowest)
        held = blocked[reach <= reach.min()]
        step[held], is_free[held] = lowest[held], False


def with_learned_prior(fit: Fit) -> Fit:
    """Let the weights themselves say how alike they are (MacKay's evidence rule), and fit again."""
    for _ in range(3):
        variances = np.diag(np.linalg.inv(fit.curvature))[: len(fit.features)]
        known = np.sum(1 - fit.prior.precision * variances)
        spread = np.sum((fit.weights - fit.weights.mean()) ** 2)
        prior = Prior(float(fit.weights.mean()), float((known + 1) / (spread + 1 / Prior().precision)))
        fit = fit_weights(fit.rows, fit.features, prior, fit.parameters)
    return fit


def without_idle(fit: Fit, keep_pairs: bool) -> Fit:
    """Drop, one by one, the features that the others can stand in for."""
    free = np.flatnonzero(fit.is_free)
    curvature = fit.data_curvature[np.ix_(free, free)]
    covariance = np.linalg.inv(curvature + np.diag(0.1 + 1e-6 * np.diag(curvature)))
    values, is_left = fit.parameters[free], np.ones(len(free), bool)
    is_pair = np.array([*(feature.is_pair for feature in fit.features), *[False] * fit.rows.classes])[free]
    may_go = (free < len(fit.features)) & ~(is_pair & keep_pairs)
    least = np.clip(CLOSE_ENOUGH, IDLE * fit.loss, 10 * IDLE * fit.loss)
    enough = np.where(is_pair, PAIR_IN_COLUMNS * least, least)
    while np.any(may_go & is_left):
        losses = np.where(may_go & is_left, values**2 / (2 * np.diag(covariance).clip(min=1e-30)) / enough, np.inf)
        idle = losses.argmin()
        if losses[idle] > 1:
            break
        shift = covariance[idle] / covariance[idle, idle]
        values, covariance = values - shift * values[idle], covariance - np.outer(shift, covariance[idle])
        is_left[idle] = False
    features = [fit.features[at] for at in free[is_left] if at < len(fit.features)]
    start = values[is_left]
    start[: len(features)] = start[: len(features)].clip(min=0)
    return fit_weights(fit.rows, features, fit.prior, start)
