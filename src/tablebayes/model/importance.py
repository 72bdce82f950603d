"""Feature importance, and likely leaks, from the tables alone."""

import numpy as np
import polars as pl

from tablebayes.base.arrays import Floats
from tablebayes.model.feature import Feature, columns_of
from tablebayes.model.state import ModelState
from tablebayes.model.terms import LENGTHS

DECISIVE = 20.0  # points behind the best class; further behind, as with ln 0, moves no answer further
LEAK_LOSS = 0.15  # of the log-loss of guessing from the class shares
LEAK_ROWS = 40  # with fewer rows, a column can match the target by chance
BEYOND_CHANCE = 3.0  # in log-likelihood; it also allows for groups that were chosen by their classes


def effects(points: Floats) -> Floats:
    """Points compared across classes (the last axis). Raw points mostly measure how rare a group is."""
    return np.asarray(points - points.mean(axis=-1, keepdims=True))


def importance(model: ModelState, feature: Feature) -> float:
    """How far the feature moves a row's points apart between classes, on average over the rows."""
    if feature.terms:
        return _text_importance(model, feature)
    return float(np.sum(_distances(model, _behind(feature.points)) * feature.share))


def _text_importance(model: ModelState, feature: Feature) -> float:
    """The tables do not say which terms come together, so take each class's texts to be normal around their average."""
    shares, held, terms = model.class_probability, _held(model, feature), _behind(feature.points)
    averages = _centred(model, _behind(held.T @ terms))
    # Independent terms would vary least, and points that are calibrated with no other column's help most.
    least = held.T @ _centred(model, terms) ** 2
    most = np.maximum(averages.diagonal() - shares @ averages, 0.0)
    variances = np.sqrt(least * most)
    return float(shares @ np.sqrt(averages**2 + 2 / np.pi * variances) @ shares)  # near the mean of |a normal|


def term_importances(model: ModelState, feature: Feature) -> Floats:
    """For each term of a text, how far it moves the points apart times how often a row holds it."""
    return np.asarray(_distances(model, _behind(feature.points)) * (_held(model, feature) @ model.class_probability))


def _held(model: ModelState, feature: Feature) -> Floats:
    """As terms × classes: how many times the average text holds each."""
    counts, rows = feature.counts, model.class_counts
    return feature.probability if counts is None or rows is None else counts / np.where(rows > 0, rows, 1.0)


def _distances(model: ModelState, behind: Floats) -> Floats:
    return np.asarray(np.abs(_centred(model, behind)) @ model.class_probability)


def _centred(model: ModelState, behind: Floats) -> Floats:
    return np.asarray(behind - (behind @ model.class_probability)[..., None])


def _behind(points: Floats) -> Floats:
    return np.asarray(np.maximum(points - points.max(axis=-1, keepdims=True), -DECISIVE))


def telling_terms(feature: Feature, most: int) -> list[list[int]]:
    """For each class, return the slots of the terms that speak most for it.

    A term's effect is scaled by the logarithm of how common it is, so that neither flukes nor "the" come first.
    Lengths are left out, as they say nothing of what the texts are about.
    """
    behind, rarest = _behind(feature.points), feature.share[feature.share > 0].min(initial=1.0)
    strengths = effects(behind) * np.log1p(feature.probability / rarest) * (behind == 0)
    lengths = set(LENGTHS.values())
    strengths[[term in lengths for term in feature.labels]] = 0
    return [[at for at in np.argsort(-own, kind="stable")[:most].tolist() if own[at] > 0] for own in strengths.T]


def ranked(model: ModelState) -> list[tuple[Feature, float]]:
    """The shown features, most important first, each with its share of the total importance."""
    amounts = [importance(model, feature) for feature in model.shown]
    total = sum(amounts) or 1.0
    order = sorted(range(len(amounts)), key=lambda at: (-round(amounts[at], 12), not model.shown[at].weight))
    return [(model.shown[at], amounts[at] / total) for at in order]


def importance_table(model: ModelState) -> pl.DataFrame:
    rows = [(feature.name, feature.weight, share) for feature, share in ranked(model)]
    return pl.DataFrame(rows, {"feature": pl.String, "weight": pl.Float64, "importance": pl.Float64}, orient="row")


def column_importances(model: ModelState) -> dict[str, float]:
    """The importance of every known column. That of a feature is shared evenly among the columns that it reads."""
    shares = dict.fromkeys(model.known_columns, 0.0)
    for feature, share in ranked(model):
        names = {column.name for column in columns_of([feature])}
        for name in names:
            shares[name] += share / len(names)
    return shares


def likely_leaks(model: ModelState) -> list[str]:
    """Columns that alone nearly determine the class, even with each row's own count taken away."""
    if model.class_counts is None or len(model.classes) < 2:
        return []
    row_weight = model.row_weights
    rows = model.class_counts / row_weight
    shares = rows / rows.sum()
    if rows.sum() < LEAK_ROWS or rows.sum() - rows.max() < LEAK_ROWS / 4 or not shares.all():
        return []
    limit = LEAK_LOSS * -float(rows @ np.log(shares))
    alone = (feature for feature in model.shown if not feature.is_correction and not feature.terms)
    columns = {feature.name: feature.counts / row_weight for feature in alone if feature.counts is not None}
    # Each row outside its group's commonest class costs at least ln 2, which rules most columns out at a glance.
    least_right = rows.sum() - limit / np.log(2)
    return [name for name, c in columns.items() if c.max(axis=1).sum() > least_right and _loss(c, shares) < limit]


def tells_alone(model: ModelState, feature: Feature) -> bool:
    """Whether some group of the feature holds far more of some class than chance would put there."""
    if feature.counts is None:
        return False
    counts = feature.counts.reshape(-1, len(model.classes)) / model.row_weights
    rows = counts.sum(axis=1, keepdims=True)
    # By Chernoff's bound, chance gives a group such a surplus with a probability under exp(-surprise).
    surprise = surplus(counts, rows, counts.sum(axis=0) / (rows.sum() or 1.0)).max()
    return bool(surprise > np.log(counts.size * len(model.shown)) + BEYOND_CHANCE)


def surplus(hits: Floats, rows: Floats, usual: Floats | float) -> Floats:
    """How surprising it is that so many of the rows are hits, where `usual` is their share of all rows.

    It is the log-likelihood ratio of their own rate to the usual one, and 0 where they are no more than usual.
    """
    expected = rows * usual
    with np.errstate(divide="ignore", invalid="ignore"):
        misses = np.where(rows > hits, (rows - hits) * np.log((rows - hits) / (rows - expected)), 0.0)
        return np.where(hits > expected * (1 + 1e-9), hits * np.log(hits / expected) + misses, 0.0)


def _loss(counts: Floats, shares: Floats) -> float:
    others = np.maximum(counts - 1, 0) + shares / 2
    return -float(np.sum(counts * np.log(others / (np.maximum(counts.sum(axis=1, keepdims=True) - 1, 0) + 1 / 2))))
