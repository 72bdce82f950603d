"""New rows' groups beside the training rows': too different is drift, and too alike means the same rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tablebayes.base.arrays import Floats
from tablebayes.model.feature import Feature
from tablebayes.model.groups import Categories, Intervals
from tablebayes.model.state import ModelState

MOVED = 0.1  # the customary limit for the population stability index
MANY_VALUES, THIN_ROWS = 12, 10  # among so many values, one with fewer rows is pooled with the unseen
RARE_LABEL = "(rare or unseen)"
MOST_GROUPS = 60  # that are listed with their shares; a text has thousands


@dataclass(frozen=True)
class GroupShares:
    group: str
    before: float
    now: float


@dataclass(frozen=True)
class Drift:
    feature: str
    psi: float  # population stability index: Σ (new − old) × ln(new / old), over the groups' shares
    moved: bool  # by more than 0.1, beyond what chance gives with so many rows
    group: str  # the one whose share changed most
    share_before: float
    share_now: float
    groups: list[GroupShares]  # in the feature's order; of very many, those that changed most


def drifts(model: ModelState, features: Sequence[Feature], rows: Sequence[Floats], row_weight: float) -> list[Drift]:
    """`rows` holds each feature's new rows by slot. The largest index comes first."""
    trained = training_rows(model)
    found = [
        _drift(model, feature, new / row_weight, trained, len(features))
        for feature, new in zip(features, rows, strict=True)
        if new.any()  # new texts may hold none of the terms
    ]
    return sorted(found, key=lambda drift: (not drift.moved, -drift.psi))


def training_rows(model: ModelState) -> float:
    """Return how many observations the model was counted from, or infinity if its tables were typed in."""
    return math.inf if model.class_counts is None else float(np.sum(model.class_counts / model.row_weights))


def _drift(model: ModelState, feature: Feature, new: Floats, trained: float, compared: int) -> Drift:
    (groups,) = feature.groups
    labels = groups.slot_labels
    shares = np.array([feature.by_slot(feature.share[:, None])[:, 0], new / new.sum()])
    if feature.counts is not None and (counts := _counts_by_slot(model, feature).sum(axis=1)).any():
        shares[0] = counts / counts.sum()
    if isinstance(groups, Intervals) and groups.limit is not None:
        labels[-1] = f"> {groups.input.cut_label(groups.limit)}"
    # Where training met values only a few times, new rows are bound to bring others like them.
    rare = []
    if feature.terms and feature.counts is not None:
        by_term = np.sum(feature.counts / model.row_weights, axis=1)
        rare, trained = np.flatnonzero(by_term < THIN_ROWS).tolist(), float(by_term.sum())
    if isinstance(groups, Categories) and len(groups.slot_of) > MANY_VALUES:
        rare = [
            at
            for at, values in enumerate(groups.members)
            if shares[0, at] * trained < THIN_ROWS * len(values) or not values
        ]
    if rare:
        shares[:, -1] += shares[:, rare].sum(axis=1)
        shares[:, rare], labels[-1] = 0, RARE_LABEL
    return stability(feature.name, labels, shares, trained, new.sum(), compared)


def stability(name: str, labels: Sequence[str], shares: Floats, trained: float, rows: float, compared: int) -> Drift:
    """`shares` has each group's share of the `trained` rows, and then of the new `rows`, in one of `compared` tests."""
    present = np.flatnonzero(shares.any(axis=0))
    # An empty group counts as half a row, or the index would be infinite.
    least = np.array([[0.5 / min(trained, 1e6)], [0.5 / rows]])
    before, now = np.where(shares > 0, shares, np.minimum(least, shares.max(axis=0)))[:, present]
    psi = float(np.sum((now - before) * np.log(now / before)))
    freedom = len(present) - 1
    # By chance the index is about a chi-square. Laurent and Massart bound its tail, here over all the features.
    surprise = math.log(30 * compared)
    by_chance = (freedom + 2 * math.sqrt(freedom * surprise) + 2 * surprise) * (1 / trained + 1 / rows)
    # Of two groups, one loses what the other gains. The one that grew then comes first.
    change = (shares[1] - shares[0])[present].round(12)
    changed = present[np.lexsort((change < 0, -np.abs(change)))[:MOST_GROUPS]].tolist()
    groups = {at: GroupShares(labels[at], *shares[:, at].tolist()) for at in sorted(changed)}
    most = groups[changed[0]]
    return Drift(name, psi, bool(psi > max(MOVED, by_chance)), most.group, most.before, most.now, [*groups.values()])


def _counts_by_slot(model: ModelState, feature: Feature) -> Floats:
    """Return the training rows as slots × classes. Those in no group were missing, and too few to be a group."""
    assert feature.counts is not None
    (groups,), counts = feature.groups, feature.by_slot(feature.counts)
    if model.class_counts is not None and not groups.missing and not feature.terms:
        rest = model.class_counts - counts.sum(axis=0)
        counts[groups.missing_slot] = np.where(rest > 1e-9 * model.class_counts, rest, 0)
    return counts


def is_training_rows(model: ModelState, features: Sequence[Feature], counts: Sequence[Floats]) -> bool:
    """Whether rows with these counts, by slot and class, are the very rows that the features were counted from."""
    pairs = [(_counts_by_slot(model, f), new) for f, new in zip(features, counts, strict=True) if f.counts is not None]
    return bool(pairs) and all(np.allclose(old, new, rtol=1e-9) for old, new in pairs)


def overlaps_training(model: ModelState, features: Sequence[Feature], counts: Sequence[Floats]) -> bool:
    """Whether the counts are far closer to the model's than those of other rows could be.

    A model keeps no rows, so this is the only trace that a large part of them are the same.
    """
    statistic, freedom = 0.0, 0
    for feature, new in zip(features, counts, strict=True):
        if feature.counts is None:
            continue
        table = np.array([_counts_by_slot(model, feature), new]) / model.row_weights
        totals, both = table.sum(axis=1, keepdims=True), table.sum(axis=0)
        expected = totals * both / np.maximum(totals.sum(axis=0), 1e-300)
        is_full = expected.min(axis=0) >= 2
        statistic += float(np.sum((table - expected)[:, is_full] ** 2 / expected[:, is_full]))
        freedom += int(np.sum((is_full.sum(axis=0) - 1).clip(min=0)))
    # Features are seldom independent, so the usual spread of a chi-square is doubled.
    return freedom > 0 and math.cbrt(statistic / freedom) < min(0.8, 1 - 5 * math.sqrt(2 / (9 * freedom)))
