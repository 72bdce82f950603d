"""Dropping the features that are not worth reading."""

import numpy as np

from tablebayes.training.weighted.weights import (
    CLOSE_ENOUGH,
    LEAST_PRECISION,
    ROUNDING,
    Fit,
    fit_weights,
    with_features,
)

# Shares of the log-loss. A feature is idle if it saves less than CLOSE_ENOUGH, kept within this range.
IDLE = (0.0002, 0.002)
ALL_IDLE = 0.003  # the most that dropping features may cost in all
PAIR_IN_COLUMNS = 5  # a pair's table is about as much to read as so many columns'
RIDGE = 0.3  # of the prior's precision: with few rows, it takes more than a good fit to let one column replace another
MISSED = 3.0  # a feature comes back if it would save so many times what made it idle


def without_idle(fit: Fit, keep_pairs: bool) -> Fit:
    """Drop, one by one, the features that the others can stand in for."""
    free = np.flatnonzero(fit.is_free)
    curvature = fit.data_curvature[np.ix_(free, free)]
    ridge = LEAST_PRECISION + RIDGE * fit.prior.weights * fit.is_column[free]
    covariance = np.linalg.inv(curvature + np.diag(ridge + ROUNDING * np.diag(curvature)))
    values, is_left = fit.parameters[free], np.ones(len(free), bool)
    is_feature = free < len(fit.features)
    is_correction = is_feature & ~fit.is_column[free]
    may_go = is_feature & ~(is_correction & keep_pairs)
    enough = np.clip(CLOSE_ENOUGH, *np.multiply(IDLE, fit.loss)) * np.where(is_correction, PAIR_IN_COLUMNS, 1)
    room = ALL_IDLE * fit.loss
    while np.any(may_go & is_left):
        costs = np.where(may_go & is_left, values**2 / (2 * np.diag(covariance).clip(min=1e-30)), np.inf)
        idle = np.argmin(costs / enough)
        if costs[idle] > min(enough[idle], room):
            break
        shift = covariance[idle] / covariance[idle, idle]
        values, covariance = values - shift * values[idle], covariance - np.outer(shift, covariance[idle])
        is_left[idle], room = False, room - costs[idle]
    if is_left.sum() == len(fit.parameters):
        return fit
    features = [fit.features[at] for at in free[is_left] if at < len(fit.features)]
    start = values[is_left]
    start[: len(features)] = start[: len(features)].clip(min=0)
    pruned = fit_weights(fit.rows, features, fit.prior, start)
    # The loss is flat where a feature makes rows certain, so it seemed idle. Without it, its worth shows.
    dropped = [(fit.features[free[at]], enough[at]) for at in np.flatnonzero(~is_left)]
    missed = [feature for feature, least in dropped if pruned.gain_from(feature) > max(MISSED * least, CLOSE_ENOUGH)]
    return with_features(pruned, missed) if missed else pruned
