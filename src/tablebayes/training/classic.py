"""The classic method: cut each column of numbers where the class changes, and count."""

from dataclasses import replace

import numpy as np

from tablebayes.model.groups import Groups, Intervals
from tablebayes.model.smoothing import Smoothing
from tablebayes.model.state import Recipe
from tablebayes.training.cuts import nearest_gaps
from tablebayes.training.prebinning import Prebins
from tablebayes.training.prepare import Prepared
from tablebayes.training.splits import best_splits
from tablebayes.training.tables import LearnedTables, Table, TrainingData

MOST_GROUPS = 10


def fit_classic(data: TrainingData, prepared: Prepared, recipe: Recipe) -> LearnedTables:
    smoothing = Smoothing(1.0 if recipe.smoothing is None else recipe.smoothing)
    counts = data.count([(_groups(column),) for column in prepared.prebins], grow=True)
    tables = [Table(cells.in_order().with_missing_seen(), smoothing) for cells in counts.features]
    return LearnedTables(tables, np.zeros(len(counts.classes)), counts)


def _groups(prebins: Prebins) -> Groups:
    groups = prebins.groups
    if prebins.is_final or not isinstance(groups, Intervals):
        return groups
    counts = prebins.counts[: groups.missing_slot]
    gaps = best_splits(counts, MOST_GROUPS - 1).worthwhile()
    if not len(gaps):
        # The middle favours no class, and gives later batches something to count into.
        gaps = nearest_gaps(counts.sum(axis=1), 2)
    return replace(groups, cuts=tuple(groups.cuts[gap] for gap in gaps.tolist()))
