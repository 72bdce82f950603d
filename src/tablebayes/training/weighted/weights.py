"""One weight per feature and one adjustment per class, by Newton's method on the held-out log-loss."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tablebayes.base.arrays import Flags, Floats, Singles
from tablebayes.training.weighted.held_out import HeldOutPoints
from tablebayes.training.weighted.rows import Rows

MEAN_WEIGHT = 1.0  # the textbook's, toward which the mean of the weights is drawn
PAIR_PRECISION = 0.5  # of a pair's weight around 0
LEAST_PRECISION, FIXED = 0.1, 1e9
STARTING_WEIGHT, STARTING_TOTAL = 0.5, 3.0  # these keep the first probabilities away from 0 and 1
LEAST_INFORMATION = 4.0  # or a model that is never wrong would be blunted most
MODERATION = 0.25  # less than MacKay's π / 8, since the priors already hold the weights back

MOST_STEPS, STEP_SIZES = 30, 3.0 ** -np.arange(8)
MANY_ROWS, ROUGH_SHARE = 15_000, 0.125  # with more rows, the weights are first fitted to this share of them
CLOSE_ENOUGH = 0.05  # of log-likelihood, over all rows
SMALL_LOSS, RESOLUTION = 10.0, 1e-5  # below the first it must be closer in proportion; float32 tells no finer
ROUNDING = 1e-6  # added to a curvature, in proportion, to outweigh the rounding of float32 where features are copies
LEAST_LOG_ODDS = -200


class Prior(NamedTuple):
    """The precisions that are learned. They matter when rows are few."""

    weights: float = 10.0  # of the columns' weights around their mean
    adjustment: float = 5.0
    mean: float = 8.0  # of that mean around MEAN_WEIGHT


USUAL, LOOSE = Prior(), Prior(10.0, 0.5, 2.0)  # what is believed before the data speaks, and where the search starts


@dataclass(frozen=True, eq=False)
class Fit:
    """The model at one setting of its parameters: a weight per feature, then an adjustment per class."""

    rows: Rows
    features: Sequence[HeldOutPoints]
    prior: Prior
    parameters: Floats
    offset: Floats | float = 0.0  # scores that are already settled, as classes × rows

    @property
    def weights(self) -> Floats:
        return self.parameters[: len(self.features)]

    @property
    def adjustment(self) -> Floats:
        return self.parameters[len(self.features) :]

    @cached_property
    def scores(self) -> Floats:
        """Classes × rows, beyond the class shares."""
        total = np.zeros((self.rows.classes, len(self.rows)), np.float32)
        for feature, weight in zip(self.features, self.weights.tolist(), strict=True):
            if weight:
                total[1:] += weight * feature.points
        return np.asarray(total + self.adjustment[:, None] + self.offset)

    @cached_property
    def probabilities(self) -> Floats:
        scores = self.scores + np.log(self.rows.class_rows)[:, None]
        scores -= scores.max(axis=0)
        odds = np.exp(np.maximum(scores, LEAST_LOG_ODDS, out=scores), out=scores)
        return np.asarray(odds / odds.sum(axis=0))

    @cached_property
    def loss(self) -> float:
        return float(self.losses.sum())

    @cached_property
    def losses(self) -> Floats:
        return np.asarray(-self.rows.weights * np.log(self._own_probability))

    @cached_property
    def objective(self) -> float:
        centres, precisions = self._prior
        return self.loss + float((self.parameters - centres) @ precisions @ (self.parameters - centres)) / 2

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
        is_class, own = self.rows.is_class, np.sqrt(self._own_probability).astype(np.float32)
        wrong = np.where(is_class, 0, self.probabilities)
        rest = wrong.sum(axis=0)
        others = np.divide(wrong, rest, out=wrong).astype(np.float32)  # each alone may be too small for float32
        root = own * (is_class - others)
        if self.rows.classes > 2:
            noise = np.sqrt(others) * self.rows.signs
            root += noise - others * noise.sum(axis=0)
        root *= np.sqrt(rest * self.rows.weights).astype(np.float32)
        return np.asarray(root)

    def slope_and_root(self, feature: HeldOutPoints) -> tuple[float, Singles]:
        """The loss's slope along a feature's weight, and a vector whose dot products give the curvature."""
        slope = float(np.vdot(feature.points, self.residuals[1:]))
        return slope, np.einsum("cr,cr->r", feature.points, self._root[1:])

    def with_prior(self, prior: Prior) -> "Fit":
        """Change the prior, and keep the costly sums over the rows."""
        changed = replace(self, prior=prior)
        vars(changed).update(
            probabilities=self.probabilities, _derivatives=self._derivatives, data_curvature=self.data_curvature
        )
        return changed

    def gain_from(self, feature: HeldOutPoints) -> float:
        """Estimate what one more feature would save, with the other weights as they are."""
        slope, root = self.slope_and_root(feature)
        return min(slope, 0) ** 2 / (2 * float(root @ root) + LEAST_PRECISION)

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
        return self.data_curvature + self._prior[1] + np.diag(ROUNDING * np.diag(self.data_curvature))

    @cached_property
    def slope(self) -> Floats:
        centres, precisions = self._prior
        return np.asarray(self._derivatives[0] + precisions @ (self.parameters - centres))

    @property
    def is_free(self) -> Flags:
        """The parameters that are not held at the bound of 0."""
        return np.append(self.weights > 0, np.ones(self.rows.classes, bool))

    @cached_property
    def is_column(self) -> Flags:
        """The parameters that are the weight of a column, or of all the weak ones."""
        return np.array([*(not feature.is_correction for feature in self.features), *[False] * self.rows.classes])

    @cached_property
    def _prior(self) -> tuple[Floats, Floats]:
        """The centre, and the matrix of precisions."""
        mean = self.is_column / max(1, self.is_column.sum())
        own = [self.prior.weights if not feature.is_correction else PAIR_PRECISION for feature in self.features]
        precisions = np.diag([*own, *[self.prior.adjustment] * self.rows.classes])
        precisions += np.outer(mean, mean) * (self.prior.mean - self.prior.weights * self.is_column.sum())
        return np.where(self.is_column, MEAN_WEIGHT, 0.0), precisions


def first_fit(rows: Rows, columns: Sequence[HeldOutPoints]) -> Fit:
    weights = np.full(len(columns), min(STARTING_WEIGHT, STARTING_TOTAL / (len(columns) or 1)))
    start = np.append(weights, np.zeros(rows.classes))
    if columns and len(rows) > MANY_ROWS:  # the first steps need no precision
        kept = rows.some(int(ROUGH_SHARE * len(rows)))
        fewer = [replace(column, points=column.points.take(kept, axis=1)) for column in columns]
        start = fit_weights(rows.take(kept), fewer, LOOSE, start).parameters
    return _with_learned_prior(_with_learned_prior(fit_weights(rows, columns, LOOSE, start)))


def with_features(fit: Fit, features: Sequence[HeldOutPoints]) -> Fit:
    start = np.concatenate([fit.weights, np.zeros(len(features)), fit.adjustment])
    return _with_learned_prior(fit_weights(fit.rows, [*fit.features, *features], fit.prior, start))


def _with_learned_prior(fit: Fit) -> Fit:
    """Let the weights and the adjustments say how alike they are (MacKay's evidence rule), and fit again."""
    variances = np.diag(np.linalg.inv(fit.curvature))

    def precision(which: Flags | slice, now: float, usual: float) -> float:
        values = fit.parameters[which]
        known = np.sum(1 - now * variances[which]).clip(min=0)
        return float((known + 1) / (np.sum((values - np.mean(values if len(values) else 0)) ** 2) + 1 / usual))

    weights = precision(fit.is_column, fit.prior.weights, USUAL.weights)
    adjustment = precision(slice(len(fit.features), None), fit.prior.adjustment, USUAL.adjustment)
    mean = fit.parameters[fit.is_column].mean() if fit.is_column.any() else MEAN_WEIGHT
    prior = Prior(
        weights, adjustment, 1.5 / ((mean - MEAN_WEIGHT) ** 2 + 1 / USUAL.mean)
    )  # the mean is taken as half known
    return _optimised(fit.with_prior(prior))


def weights_on_top(fit: Fit, features: Sequence[HeldOutPoints]) -> Fit:
    """Weigh more features, with the weights and adjustments of `fit` held as they are."""
    start = np.zeros(len(features) + fit.rows.classes)
    return _optimised(Fit(fit.rows, features, LOOSE._replace(adjustment=FIXED), start, fit.scores))


def moderated(fit: Fit, belief: float, picked: float) -> Fit:
    """Scale the parameters down by as much as their uncertainty would blunt the probabilities (MacKay's rule).

    `belief` is the chance that the table is not noise.
    `picked` is the share of the columns that passed the screen. The smaller it is, the more of their gain was luck.
    """
    known = np.sum(np.linalg.inv(fit.curvature) * fit.data_curvature) * (1 - np.log(picked))
    information = np.sum(fit.probabilities * (1 - fit.probabilities), axis=0) @ fit.rows.weights / 2
    return replace(
        fit, parameters=belief * fit.parameters / np.sqrt(1 + MODERATION * known / (information + LEAST_INFORMATION))
    )


def fit_weights(rows: Rows, features: Sequence[HeldOutPoints], prior: Prior, start: Floats) -> Fit:
    return _optimised(Fit(rows, features, prior, start))


def _optimised(fit: Fit) -> Fit:
    for _ in range(MOST_STEPS):
        step = _newton_step(fit)
        if -fit.slope @ step < max(CLOSE_ENOUGH * min(1, fit.loss / SMALL_LOSS), RESOLUTION * fit.loss):
            break
        for size in STEP_SIZES:
            better = replace(fit, parameters=fit.parameters + size * step)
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
